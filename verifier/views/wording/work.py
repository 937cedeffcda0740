"""Words what an agent changed and what it reported."""

from __future__ import annotations

from verifier.views.wording.plain import indented, shortened

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.verdict import StoredChange, StoredVerdict

MAX_FILES_NAMED = 50
MAX_UNREAD = 300


def changed_files(verdict: StoredVerdict) -> str:
    evidence = verdict["evidence"]
    paths = evidence.get("changed") or []
    entries, named = paths[:MAX_FILES_NAMED], set(paths[:MAX_FILES_NAMED])
    if changes := evidence.get("changes"):
        entries = [_with_size(change) for change in changes]
        named = {path for change in changes for path in (change["path"], change.get("old_path")) if path}
    if len(paths) > len(named):
        entries = [*entries, f"and {len(paths) - len(named)} more"]
    if not entries:
        return ""
    return indented(f"Changed: {', '.join(entries)}")


def diff(verdict: StoredVerdict) -> str:
    if text := verdict["evidence"].get("diff"):
        return indented(f"Diff:\n{text}")
    return ""


def without_hunks_of_diff(verdict: StoredVerdict) -> StoredVerdict:
    """Return the verdict without those hunks of changed tests that its diff shows too."""
    shown = set(verdict["evidence"].get("diff", "").split("\n"))
    checks = []
    for check in verdict["checks"]:
        finding, *hunks = check["message"].split("\n@@ ")
        lines = [line for hunk in hunks for line in hunk.split("\n")[1:]]
        if lines and shown.issuperset(lines):
            check = check | {"message": f"{finding} (see the diff)"}
        checks.append(check)
    return verdict | {"checks": checks}


def report(verdict: StoredVerdict) -> str:
    """Return the report with its texts as text, and without what other lines of the verdict say."""
    import json

    from verifier.model.colour import without_colour

    fields = dict(verdict["report"] or {})
    if verdict["reason"] == "blocked":
        fields.pop("blocked", None)
    changed = sorted(verdict["evidence"].get("changed") or ())
    lines = []
    for key, value in fields.items():
        if isinstance(value, str):
            text = without_colour(value).replace("\r\n", "\n").strip()
            lines.append(f"{key}: {text}".replace("\n", "\n  "))
        elif not (key == "files" and isinstance(value, list) and sorted(map(str, value)) == changed):
            lines.append(f"{key}: {json.dumps(value, ensure_ascii=False)}")
    if not lines:
        return ""
    title = "Report:" if verdict["status"] == "verified" else "The agent's claims, NOT verified:"
    text = indented("\n".join([title, *lines]))
    if unread := unread_fields(verdict):
        text += f"\nNo check looked at: {shortened(', '.join(unread), MAX_UNREAD)}"
    return text


def unread_fields(verdict: StoredVerdict) -> list[str]:
    """Return the unchecked fields of the report, but for texts whose statements a `claims` check has judged."""
    read = set()
    for check in verdict["checks"]:
        if check["type"] == "claims" and check["status"] != "skipped":
            read.update(check.get("claims", ()))
    return [selector for selector in verdict["unchecked"] if selector not in read]


def _with_size(change: StoredChange) -> str:
    notes = []
    if "old_path" in change:
        notes.append(f"was {change['old_path']}")
    elif change["kind"] != "modified":
        notes.append(change["kind"])
    if change["lines"]:
        added, removed = change["lines"]
        notes.append(f"+{added} -{removed}")
    if not notes:
        return change["path"]
    return f"{change['path']} ({', '.join(notes)})"
