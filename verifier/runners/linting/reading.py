"""Turns a program's output into findings."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from verifier.errors import CannotJudge
from verifier.runners.linting.model import WHOLE_FILE, Diagnostic, LintOutput
from verifier.runners.linting.whole_files import ABOUT_FORMAT, NOT_FORMATTED, read_named_file
from verifier.runners.model import plain

MAX_FINDINGS = 50_000
MAX_LINE = 2000

Locate = Callable[[str, bool], str | None]
"""Such a function makes a printed path relative to the workspace's top, or returns None.

If its second argument is True, the file need not exist.
"""

_PATH = r"""(?P<path>[^\s:|"<>][^:|"<>]{0,400}?)(?::cell \d+)?"""
_LINE, _COLUMN, _TEXT = r"(?P<line>\d{1,9})", r"(?P<column>\d{1,9})", r"(?P<text>\S.*)"
# A pattern with no `text` takes it from the line above, and one with no `path` from the heading of its group.
_FORMATS = [
    re.compile(pattern)
    for pattern in (
        rf"\s*--> {_PATH}:{_LINE}:{_COLUMN}$",  # rustc, clippy, ruff
        rf"\s+{_PATH}:{_LINE}:{_COLUMN}:$",  # esbuild
        rf"\s+{_LINE}:{_COLUMN}\s+{_TEXT}",  # eslint, stylelint, ruff's grouped output
        rf"\s*{_PATH}:{_LINE}(?::{_COLUMN})?(?::\d+:\d+)?(?::| -) +{_TEXT}",  # mypy, pyright, go, javac, gcc, flake8
        rf"\s*{_PATH}\({_LINE},{_COLUMN}\):? +{_TEXT}",  # tsc, msbuild
        rf"{_PATH}:\[{_LINE}(?:,{_COLUMN})?\]:? +{_TEXT}",  # maven
        rf"{_PATH}:{_LINE}(?::{_COLUMN})?[: ]{_TEXT}",  # markdownlint, grep -n
        rf"(?P<text>\S.{{0,200}}?\S)  +{_PATH}:{_LINE}:{_COLUMN}$",  # knip
        rf'\d+ (?P<level>[A-Z]+) "{_PATH}" {_LINE}:{_COLUMN} {_TEXT}',  # svelte-check
    )
]
_MAVEN_LEVEL = re.compile(r"\[(ERROR|WARN|WARNING)\] ")
# What go vet, pnpm and turbo put before each line.
_PREFIX = re.compile(r"vet: |[\w@/.-]+[ :][a-z][\w:-]*: ?")
_FILE_NAME = re.compile(r"\S+\.[A-Za-z]\w*")
_DETAIL = re.compile(r"\s+symbol: ")
# A note with a rule's number is a finding of its own.
_NOTE = re.compile(r"(note|help|hint):(?!.*\[[A-Z]+\d+\]$)")
_WARNING = re.compile(r"(warning|information|info|WARN|WARNING)\b|\w+Warning: |⚠|.*\[Warning/")
# A formatter names one place for each difference, and any edit of an unformatted file changes their number.
_WOULD_BE_FORMATTED = re.compile(r"\b(would|should) be [\w-]*formatted")
_ERROR = re.compile(
    r"(error( TS\d+|\[\w+\])?|fatal|panic|go|[\w.]*(Error|Exception)): (?!could not compile|aborting|downloading)"
    r"|\[error\] [^\s>\d]|Oops! |.*import cycle not allowed"
)
_STOPS = re.compile(
    r"errors prevented further checking|^vet: |^error: could not compile|error TS(10\d\d|11[0-6]\d|5\d{3}):"
)


def read_lint_output(lines: Iterable[str], locate: Locate) -> LintOutput:
    """Read the findings and errors in a linter's output. Raise CannotJudge past MAX_FINDINGS."""
    # Keyed by place and text: Maven prints each finding twice, and cargo once for each target.
    findings: dict[tuple[str, int, str, str], Diagnostic] = {}
    other_lines: dict[str, None] = {}
    only_named: dict[str, Diagnostic] = {}
    heading = above = ""
    last = None
    stopped_early = False
    for raw in lines:
        line = plain(raw[:MAX_LINE]).rstrip()
        stopped_early = stopped_early or bool(_STOPS.search(line))
        if level := _MAVEN_LEVEL.match(line):
            line = line[level.end() :]
        found = _read_line(line, heading, above, locate)
        if not found and (prefix := _PREFIX.match(line)) and not _ERROR.match(line):
            line = line[prefix.end() :]
            found = _read_line(line, heading, above, locate)
        if not found and not _ERROR.match(line) and (named := read_named_file(line, locate)):
            if named.message:
                found = named, ""
            else:
                only_named[line] = named
        if found:
            finding, column = found
            if above in only_named and only_named[above].path == finding.path:
                del only_named[above]  # It was the heading of a group.
            if level and level[1] != "ERROR":
                finding = replace(finding, is_warning=True)
            if finding.message == _tidy(above):
                other_lines.pop(above, None)
            last = None
            if not _NOTE.match(finding.message):
                last = (finding.path, finding.line, column, finding.message)
                findings[last] = finding
        elif last and _DETAIL.match(line):
            findings[last] = replace(findings[last], message=f"{last[-1]} ({_tidy(line)})")
        elif line:
            if len(other_lines) <= MAX_FINDINGS or _ERROR.match(line):
                other_lines[line] = None
            if not line[0].isspace():
                heading = line.removesuffix(":")
        above = line or above
        if len(findings) + len(only_named) > MAX_FINDINGS:
            raise CannotJudge(f"the program reported more than the limit of {MAX_FINDINGS:,} findings")
    # A build that fails may name files too, and then what it says besides must be compared.
    is_a_list = other_lines.keys() <= only_named.keys() or any(map(ABOUT_FORMAT.search, other_lines))
    if findings or (only_named and is_a_list):
        return LintOutput(
            (*findings.values(), *only_named.values()), tuple(filter(_ERROR.match, other_lines)), stopped_early
        )
    if len(other_lines) > MAX_FINDINGS:
        raise CannotJudge(f"the program printed no finding, and more than the limit of {MAX_FINDINGS:,} other lines")
    return LintOutput((), tuple(other_lines), stopped_early)


def _read_line(line: str, heading: str, above: str, locate: Locate) -> tuple[Diagnostic, str] | None:
    """Return the finding on this line and its column, or None if the line holds no finding."""
    for pattern in _FORMATS:
        if not (match := pattern.match(line)):
            continue
        parts = match.groupdict("")
        printed, message = parts.get("path", heading), _tidy(parts.get("text", above))
        # A workspace's script prints paths from a folder that we do not know. `example.org:443: refused` is no finding.
        is_surely_a_file = bool(parts["column"] and _FILE_NAME.fullmatch(printed))
        if path := locate(printed, is_surely_a_file):
            is_warning = bool(_WARNING.match(parts.get("level", message)))
            if _WOULD_BE_FORMATTED.search(message):
                return Diagnostic(path, WHOLE_FILE, NOT_FORMATTED, is_warning), ""
            return Diagnostic(path, int(parts["line"]), message, is_warning), parts["column"]
    return None


def _tidy(message: str) -> str:
    """Remove the padding of columns and of Biome's headings, and ruff's mark for what it could fix."""
    return " ".join(message.replace(" [*] ", " ").rstrip("━").split())
