"""Recognises the starters that earlier releases wrote out in full, and that nobody has edited.

Those of release 0.1 hold no digest, so their content is frozen here.
"""

import json

from verifier import hosts
from verifier.contract.salvage import digest
from verifier.model.aliases import Json
from verifier.model.contract import MAIN, STARTER

# Changing these is no edit.
_KEPT_KEYS = ("$schema", "mode")
_PYTEST = ["-q", "--maxfail=0", "--continue-on-collection-errors", "--junitxml={junit}"]
_MAVEN = ["--batch-mode", "test", "-Dmaven.test.failure.ignore=true"]
_VITEST = ["--run", "--reporter=json", "--passWithNoTests", "--bail=0"]
_JEST = ["--json", "--bail=0"]
_NPM = ["npm", "test", "--silent", "--"]
_PYTHONS = (["python"], ["python3"], ["uv", "run", "python"], ["poetry", "run", "python"])
_COMMANDS = {
    "cargo": [["cargo", "test", "--workspace", "--no-fail-fast"]],
    "go": [["go", "test", "-json", "./..."]],
    "maven": [["mvn", *_MAVEN], ["./mvnw", *_MAVEN]],
    "pytest": [["pytest", *_PYTEST], *([*python, "-m", "pytest", *_PYTEST] for python in _PYTHONS)],
    "vitest": [[*_NPM, *_VITEST], ["npx", "--no-install", "vitest", *_VITEST]],
    "jest": [[*_NPM, *_JEST], ["npx", "--no-install", "jest", *_JEST]],
}


def is_unedited(contract: Json) -> bool:
    """Tell whether a contract is as an earlier `init` wrote it. The contract must be one that loads."""
    content = {key: value for key, value in contract.items() if key not in (*_KEPT_KEYS, "starter")}
    if "starter" in contract:
        return bool(contract["starter"] == digest(json.dumps(content, sort_keys=True).encode()))
    return _is_first_starter(content)


def as_extension(contract: Json) -> Json:
    """Return what `init` writes today in place of an unedited starter."""
    extension: Json = {"extends": STARTER}
    if contract["agents"] == [MAIN]:
        extension["agents"] = [MAIN]
    return extension | {key: contract[key] for key in _KEPT_KEYS if key in contract}


def _is_first_starter(contract: Json) -> bool:
    suites = [check for check in contract.get("checks", []) if check["type"] == "tests"]
    commands = {check.get("name"): check["run"] for check in suites}
    return all(_is_known(name, run) for name, run in commands.items()) and contract == _starter(commands)


def _is_known(name: str, run: list[str]) -> bool:
    # It used whichever environment was active.
    if name == "pytest" and run[0].endswith("bin/python"):
        run = ["python", *run[1:]]
    return run in _COMMANDS.get(name, [])


def _starter(commands: dict[str, list[str]]) -> Json:
    summary = "Your whole answer, or what you did, in as much detail as your caller needs"
    fields: Json = {
        "summary": {"type": "string", "description": summary},
        "files": _texts("Every file that you added, changed or deleted; empty if none"),
    }
    suites = [_suite(name, run) for name, run in commands.items()]
    if len(suites) == 1:
        description = f"How many {suites[0]['name']} tests passed when you last ran them; 0 if you ran none"
        fields["tests_passed"] = {"type": "integer", "minimum": 0, "description": description}
        suites[0]["passed"] = "$.tests_passed"
    optional = {"removed_tests": _texts("Tests that you removed on purpose")}
    return {
        "agents": [hosts.DEFAULT.default_agent_type],
        "report": {"type": "object", "required": list(fields), "properties": fields | optional},
        "checks": [
            {"type": "changes", "claimed": "$.files[*]"},
            {"type": "tests_intact", "removed": "$..removed_tests[*]", "when": "changed"},
            {"type": "no_stubs", "severity": "warn", "when": "changed"},
            *suites,
        ],
    }


def _suite(name: str, run: list[str]) -> Json:
    check: Json = {"type": "tests", "name": name, "run": run, "min": 0, "allow_failing_before": True, "when": "changed"}
    if name == "maven":
        check["junit"] = "**/target/surefire-reports/TEST-*.xml"
    return check


def _texts(description: str) -> Json:
    return {"type": "array", "items": {"type": "string"}, "description": description}
