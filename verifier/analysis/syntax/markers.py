"""Comments that say that work is left to do."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, is_token_subtype

from verifier.analysis.syntax.layout import is_code, is_test_path
from verifier.analysis.syntax.model import Placeholder
from verifier.analysis.syntax.tree import COMMENTS, language_of, parse, text, walk

_PROSE = {".md", ".rst", ".txt", ".adoc"}
_OTHER_SOURCES = {".h", ".hpp", ".sql", ".html", ".css", ".scss", ".vue", ".svelte", ".xml", ".yaml", ".yml", ".toml"}
_OTHER_SOURCES |= {".ini", ".cfg", ".tf", ".proto", ".gradle", ".kts", ".bash", ".mk"}
_OTHER_SOURCES |= {".ex", ".pyi", ".pyx", ".graphql"}

_DECORATION = re.compile(r"""^(?:[\s#/*!;%<>{\-"']|\d+\.)+""")
_MARKERS = re.compile(
    r"^(TODO|FIXME|XXX)\b(?![-.]\w|[,/']"
    r"| (?i:items?|lists?|apps?|application|entry|entries|comments?|markers?|is|and|or)\b)"
    r"|^(?i:@todo\b|fixme\b|to-?do\s*(:|\(|-\s|$)|todo (implement|add|fix|handle|finish|write|remove)\b)"
    r"""|(?<![\w.`"'])(TODO|FIXME)(:|\(\w+\):)(?![`"'])|(\s[#-]|[,;.])\s+(TODO|FIXME)$"""
)
_TAGS = re.compile(r"^\W*(TODO|FIXME|TBD)(:|\(\w+\)|\W*$)")
_STUB_PHRASES = re.compile(
    r"^(not (yet )?implemented( yet)?|unimplemented|stub|placeholder)\W*($|for now)"
    r"|^(placeholder|stub|dummy) (implementation|logic|for now)|^implement (me|this|later)\b"
    r"|^for now\b.{0,30}\b(mock|fake|dummy|hard-?coded|placeholder|stub)"
    r"|\b(mock|fake|dummy|hard-?coded|placeholder) (data|values?|results?|responses?) for now\b"
    r"|\b(in )?a real (implementation|app|application|system),? (this |we |you )?(would|you'd|we'd)\b"
    r"|^(your |actual |real )?(code|implementation|logic) (goes )?here\W*$|\b(will|to) be implemented later\b"
    r"|^\.\.\. ?\(?(the )?(rest of|existing code|remaining)|^rest of (the )?(code|implementation|file)\b",
    re.IGNORECASE,
)
_STUB_CODE = re.compile(r'(?:raise|throw new) NotImplemented\w+|(?<![\w."])TODO\((?:".*")?\)(?!:)')
_HINT = re.compile(r"(?i)to-?do|fixme|xxx|tbd|implement|stub|placeholder|dummy|a real|for now|here|rest of|\.\.\.")
# Fenced, inline, and indented after a blank line. An indented item of a list is prose.
_QUOTED_CODE = re.compile(r"(?ms)^(```|~~~).*?^\1|`[^`\n]*`|(?<=\n\n)(?:(?: {4}|\t)(?! *[-*+] )[^\n]*\n)+")


def may_be_marked(path: str) -> bool:
    file = PurePosixPath(path)
    is_source = is_code(path) or file.suffix in _OTHER_SOURCES or file.name in ("Makefile", "Dockerfile")
    return (is_source and ".min." not in file.name) or (file.suffix in _PROSE and file.stem.upper() != "TODO")


def marked_lines(path: str, source: str) -> Iterator[Placeholder]:
    if is_code(path) and not language_of(path) and not is_test_path(path):
        for stub in _STUB_CODE.finditer(source):
            # Without the syntax, an abstract method looks the same.
            yield Placeholder(
                path, source.count("\n", 0, stub.start()) + 1, stub[0], certain=stub[0].startswith("TODO")
            )
    for first, passage, is_prose in _passages(path, source) if _HINT.search(source) else ():
        for number, line in enumerate(passage.split("\n"), first):
            words = _DECORATION.sub("", line).rstrip(" \t*/->\"'")
            marker = _TAGS if is_prose else _MARKERS
            if marker.search(words):
                # A heading may be the name of a list, not a gap in the text.
                yield Placeholder(path, number, words, certain=not (is_prose and line.startswith("#")))
            elif not is_prose and _STUB_PHRASES.search(words) and not is_test_path(path):
                yield Placeholder(path, number, words)


def _passages(path: str, source: str) -> Iterator[tuple[int, str, bool]]:
    """Each comment or piece of prose: its first line, its text, and whether it is prose."""
    if language_of(path):
        for node in walk(parse(path, source), lambda node: node.type in COMMENTS):
            is_docstring = node.type == "string" and node.parent and node.parent.type == "expression_statement"
            if node.type in COMMENTS or is_docstring:
                yield node.start_point[0] + 1, text(node), bool(is_docstring)
    elif PurePosixPath(path).suffix in _PROSE:
        yield 1, _QUOTED_CODE.sub(lambda code: re.sub(r".+", "code", code[0]), source), True
    elif lexer := find_lexer_class_for_filename(re.sub(r"\.(vue|svelte)$", ".html", path)):
        line = 1
        for kind, value in lexer(stripnl=False).get_tokens(source):
            if is_token_subtype(kind, Comment) and not is_token_subtype(kind, Comment.Preproc):
                yield line, value, False
            line += value.count("\n")
