"""Finds comments that say that work is left to do."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, is_token_subtype
from tree_sitter import Node

from verifier.analysis.syntax.constants import FUNCTIONS, LAMBDAS, enclosing_function
from verifier.analysis.syntax.layout import is_code, is_test_path
from verifier.analysis.syntax.literals import Literals, returned
from verifier.analysis.syntax.model import Placeholder
from verifier.analysis.syntax.tree import COMMENTS, field, find, language_of, parse, statements, text, walk

_PROSE = {".md", ".rst", ".txt", ".adoc"}
_OTHER_SOURCES = {".h", ".hpp", ".sql", ".html", ".css", ".scss", ".vue", ".svelte", ".xml", ".yaml", ".yml", ".toml"}
_OTHER_SOURCES |= {".ini", ".cfg", ".tf", ".proto", ".gradle", ".kts", ".bash", ".mk"}
_OTHER_SOURCES |= {".ex", ".pyi", ".pyx", ".graphql"}

_GENERATED = re.compile(r"@generated|Code generated .* DO NOT EDIT|[Gg]enerated by .*DO NOT EDIT")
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
_UNCHANGED = re.compile(
    r"^(\.\.\.|…|\[|\().{0,40}\b(existing|unchanged|rest|remaining|previous|other|same|omitted|original)\b"
    r"|\b(existing|rest of|remaining|previous|other|same|original)\b.{0,50}(\.\.\.|…)\W*$"
    r"|\b(code|implementation|logic|methods?|functions?|imports|file|class|body|rest|everything else|routes|handlers?)"
    r"\b.{0,30}\b(unchanged|untouched|the same|as before|as is|as it was|omitted|elided|truncated|not shown)\b"
    r"|^(keep|retain|leave|preserve) (the |all )?(existing|original|previous|rest|other|remaining)\b"
    r"|^(same as (before|above|original)|unchanged|no changes?( here| below| above| needed)?|as before|snip)\W*$"
    r"|^(existing|previous|original|other|remaining) (\w+ )?(code|implementation|logic|methods|functions)( here)?\W*$"
    r"|\bfor brevity\b|^(the )?rest of\b",
    re.IGNORECASE,
)
_PROVISIONAL = re.compile(
    r"\bfor (now|the (moment|time being|demo)|demo\w*|simplicity)\b|\btemporar(y|ily)\b|\btemp\b|\bin the meantime\b"
    r"|\buntil\b.{0,50}\b(ready|available|implemented|exists?|lands?|wired|done|built|in place|have)\b"
    r"|\b(real|actual|proper)\b.{0,40}\b(later|would|eventually|soon|to come|to follow)\b"
    r"|\b(in production|eventually|ideally|normally)\b.{0,20}\b(would|should|will)\b"
    r"|\b(replace|swap)\b.{0,30}\b(real|actual)\b"
    r"|\b(hard-?cod(ed?|ing)|made[- ]up|pretend|simulated?|stop-?gap|stand-in|canned|stubbed|placeholder value)\b"
    r"|\b(fake|dummy|mock(ed)?|sample) (data|values?|results?|responses?)\b",
    re.IGNORECASE,
)
_STUB_CODE = re.compile(r'(?:raise|throw new) NotImplemented\w+|(?<![\w."])TODO\((?:".*")?\)(?!:)')
_HINT = re.compile(r"(?i)to-?do|fixme|xxx|tbd|implement|stub|placeholder|dummy|a real|for now|here|rest of|\.\.\.")
# Fenced, inline, and indented after a blank line. An indented item of a list is prose.
_QUOTED_CODE = re.compile(r"(?ms)^(```|~~~).*?^\1|`[^`\n]*`|(?<=\n\n)(?:(?: {4}|\t)(?! *[-*+] )[^\n]*\n)+")


def is_generated(source: str) -> bool:
    return bool(_GENERATED.search(source[:1000]))


def may_be_marked(path: str) -> bool:
    file = PurePosixPath(path)
    is_source = is_code(path) or file.suffix in _OTHER_SOURCES or file.name in ("Makefile", "Dockerfile")
    return (is_source and ".min." not in file.name) or (file.suffix in _PROSE and file.stem.upper() != "TODO")


def marked_lines(path: str, source: str) -> Iterator[Placeholder]:
    if is_code(path) and not language_of(path) and not is_test_path(path):
        for stub in _STUB_CODE.finditer(source):
            # Without the syntax, an abstract method looks the same.
            number = source.count("\n", 0, stub.start()) + 1
            yield Placeholder(path, number, stub[0], certain=stub[0].startswith("TODO"))
    if not _HINT.search(source):
        return
    for first, passage, is_prose in passages(path, source):
        for number, line in enumerate(passage.split("\n"), first):
            words = _DECORATION.sub("", line).rstrip(" \t*/->\"'")
            marker = _TAGS if is_prose else _MARKERS
            if marker.search(words):
                # A heading may be the name of a list, not a gap in the text.
                yield Placeholder(path, number, words, certain=not (is_prose and line.startswith("#")))
            elif not is_prose and _STUB_PHRASES.search(words) and not is_test_path(path):
                yield Placeholder(path, number, words)


def unchanged_notes(path: str, source: str) -> Iterator[Placeholder]:
    """Yield the comments that may stand for code that was left out. They do so only where code was removed."""
    for first, passage, is_prose in passages(path, source):
        if is_prose:
            continue
        for number, line in enumerate(passage.split("\n"), first):
            words = _DECORATION.sub("", line).rstrip(" \t*/->}")
            if _UNCHANGED.search(words):
                yield Placeholder(path, number, words, certain=False)


def made_up_values(path: str, source: str) -> Iterator[Placeholder]:
    """Yield the comments that call something provisional, in a function that always returns a literal."""
    if not language_of(path) or is_test_path(path) or not _PROVISIONAL.search(source):
        return
    for node in walk(parse(path, source)):
        is_docstring = node.type == "string" and node.parent and node.parent.type == "expression_statement"
        if not (node.type in COMMENTS or is_docstring) or not _PROVISIONAL.search(text(node)):
            continue
        function = enclosing_function(node) or node.next_named_sibling
        if function and function.type == "export_statement":
            function = field(function, "declaration")
        if function and function.type in FUNCTIONS | LAMBDAS and _returns_a_literal(function):
            words = _DECORATION.sub("", text(node)).rstrip(" \t\n*/\"'")
            yield Placeholder(path, node.start_point[0] + 1, words, certain=False)


def _returns_a_literal(function: Node) -> bool:
    body = field(function, "body")
    steps = statements(body)
    if not body or not steps or any(branch.type.startswith(("for_", "while_")) for branch in steps):
        return False
    if len(list(find(body, "return_statement", "return_expression"))) > 1:
        return False
    value = returned(steps[-1])
    return value is not None and Literals(function).of(value) is not None


def passages(path: str, source: str) -> Iterator[tuple[int, str, bool]]:
    """Yield the first line and the text of each comment or piece of prose, and whether it is prose."""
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
