"""A contract under which work is unproven until a file named `proof` exists, and fails while one named `fault` does."""

from verifier.testing import call

LACK = "no test runs double in price.py"
LACKS_PROOF = {"type": "python", "name": "proof", "call": "rules/proof.py:check"}
PROVE = call("Bash", command="touch proof")
RULE = """def check(context):
    if (context.workspace / "fault").exists():
        return ["there is a fault"]
    if not (context.workspace / "proof").exists():
        return context.unproven({message!r}, needs_test={needs_test})
"""


def wanting_proof(shop, file="work", *, needs_test=True, message=f"{LACK}. Importing it is not enough", **keys):
    shop.put({"rules/proof.py": RULE.format(message=message, needs_test=needs_test)})
    shop.contract(file, **{"checks": [LACKS_PROOF], "max_attempts": 5} | keys)
