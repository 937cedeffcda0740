"""Globs as .gitignore spells them."""

from collections.abc import Callable, Iterable

from pathspec import GitIgnoreSpec

from verifier.errors import ConfigError


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Tells whether a relative path, or a folder above it, matches. A later `!pattern` takes a match back."""
    # To git, "./src" matches nothing. Whoever writes it means "/src".
    lines = [pattern.replace("./", "/", 1) if pattern.startswith(("./", "!./")) else pattern for pattern in patterns]
    try:
        return GitIgnoreSpec.from_lines(lines, backend="simple").match_file
    except ValueError as error:
        raise ConfigError(f"this is not a gitignore-style glob: {error}") from None
