"""Matches globs on names, as a shell spells them, and on paths, as .gitignore does.

pathspec turns a path glob into a regular expression. A contract keeps those, so that a hook need not import it.
"""

from __future__ import annotations

import re

from verifier.errors import ConfigError
from verifier.store.spelling import composed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence

    from verifier.model.policy import CompiledGlob


def name_matches(glob: str, name: str) -> bool:
    # Compiling a pattern costs a hook more than these two usual cases.
    fixed = glob.removesuffix("*")
    if not any(wildcard in fixed for wildcard in "*?["):
        return name == glob if fixed == glob else name.startswith(fixed)
    from fnmatch import fnmatchcase

    return fnmatchcase(name, glob)


def path_matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """Return a function that tells whether a relative path, or a folder above it, matches.

    A later `!glob` takes a match back.
    """
    compiled = list(filter(None, map(compile_glob, globs)))
    return lambda path: path_matches(compiled, {"workspace": path})


def path_matches(globs: Sequence[CompiledGlob], paths: Mapping[str, str]) -> bool:
    """Tell whether the globs include a path. The last glob that matches decides.

    `paths` spells the one path from each base that it lies under.
    """
    for glob in reversed(globs):
        path = paths.get(glob["base"])
        if path is not None and glob_matches(glob, path):
            return glob["include"]
    return False


def glob_matches(glob: CompiledGlob, path: str, *, ignore_case: bool = False) -> bool:
    """Tell whether the glob matches the path, be it one that includes or one that excludes."""
    if ignore_case:
        return bool(re.search(composed(glob["regex"]), composed(path), re.DOTALL | re.IGNORECASE))
    return bool(re.search(glob["regex"], path, re.DOTALL))


def compile_glob(glob: str) -> CompiledGlob | None:
    """Compile a gitignore-style glob. Return None for a blank line or a comment."""
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    negation = "!" if glob.startswith("!") else ""
    pattern = glob.removeprefix("!")
    # To git, "." and "./src" match nothing. Whoever writes them means "*" and "/src".
    if pattern in (".", "./"):
        pattern = "*"
    elif pattern.startswith("./"):
        pattern = pattern.removeprefix(".")
    try:
        regex, include = GitIgnoreSpecPattern.pattern_to_regex(negation + pattern)
    except ValueError as error:
        raise ConfigError(f"this is not a gitignore-style glob: {error}") from None
    if regex is None or include is None:
        return None
    return {"base": "workspace", "regex": _without_backtracking(regex), "include": include}


def _without_backtracking(regex: str) -> str:
    """Rewrite pathspec's expression, in which each `*` or `**` multiplies the time that a mismatch takes.

    What lies between two of them may as well match at the first place where it can, so no other place is tried.
    """
    regex = re.sub(r"\[\^/\]\*((?:\[\^/\]|[^/])*?)(?=\[\^/\]\*)", r"(?>[^/]*?\1)", regex)
    first, *rest = regex.split("(?:/.+)?")
    if not rest:
        return regex
    if first.startswith("^(?:.+/)?"):
        first = f"^(?>(?:.+?/)??{first.removeprefix('^(?:.+/)?')}(?=/))"
    between = "".join(f"(?>(?:/.+?)??{part}(?=/))" for part in rest[:-1])
    return f"{first}{between}(?:/.+)?{rest[-1]}"


def compile_write_globs(globs: Iterable[str]) -> list[CompiledGlob]:
    """Compile the globs of a rule on writes.

    A glob that starts with `//` or `~/` lies outside the workspace. One that git would refuse matches nothing.
    """
    compiled = []
    for glob in globs:
        negation = "!" if glob.startswith("!") else ""
        pattern = glob.removeprefix("!")
        is_outside = pattern.startswith(("//", "~/"))
        if is_outside:
            glob = f"{negation}/{pattern[2:] or '*'}"
        try:
            found = compile_glob(glob)
        except ConfigError:
            continue
        if found and is_outside:
            found["base"] = "home" if pattern.startswith("~") else "root"
            found["fixed"] = _fixed_part(pattern[2:])
        if found:
            compiled.append(found)
    return compiled


def _fixed_part(glob: str) -> str:
    fixed, *rest = re.split(r"[*?[\\]", glob, maxsplit=1)
    if rest:
        fixed = fixed.rpartition("/")[0]
    return fixed.strip("/")
