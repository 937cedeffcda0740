"""Expands words as the shell would, as far as that can be done without running anything."""

from __future__ import annotations

from verifier.analysis.shell.grammar import text_of
from verifier.analysis.shell.model import MAX_LINE, UNKNOWN, Unreadable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tree_sitter import Node

    from verifier.analysis.shell.preprocess import HereDocument

MAX_ALTERNATIVES = 256
# Unquoted braces, commas and blanks, told apart from quoted ones.
_OPEN, _COMMA, _CLOSE, _SPLIT = "\ue001\ue002\ue003\ue004"
_ACTIVE = str.maketrans("{,}", _OPEN + _COMMA + _CLOSE)
_INERT = str.maketrans(_OPEN + _COMMA + _CLOSE, "{,}")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_EXPANSIONS = ("simple_expansion", "expansion", "arithmetic_expansion", *_SUBSTITUTIONS)


class Expander:
    """Expands the words of one line. `run` records the commands of a substitution and returns their output."""

    def __init__(self, variable: Callable[[str], str], run: Callable[[Node | str], str]) -> None:
        self.variable = variable
        self.run = run
        self.documents: dict[str, HereDocument] = {}

    def here_document(self, name: str) -> str:
        document = self.documents[name]
        return document.body if document.literal else self.text(document.body, "$`\\")

    def words(self, nodes: list[Node]) -> list[str]:
        """Return the words that result from nodes that together are one word in the source."""
        text = _join_within_limit([self._piece(node, split=True) for node in nodes])
        fields = [field for field in text.split(_SPLIT) if field or _SPLIT not in text]
        home = self._home_for(nodes[0])
        return [_expand_tilde(word, home) for field in fields for word in _expand_braces(field)]

    def value(self, node: Node) -> str:
        """Expand one word that is not split, such as the value in an assignment."""
        text = self._piece(node, split=False).translate(_INERT)
        return _expand_tilde(text, self._home_for(node))

    def _home_for(self, word: Node) -> str | None:
        """Return the home folder if the word starts with an unquoted tilde."""
        return self.variable("HOME") if text_of(word).startswith("~") else None

    def _piece(self, node: Node, *, split: bool) -> str:
        kind, text = node.type, text_of(node)
        if kind in ("concatenation", "command_name", "translated_string"):
            parts = [part for part in node.children if kind != "translated_string" or part.is_named]
            return _join_within_limit([self._piece(part, split=split) for part in parts])
        if kind == "raw_string":
            return text[1:-1]
        if kind == "ansi_c_string":
            return unescaped(text[2:-1])
        if kind == "string":
            return self._quoted(node)
        if kind in _EXPANSIONS:
            value = self._expansion(node)
            if not split:
                return value
            return _SPLIT.join(value.split()) or _SPLIT
        if node.named_child_count or kind == "brace_expression":
            self.scan(node)
            return UNKNOWN
        return self.text(text, escapable=None, marks=_ACTIVE)

    def _quoted(self, node: Node) -> str:
        source, start = node.text or b"", node.start_byte
        parts, done = [], source.index(b'"') + 1
        for child in node.named_children:
            if child.type in _EXPANSIONS:
                # The grammar counts blanks before an expansion as part of it.
                begins = child.end_byte - start - len((child.text or b"").lstrip())
                parts += [self.text(source[done:begins].decode(), '$`"\\'), self._expansion(child)]
                done = child.end_byte - start
        return _join_within_limit([*parts, self.text(source[done:-1].decode(), '$`"\\')])

    def _expansion(self, node: Node) -> str:
        text = text_of(node).lstrip()
        if text.startswith("`"):
            return self.text(text, "")
        if node.type in _SUBSTITUTIONS:
            output = self.run(node)
            return output if node.type == "command_substitution" else f"/dev/fd/{UNKNOWN}"
        self.scan(node)
        name = text[2:-1] if text.startswith("${") else text[1:]
        return self.variable(name)

    def scan(self, node: Node) -> None:
        """Find the substitutions in something whose value does not matter."""
        for child in node.named_children:
            if child.type in _SUBSTITUTIONS or not child.named_child_count:
                self._piece(child, split=False)
            else:
                self.scan(child)

    def text(self, text: str, escapable: str | None, marks: dict[int, int] | None = None) -> str:
        """Expand text that the grammar does not parse, such as the body of a here-document."""
        if not any(special in text for special in "\\$`"):
            return text.translate(marks) if marks else text
        parts, at = [], 0
        while at < len(text):
            char, after, end = text[at], text[at + 1 : at + 2], at + 1
            if char == "\\" and (escapable is None or after in escapable + "\n"):
                char, end = after.strip("\n"), at + 2
            elif char == "`":
                end = _end(text, at + 1, "", "`")
                char = self.run(text[at + 1 : end - 1].replace("\\`", "`").replace("\\$", "$"))
            elif char == "$" and after == "(":
                end = _end(text, at + 2, "(", ")")
                char = self.run(text[at + 2 : end - 1])
            elif char == "$" and after == "{":
                name = text[at + 2 : at + 100].partition("}")[0]
                if name.isidentifier():
                    char, end = self.variable(name), at + len(name) + 3
                else:
                    char, end = UNKNOWN, at + 2
            elif char == "$" and (after.isalnum() or after in ("_", "@", "*")):
                end = at + 2
                while text[end : end + 1].isalnum() or text[end : end + 1] == "_":
                    end += 1
                char = self.variable(text[at + 1 : end])
            elif marks:
                char = char.translate(marks)
            parts.append(char)
            at = end
        return _join_within_limit(parts)


def unescaped(text: str) -> str:
    """Resolve backslash escapes as `$'...'` and printf do."""
    import warnings

    with warnings.catch_warnings(action="ignore"):  # An escape that Python lacks stays as it is.
        return text.encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")


def _join_within_limit(parts: list[str]) -> str:
    if sum(map(len, parts)) > MAX_LINE:
        raise Unreadable(f"a word in it grows past {MAX_LINE} characters")
    return "".join(parts)


def _end(text: str, at: int, opener: str, closer: str) -> int:
    depth = 1
    while at < len(text):
        if text[at] == opener:
            depth += 1
        elif text[at] == closer:
            depth -= 1
        at += 2 if text[at] == "\\" else 1
        if not depth:
            return at
    raise Unreadable(f"a closing {closer} is missing")


def _expand_tilde(word: str, home: str | None) -> str:
    if home is None:
        return word
    user, slash, rest = word.partition("/")
    folder = home if user == "~" else UNKNOWN
    return folder + slash + rest


def _expand_braces(word: str) -> list[str]:
    """Expand the braces in a word, innermost first."""
    done, pending = [], [word]
    for _ in range(MAX_ALTERNATIVES):
        before, closed, after = pending.pop().partition(_CLOSE)
        head, opened, inner = before.rpartition(_OPEN)
        if not closed:
            done.append(before.translate(_INERT))
        elif opened and _COMMA in inner and inner.count(_COMMA) * len(word) < MAX_LINE:
            pending += [head + choice + after for choice in reversed(inner.split(_COMMA))]
        elif opened and (".." in inner or _COMMA in inner):
            pending.append(head + UNKNOWN + after)
        else:
            brace = "{" if opened else ""
            pending.append(head + brace + inner + "}" + after)
        if not pending:
            return done
    return [UNKNOWN]
