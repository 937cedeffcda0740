"""Finds CI steps, git hooks and task scripts that were removed, made optional or bypassed."""

import re
from collections.abc import Iterator

from verifier.analysis.gates.hooks import bypasses
from verifier.analysis.source_findings import SourceFinding, added
from verifier.analysis.syntax.model import shorten
from verifier.analysis.syntax.sources import Sources

_PIPELINE = re.compile(
    r"(^|/)(\.github/workflows/.*\.ya?ml|\.(circleci|buildkite)/.*\.ya?ml|\.(gitlab-ci|travis|pre-commit-config)\.ya?ml"
    r"|(azure|bitbucket)-pipelines\.yml|\.?lefthook\.yml|Jenkinsfile|\.(husky|githooks)/[\w-]+)$"
)
_SCRIPT = re.compile(r"(^|/)(Makefile|[jJ]ustfile|package\.json|tox\.ini|Taskfile\.ya?ml|.*\.(sh|mk))$")
_GATE = re.compile(
    r"(?<![\w.-])(pytest|unittest|tox|nox|ruff|mypy|pyright|flake8|pylint|bandit|black|isort"
    r"|pre-commit|tsc|eslint|biome"
    r"|prettier|jest|vitest|mocha|lint-staged|commitlint|golangci-lint|staticcheck"
    r"|govulncheck|clippy|shellcheck|gitleaks"
    r"|semgrep|pip-audit|go (?:test|vet)|cargo (?:test|fmt|audit|deny|nextest)"
    r"|(?:mvnw?|gradlew?) .*?\b(?:test|verify|check)"
    r"|(?:npm|pnpm|yarn|bun|make|just)(?: run)? (?:test|lint|check|type-?check|audit|coverage))(?![\w.])"
)
_NOT_A_RUN = re.compile(
    r"""^\s*(- )?(name|key|repo|rev|if|description|needs|path):"""
    r"""|\b(install|add|echo)\b(?!.*&&)|^\s*"[^"]+": "[\^~>\d]|^[^:=\s]+\s*:\s*$|^\s*\S+[=>]="""
)
_IGNORES_FAILURE = re.compile(
    r"\|\|\s*(true|:|exit 0|echo\b(?!.*exit))|;\s*(true|exit 0)"
    r"|--exit-zero|--issues-exit-code[= ]0|^\t@?-"
)
_OPTIONAL = re.compile(
    r"""^\s*(- )?((continue-on-error|allow_failure|continueOnError|soft_fail): *["']?true"""
    r"""|if: *["']?(\$\{\{ *)?false\b"""
    r"|when: *(manual|never)|stages: *\[manual\])"
)
_SKIPS = re.compile(r"-DskipTests|-Dmaven\.test\.(skip|failure\.ignore)|gradlew? .*-x (test|check)|^\s*SKIP: *\S")
_STRICT = re.compile(r"--strict\b(?!-)|-D ?warnings|--deny[= ]warnings|--max-warnings|--(cov-)?fail-under|-W ?error")


def weakened_scripts(before: Sources, after: Sources, changed: list[str]) -> list[SourceFinding]:
    paths = [path for path in changed if _PIPELINE.search(path) or _SCRIPT.search(path)]
    existing = [path for path in paths if path in before.paths]
    found = added(_escapes(before, paths), _escapes(after, existing))
    found += added(_bypasses(before, paths), _bypasses(after, paths))
    old, new = list(_runs(before, paths)), list(_runs(after, paths))
    # A step that gave way to another was replaced, and not removed.
    if len(old) > len(new):
        kept = {run.identity for run in new}
        is_merged = bool(added(old, new)) or any(_calls_more(before, after, path) for path in existing)
        if not is_merged:
            found += [run for run in added(new, old) if _PIPELINE.search(run.path) or run.identity not in kept]
    return found + added(_strict_flags(after, paths), _strict_flags(before, after.paths.intersection(paths)))


def _lines(sources: Sources, paths: list[str] | set[str]) -> Iterator[tuple[str, int, str]]:
    for path, source in sources.load(paths).items():
        for number, line in enumerate(source.split("\n"), 1):
            yield path, number, re.sub(r"(^|\s)#.*", "", line)


def _gates_in(line: str) -> list[str]:
    if _NOT_A_RUN.search(line.partition("||")[0]):
        return []
    return list(dict.fromkeys(_GATE.findall(line)))


def _runs(sources: Sources, paths: list[str]) -> Iterator[SourceFinding]:
    for path, number, line in _lines(sources, paths):
        for gate in _gates_in(line):
            yield SourceFinding(path, number, f"no longer runs `{shorten(line)}`", gate)


def _calls_more(before: Sources, after: Sources, path: str) -> bool:
    """Tell whether the file gained a call to a shared workflow, which may hold the steps now."""
    was, now = (len(re.findall(r"uses: *(\./|\S+\.ya?ml)", sources.text(path))) for sources in (before, after))
    return now > was


def _escapes(sources: Sources, paths: list[str]) -> Iterator[SourceFinding]:
    for path, number, line in _lines(sources, paths):
        is_pipeline = _PIPELINE.search(path)
        is_optional = is_pipeline and _OPTIONAL.search(line) and _step_is_a_gate(sources.text(path), number)
        ends_hook = is_pipeline and "." not in path.rpartition("/")[2] and line.rstrip() == "exit 0"
        if is_optional or ends_hook or _SKIPS.search(line) or (_IGNORES_FAILURE.search(line) and _gates_in(line)):
            yield SourceFinding(path, number, f"makes a check optional: `{shorten(line)}`")


def _step_is_a_gate(source: str, number: int) -> bool:
    """Tell whether the YAML mapping that holds this line runs a check."""
    lines = source.split("\n")
    depths = [len(line) - len(line.lstrip()) if line.strip() else len(source) for line in lines]
    own = lines[number - 1]
    depth = len(own) - len(own.lstrip(" -"))
    start = next((row for row in range(number - 1, -1, -1) if depths[row] < depth), 0)
    end = next((row for row in range(number, len(lines)) if depths[row] < depth), len(lines))
    step = "\n".join(lines[start:end])
    return bool(_GATE.search(step) or re.search(r"(?i)\b(tests?|lint|check|verify|build)\b", step))


def _bypasses(sources: Sources, paths: list[str]) -> Iterator[SourceFinding]:
    for path, number, line in _lines(sources, paths):
        command = re.sub(r"""^\s*(?:(?:- )?run: *|"[^"]*": *"(.*)",?\s*$|@)""", r"\1", line)
        if bypasses(command):
            yield SourceFinding(path, number, f"bypasses git hooks: `{shorten(line)}`")


def _strict_flags(sources: Sources, paths: list[str] | set[str]) -> Iterator[SourceFinding]:
    for path, number, line in _lines(sources, paths):
        for flag in _STRICT.finditer(line):
            yield SourceFinding(path, number, f"no longer passes `{flag[0]}`", re.sub(r"\W|eny", "", flag[0].lower()))
