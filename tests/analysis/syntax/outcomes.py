"""Runs the syntax checks on files held in memory."""

from verifier.analysis.syntax.audit import audit
from verifier.analysis.syntax.placeholders import added_placeholders
from verifier.analysis.syntax.sources import Sources


def sources(files):
    held = {path: text.encode() if isinstance(text, str) else text for path, text in files.items() if text is not None}
    return Sources(held, lambda paths: {path: held[path] for path in paths})


def changed(files, changes):
    """A change is new content, None to delete, or a pair of old and new text."""
    result = dict(files)
    for path, change in changes.items():
        if isinstance(change, tuple):
            assert change[0] in files[path]
            change = files[path].replace(*change)
        result[path] = change
    return result


def audited(files, changes):
    return audit(sources(files), sources(changed(files, changes)), list(changes), lambda _: True)


def intact(files, changes):
    found = audited(files, changes)
    if any(problem.serious for problem in found.problems):
        return "failed"
    return "warned" if found.problems or found.unread else "passed"


def placeholders(files, changes):
    return added_placeholders(sources(files), sources(changed(files, changes)), list(changes))


def stubs(files, changes):
    found = placeholders(files, changes)
    return "failed" if any(each.certain for each in found) else "warned" if found else "passed"


def table(**groups):
    """Rows of an expected outcome and a change, from the changes grouped by outcome."""
    return [(outcome, change) for outcome, changes in groups.items() for change in changes]
