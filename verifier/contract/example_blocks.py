"""Reads the `done-when-test` blocks of a prompt, each of which holds a test file."""

import os
import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from verifier.errors import ConfigError
from verifier.model.task import MAX_EXAMPLE_CHARACTERS, MAX_EXAMPLE_FILES, example_path

# Without the rule for indented code, a block counts however far it is indented.
_MARKDOWN = MarkdownIt("commonmark").disable(["code", "inline", "reference", "html_block"])
_NAME = r"done[-_]when[-_]tests?"
_INFO = re.compile(rf"(?:[\w+#]+\s+)?{_NAME}(?::|\s|$)(?P<path>.*)", re.IGNORECASE)
_OPENING = re.compile(rf"(?i)(?<![`~])(`{{3,}}+|~{{3,}}+)[ \t]*{_NAME}[ \t]+[^\s`]{{1,500}}\.\w+[ \t]*(?:\n|\Z)")


def split_examples(prompt: str, root: str) -> tuple[dict[str, str], str]:
    """Return the files by their paths from `root`, and the rest of the prompt. Raise ConfigError for a bad block."""
    if not re.search(_NAME, prompt, re.IGNORECASE):
        return {}, prompt
    lines = re.split(r"\r\n?|\n", prompt.removeprefix("\ufeff"))
    files: dict[str, str] = {}
    for token in _MARKDOWN.parse("\n".join(lines)):
        _require_no_lost_block(token)
        info = _INFO.fullmatch(token.info.strip())
        if token.type != "fence" or not info or not token.map:
            continue
        path = _path(info["path"], root)
        if path in files:
            raise ConfigError(f"two done-when-test blocks name {path}; merge them, or rename one")
        first, end = token.map
        files[path] = _source(path, token, lines[first + 1 : end])
        lines[first:end] = [""] * (end - first)
    if len(files) > MAX_EXAMPLE_FILES or sum(map(len, files.values())) > MAX_EXAMPLE_CHARACTERS:
        limit = f"{MAX_EXAMPLE_FILES} files and {MAX_EXAMPLE_CHARACTERS:,} characters"
        raise ConfigError(f"the done-when-test blocks of a prompt may hold {limit} in all")
    return files, "\n".join(lines)


def _require_no_lost_block(token: Token) -> None:
    """Refuse an opening that Markdown takes for text. One inside a longer fence is only quoted."""
    for opening in _OPENING.finditer(token.content):
        if token.type == "inline":
            raise ConfigError("a done-when-test block opens in the middle of a line; give its fence a line of its own")
        if opening[1].startswith(token.markup):
            raise ConfigError("the block before a done-when-test block is not closed by a fence on a line of its own")


def _path(written: str, root: str) -> str:
    path = written.strip().strip("\"'")
    if not path:
        raise ConfigError("a done-when-test block names no file; put the file's path after done-when-test")
    if os.path.isabs(path) and "\0" not in path:
        inside = os.path.relpath(os.path.realpath(path), os.path.realpath(root))
        if not inside.startswith(".."):
            path = inside
    try:
        return example_path(path)
    except ValueError as error:
        raise ConfigError(f"a done-when-test block: {error}") from None


def _source(path: str, fence: Token, lines: list[str]) -> str:
    if not lines or not lines[-1].strip("> \t").startswith(fence.markup):
        raise ConfigError(f"the done-when-test block for {path} is not closed; end it with a line of {fence.markup}")
    if not fence.content.strip():
        raise ConfigError(f"the done-when-test block for {path} is empty")
    return fence.content.encode(errors="replace").decode()
