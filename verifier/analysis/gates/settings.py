"""Finds settings of linters, type checkers and coverage that were loosened."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from verifier.analysis.gates.configuration import read_flags, read_settings
from verifier.analysis.source_findings import SourceFinding, line_at
from verifier.analysis.syntax.model import shorten
from verifier.analysis.syntax.sources import Sources

Comparison = Callable[[list[str], list[str]], str | None]
"""A comparison takes a setting's old and new values, and says how it was loosened, if it was."""

_FILES = re.compile(
    r"(pyproject|\.?pytest|\.?ruff|Cargo|\.?clippy)\.toml|setup\.cfg|(tox|\.?mypy|pytest)\.ini|\.(flake8|coveragerc|eslintignore)"
    r"|\.?pylintrc|(pyrightconfig|[tj]sconfig.*|package|biome)\.jsonc?|\.(eslintrc|nycrc|c8rc|golangci)(\.\w+)?"
    r"|(eslint|jest|vite|vitest)\.config\.\w+|\.?codecov\.ya?ml|\.pre-commit-config\.yaml"
)
_RANKS = {"off": 0, "0": 0, "allow": 0, "none": 0, "false": 0, "warn": 1, "warning": 1, "1": 1, "information": 1}
_RANKS |= {"basic": 1, "standard": 2, "error": 3, "2": 3, "deny": 3, "true": 3, "strict": 3, "forbid": 3}
_BUILD_OUTPUT = re.compile(r"\W*(node_modules|dist|build|coverage|out|target|vendor|\.?venv|git|tox|next)\W*")


def _numbers(values: list[str]) -> list[float]:
    return [float(value.rstrip("%")) for value in values if re.fullmatch(r"-?\d+(\.\d+)?%?", value)]


def _floor(old: list[str], new: list[str]) -> str | None:
    was, now = _numbers(old), _numbers(new)
    if was and not new:
        return f"was removed (it was {min(was):g})"
    if was and now and min(now) < min(was):
        return f"was lowered from {min(was):g} to {min(now):g}"
    return None


def _ceiling(old: list[str], new: list[str]) -> str | None:
    was, now = _numbers(old), _numbers(new)
    if was and now and max(now) > max(was):
        return f"was raised from {max(was):g} to {max(now):g}"
    return None


def _rank(values: list[str]) -> int | None:
    return _RANKS.get(values[0]) if values else None


def _strictness(old: list[str], new: list[str]) -> str | None:
    was, now = _rank(old), _rank(new)
    if was and not new:
        return "was removed"
    if now is None or (was is None and now > 0) or (was is not None and now >= was):
        return None
    return f"was set to {new[0]}"


def _leniency(old: list[str], new: list[str]) -> str | None:
    lenient = {"true", "skip", "silent"}
    if lenient.intersection(new) and not lenient.intersection(old):
        return f"was set to {new[0]}"
    return None


def _exemptions(old: list[str], new: list[str]) -> str | None:
    more = [value for value in dict.fromkeys(new) if value not in old and not _BUILD_OUTPUT.fullmatch(value)]
    if not more:
        return None
    return f"now has {shorten(', '.join(more))}"


def _selection(old: list[str], new: list[str]) -> str | None:
    if "ALL" in new:
        return None
    # A rule is still selected by a prefix of its code.
    fewer = [rule for rule in old if not any(re.fullmatch(rf"{re.escape(kept)}\d*", rule) for kept in new)]
    if not fewer:
        return None
    return f"no longer has {shorten(', '.join(fewer))}"


# Each pattern is searched for in "FILE NAME:dotted.key". The first that is found decides.
_RULES: list[tuple[str, Comparison]] = [
    (r"fail[_-]under(-lines)?$|coveragethreshold\.|coverage\.(thresholds\.|status\..*target$)", _floor),
    (r"(nyc|c8rc|coverage).*[:.](lines|branches|functions|statements)$", _floor),
    (r"max[_-](warnings|complexity|args|branches)$|min_complexity$|clippy\.toml:.*threshold$", _ceiling),
    (r"(ruff|flake8|pylint).*[:.]((extend_)?(ignore|exclude|per_file_ignores(\..*)?)|disable)$", _exemptions),
    (r"(ruff|flake8).*[:.](extend_)?select$|mypy.*\.enable_error_code$", _selection),
    (r"mypy.*\.(ignore_errors|ignore_missing_imports|follow_imports|allow_\w+|implicit_optional)$", _leniency),
    (r"mypy.*\.(strict\w*|disallow_\w+|warn_\w+|check_untyped_defs|no_implicit_\w+)$", _strictness),
    (r"mypy.*\.(exclude|disable_error_code)$|pyright.*[:.](exclude|ignore)$", _exemptions),
    (r"pyright.*[:.](typecheckingmode|report\w+|strict\w+)$", _strictness),
    (
        r"sconfig.*\.(strict\w*|no(implicit|unused|unchecked|fallthrough)\w+|alwaysstrict|checkjs|exactoptional\w+)$",
        _strictness,
    ),
    (r"sconfig.*\.(nocheck|suppress\w+|allowun\w+)$", _leniency),
    (r"sconfig.*:exclude$|eslint.*[:.](ignore|ignores|ignorepatterns)$", _exemptions),
    (r"(eslint|biome).*[:.]rules\.[^.]+(\.[^.]+)?$|cargo\.toml:(workspace\.)?lints\.(?!.*priority)", _strictness),
    (
        r"golangci.*[:.](disable|exclude\w*|skip_\w+|exclude_rules\.(path|linters)|exclusions\.(paths|rules\.(path|linters)))$",
        _exemptions,
    ),
    (r"golangci.*:linters\.enable$", _selection),
    (r"golangci.*:linters\.disable_all$|codecov.*informational$", _leniency),
    (
        r"coverage.*[:.](omit|exclude|exclude_lines|exclude_also)$|coveragepathignorepatterns$|codecov.*:ignore$",
        _exemptions,
    ),
    (r"coverage.*[:.]run\.branch$|[:.]check_coverage$", _strictness),
    (r"pre-commit-config.*[:.]exclude$", _exemptions),
]


def weakened_settings(before: Sources, after: Sources, changed: list[str]) -> Iterator[SourceFinding]:
    old, new = ({path: _settings(sources, path) for path in changed} for sources in (before, after))
    for path in changed:
        name = PurePosixPath(path).name.lower()
        for key in sorted(old[path].keys() | new[path].keys()):
            compare = next((compare for pattern, compare in _RULES if re.search(pattern, f"{name}:{key}")), None)
            if compare is None or (key not in old[path] and _is_first_setup(before, path, compare)):
                continue
            was = old[path][key] if key in old[path] else _moved(key, old, new)
            now = new[path][key] if key in new[path] else _moved(key, new, old)
            if compare is _selection:
                now = [*now, *new[path].get(key.replace("select", "extend_select"), [])]
            if how := compare(was, now):
                sources = after if key in new[path] else before
                yield SourceFinding(path, _line_of(key, sources.text(path)), f"`{key}` {how}")


def _is_first_setup(before: Sources, path: str, compare: Comparison) -> bool:
    """Tell whether this is a new package's own configuration, which loosens nothing: it had no code to cover."""
    folder = path[: path.rfind("/") + 1]
    return compare is not _leniency and not any(existing.startswith(folder) for existing in before.paths)


def _moved(key: str, these: dict[str, dict[str, list[str]]], those: dict[str, dict[str, list[str]]]) -> list[str]:
    """Return the values of settings of the same name that only `these` have.

    A move to another file or section leaves such settings.
    """
    name = _last_name(key)
    found = []
    for path, settings in these.items():
        for other, values in settings.items():
            if other not in those[path] and _last_name(other) == name:
                found += values
    return found


def _last_name(key: str) -> str:
    return re.sub(r"^(--)?(cov-|extend_)?", "", key.rpartition(".")[2]).replace("-", "_")


def _settings(sources: Sources, path: str) -> dict[str, list[str]]:
    name = PurePosixPath(path).name
    if _FILES.fullmatch(name):
        source = sources.text(path)
        try:
            return read_flags(source) | read_settings(path, source)
        except ValueError as error:
            sources.read_errors[path] = f"{path} was not read: {shorten(str(error))}"
    elif re.search(r"Makefile|\.(ya?ml|sh|mk)$", name):
        return read_flags(sources.text(path))
    return {}


def _line_of(key: str, source: str) -> int:
    """Return the line that is reached by finding the parts of the key, one after the other."""
    spelt, offset = source.lower().replace("-", "_"), 0
    for part in key.replace("-", "_").split("."):
        offset = max(offset, spelt.find(part, offset))
    return line_at(source, offset)
