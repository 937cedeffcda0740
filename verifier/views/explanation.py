"""Lays out a verdict like a test failure: each claim beside the fact."""

from collections.abc import Iterable, Iterator
from typing import Any

from rich.console import Console, ConsoleOptions
from rich.segment import Segment
from rich.text import Text

from verifier.model.verdict import StoredCheck, StoredVerdict
from verifier.views.claims import claim
from verifier.views.overview import gist
from verifier.views.terminal import MARKS, OUTCOME_COLOURS, plain
from verifier.views.wording.examples import details_of, written_by_model
from verifier.views.wording.headline import headline as first_line
from verifier.views.wording.outcomes import outcome_of, requirement_in_words, status_of
from verifier.views.wording.plain import duration
from verifier.views.wording.work import unread_fields

LABEL = 11
MARGIN = LABEL + 2
_REQUIREMENT_MARKS = {
    "met": MARKS["passed"],
    "claimed": ("~", ""),
    "unmet": MARKS["failed"],
    "unchecked": MARKS["skipped"],
}


class _Hanging(Text):
    """Shows a label and its text. Lines too long for the screen wrap under the text, not under the label."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterable[Segment]:
        if options.no_wrap or options.max_width < 2 * MARGIN:
            return super().__rich_console__(console, options)
        rows = []
        for line in self.split(allow_blank=True):
            margin = line[:MARGIN]
            for part in line[MARGIN:].wrap(console, options.max_width - MARGIN):
                rows.append(margin + part)
                margin = Text(" " * MARGIN)
        return Text("\n").join(rows).render(console, end="\n")


def headline(verdict: StoredVerdict) -> Text:
    line = plain(first_line(verdict))
    line.stylize(f"bold {_colour(verdict)}", 0, line.plain.index(" "))
    return line


def findings(verdict: StoredVerdict) -> Iterator[Text]:
    if verdict["message"]:
        yield Text()
        yield plain(verdict["message"].replace("\n", "\n  "))
    if (task := verdict.get("task")) and task["requirements"]:
        yield Text()
        yield Text("The task", "bold")
        for requirement in task["requirements"]:
            mark, colour = _REQUIREMENT_MARKS[status_of(requirement)]
            text = f"{mark} {requirement['subject']}: {requirement_in_words(requirement)}"
            yield labelled(requirement["key"], text, colour)
    for check in verdict["checks"]:
        yield Text()
        yield from _check(check, verdict["report"] or {})
    if unread := unread_fields(verdict):
        yield Text()
        yield Text("No check looked at", "bold")
        for selector in unread:
            yield labelled("claimed", claim(selector, verdict["report"]))
    if answer := verdict.get("answer"):
        yield Text()
        yield labelled("unverified", answer)


def model_tests(verdict: StoredVerdict) -> str:
    """Return the examiner's files, to be printed as they are, since a console would wrap lines and expand tabs."""
    files = [file for check in verdict["checks"] for file in written_by_model(check).items()]
    return "".join(f"\n--- {path}, by the examiner ---\n{source}\n--- end of {path} ---\n" for path, source in files)


def attempts(history: list[StoredVerdict], verdict: StoredVerdict) -> Iterator[Text]:
    if len(history) < 2 and verdict["final"]:
        return
    yield Text("\nAttempts", "bold")
    for index, attempt in enumerate(history):
        label = str(attempt["attempt"])
        if index and attempt["attempt"] == 1:
            label += ", resumed"
        yield labelled(label, outcome_of(attempt), _colour(attempt)).append(plain(f"  {gist(attempt)}"))
    if not verdict["final"]:
        yield labelled(str(verdict["attempt"] + 1), "under way")


def labelled(label: str, text: object, style: str = "") -> Text:
    body = plain(str(text).replace("\n", "\n" + " " * MARGIN), style)
    return _Hanging.assemble((f"  {label:{LABEL}}", "dim"), body)


def is_path(line: Text) -> bool:
    return line.plain.startswith("/", MARGIN)


def _colour(verdict: StoredVerdict) -> str:
    return OUTCOME_COLOURS[outcome_of(verdict)]


def _check(check: StoredCheck, report: dict[str, Any]) -> Iterator[Text]:
    mark, colour = MARKS[check["status"]]
    notes = []
    if check.get("seconds", 0) >= 0.1:
        notes.append(duration(check["seconds"]))
    if check.get("ran_on", "local") != "local":
        notes.append(f"on {check['ran_on']}")
    title = Text.assemble((f"{mark} ", colour), plain(check["name"], "bold"), (f" {check['status']}", colour))
    if notes:
        title.append(plain(f"  {', '.join(notes)}", "dim"))
    yield title
    for selector in check.get("claims", []):
        yield labelled("claimed", claim(selector, report))
    style = "" if check["status"] == "passed" else colour
    yield labelled("found", check["message"], style)
    yield from (labelled(label, text) for label, text in details_of(check))
    if check.get("log"):
        yield labelled("full log", check["log"])
