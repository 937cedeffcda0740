"""Words the examples of a check, and what its model cost, for every view."""

from __future__ import annotations

from verifier.views.wording.plain import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.verdict import StoredCheck, StoredExample, StoredUsage

_NOW = {
    "passed": "passes",
    "failed": "fails",
    "skipped": "is skipped",
    "not_loaded": "does not load",
    "not_collected": "is not collected",
}
_BEFORE = {
    "passed": "passed",
    "failed": "failed",
    "skipped": "was skipped",
    "not_loaded": "did not load",
    "not_collected": "was not collected",
}


def details_of(check: StoredCheck) -> list[tuple[str, str]]:
    """Return a label and a text for each thing that a check records of its examples and its model."""
    details = []
    for example in check.get("examples", ()):
        details.append(("example", _result(example)))
        if "kind" in example:
            details.append((example["kind"], f'"{example.get("quote", "")}"'))
        if "dispute" in example:
            details.append(("disputed", example["dispute"]))
    if usage := check.get("usage"):
        details.append(("model", _usage(usage)))
    return details


def written_by_model(check: StoredCheck) -> dict[str, str]:
    """Return the examiner's test files by path, as they are safe to print. Whoever gave other examples has them."""
    if check["type"] != "examiner":
        return {}
    files = check.get("test_files", {})
    return {printable(path): printable(source.replace("\r\n", "\n")).rstrip("\n") for path, source in files.items()}


def dollars(cost: float) -> str:
    if 0 < cost < 0.01:
        return f"${cost:.4f}"
    return f"${cost:.2f}"


def _result(example: StoredExample) -> str:
    text = f"{example['test']} {_NOW[example['status']]}, and {_BEFORE[example['at_start']]} before the work"
    if example["message"]:
        text += f": {example['message']}"
    return text


def _usage(usage: StoredUsage) -> str:
    model = usage["model"] or "not named by the host"
    if usage["cost"] is None:
        return f"{model}, cost unknown"
    return f"{model}, {dollars(usage['cost'])}"
