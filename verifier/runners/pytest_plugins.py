"""Takes the options of plugins that this machine lacks out of a pytest command that was written for CI."""

import re
from collections.abc import Callable

# Each has its options that take a value, and those that take none. They change only what is measured, or how fast.
_PLUGINS = {
    "pytest_cov": (r"--cov(-report|-config|-context)?", r"--cov-(append|branch|reset)|--no-cov(-on-fail)?"),
    "xdist": (r"-n|--numprocesses|--maxprocesses|--dist", r"-n(\d+|auto|logical)"),
}


def without_missing_plugins(argv: list[str], is_installed: Callable[[str], bool]) -> list[str]:
    for module, (with_value, alone) in _PLUGINS.items():
        kept = _without(argv, with_value, alone)
        if kept != argv and not is_installed(module):
            argv = kept
    return argv


def _without(argv: list[str], with_value: str, alone: str) -> list[str]:
    kept = []
    may_be_value = False
    for word in argv:
        is_value = may_be_value and not word.startswith("-")
        may_be_value = bool(re.fullmatch(with_value, word))
        if not (is_value or may_be_value or re.fullmatch(f"({with_value})=.*|{alone}", word)):
            kept.append(word)
    return kept
