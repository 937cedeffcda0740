"""A verdict laid out like a test failure: each claim beside the fact."""

from collections.abc import Iterable, Iterator
from typing import Any

from rich.console import Console, ConsoleOptions
from rich.segment import Segment
from rich.text import Text

from verifier.model.verdict import StoredCheck, StoredVerdict
from verifier.views.claims import claim
from verifier.views.overview import gist
from verifier.views.terminal import MARKS, plain
from verifier.views.wording.headline import headline as first_line
from verifier.views.wording.plain import duration

LABEL = 11
MARGIN = LABEL + 2
_REQUIREMENT_MARKS = {"met": "passed", "unmet": "failed", "unchecked": "skipped"}


class _Hanging(Text):
    """A label and its text. Lines too long for the screen wrap under the text, not under the label."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterable[Segment]:
        if options.no_wrap or options.max_width < 2 * MARGIN:
            return super().__rich_console__(console, options)
        rows = []
        for line in self.split(allow_blank=True):
            for index, part in enumerate(line[MARGIN:].wrap(console, options.max_width - MARGIN)):
                rows.append((Text(" " * MARGIN) if index else line[:MARGIN]) + part)
        return Text("\n").join(rows).render(console, end="\n")


def headline(verdict: StoredVerdict) -> Text:
    line = plain(first_line(verdict))
    line.stylize("bold green" if verdict["status"] == "verified" else "bold red", 0, len(verdict["status"]))
    return line


def findings(verdict: StoredVerdict) -> Iterator[Text]:
    if verdict["message"]:
        yield Text()
        yield plain(verdict["message"].replace("\n", "\n  "))
    if task := verdict.get("task"):
        yield Text()
        yield Text("The task", "bold")
        for each in task["requirements"]:
            mark, colour = MARKS[_REQUIREMENT_MARKS[each["status"]]]
            yield labelled(each["key"], f"{mark} {each['subject']}: {each['status']}", colour)
    for check in verdict["checks"]:
        yield Text()
        yield from _check(check, verdict["report"] or {})
    if verdict["unchecked"]:
        yield Text()
        yield Text("No check looked at", "bold")
        for selector in verdict["unchecked"]:
            yield labelled("claimed", claim(selector, verdict["report"]))
    if answer := verdict.get("answer"):
        yield Text()
        yield labelled("unverified", answer)


def attempts(history: list[StoredVerdict], verdict: StoredVerdict) -> Iterator[Text]:
    if len(history) < 2 and verdict["final"]:
        return
    yield Text("\nAttempts", "bold")
    for index, attempt in enumerate(history):
        label = f"{attempt['attempt']}{', resumed' if index and attempt['attempt'] == 1 else ''}"
        colour = "green" if attempt["status"] == "verified" else "red"
        yield labelled(label, attempt["status"], colour).append(plain(f"  {gist(attempt)}"))
    if not verdict["final"]:
        yield labelled(str(verdict["attempt"] + 1), "under way")


def labelled(label: str, text: object, style: str = "") -> Text:
    body = plain(str(text).replace("\n", "\n" + " " * MARGIN), style)
    return _Hanging.assemble((f"  {label:{LABEL}}", "dim"), body)


def is_path(line: Text) -> bool:
    return line.plain.startswith("/", MARGIN)


def _check(check: StoredCheck, report: dict[str, Any]) -> Iterator[Text]:
    mark, colour = MARKS[check["status"]]
    notes = [duration(check["seconds"])] if check.get("seconds", 0) >= 0.1 else []
    notes += [f"on {check['ran_on']}"] if check.get("ran_on", "local") != "local" else []
    title = Text.assemble((f"{mark} ", colour), plain(check["name"], "bold"), (f" {check['status']}", colour))
    yield title.append(plain(f"  {', '.join(notes)}" if notes else "", "dim"))
    for selector in check.get("claims", []):
        yield labelled("claimed", claim(selector, report))
    yield labelled("found", check["message"], colour if check["status"] != "passed" else "")
    if check.get("log"):
        yield labelled("full log", check["log"])
