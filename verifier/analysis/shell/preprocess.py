"""Removes what the grammar misparses from a script: here-documents, comments and line continuations.

It refuses `cat <<E 2>&1 | tail`, for one, and ends a here-document at a line that only resembles its end.
"""

from __future__ import annotations

import re  # tree-sitter loads it anyway.

from verifier.analysis.shell.model import MAX_COMMANDS, Unreadable

_DOCUMENT = "\ue005"
_ANYWHERE = r"""\\.|`(?>(?:[^`\\]|\\.)*)`|\$\(\(|\$[({$]|\""""
_IN_QUOTES = re.compile(_ANYWHERE, re.DOTALL)
_OUTSIDE = re.compile(
    _ANYWHERE + r"""|'[^']*+'|\$'(?>(?:[^'\\]|\\.)*)'|<<<|\(\(|[()}\n|;&]|\#|\btime +(?=[({])"""
    r"""|<<(-?)[ \t]*((?>(?:[^ \t\n;&|<>()'"\\]|\\.|'[^'\n]*'|"[^"\n]*")+))""",
    re.DOTALL,
)
_CLOSERS = {'"': '"', "(": ")", "$(": ")", "${": "}"}
_ARITHMETIC = "))"


class HereDocument:
    def __init__(self, word: str, *, indented: bool) -> None:
        self.end = re.sub(r"""['"\\]""", "", word)
        self.literal = self.end != word
        self.indented = indented
        self.body = ""

    def read(self, script: str, start: int) -> int:
        """Read the body from `start`, and return the offset after its end marker."""
        tabs = "\t*" if self.indented else ""
        last = re.compile(f"^{tabs}{re.escape(self.end)}\r?(?:\n|\\Z|(?=\\)))", re.MULTILINE).search(script, start)
        if last is None:
            raise Unreadable(f"no line ends the here-document {self.end[:40]}")
        self.body = script[start : last.start()]
        if self.indented:
            self.body = re.sub(r"(?m)^\t+", "", self.body)
        return last.end()


def preprocess(script: str, documents: dict[str, HereDocument]) -> str:
    """Return the script in a form that the grammar reads correctly.

    Each here-document becomes a redirection from a name, under which it is added to `documents`.
    """
    parts: list[str] = []
    closers: list[str] = []
    unread: list[HereDocument] = []
    at = operators = 0
    word_starts = True
    while found := _next_token(script, at, closers):
        token, before, at = found[0], script[at : found.start()], found.end()
        if before:
            word_starts = before[-1] in " \t"
        inside = closers[-1] if closers else ")"
        if token == "\\\n":
            parts.append(before)
            continue
        if token == "#" and word_starts and inside == ")":
            line_end = script.find("\n", at)
            token = ""
            at = line_end if line_end >= 0 else len(script)
        elif token.startswith("<<") and token != "<<<" and inside == ")":
            unread.append(HereDocument(found[2].removesuffix("\r"), indented=bool(found[1])))
            name = f"{_DOCUMENT}{len(documents)}"
            token, documents[name] = f"<{name} ", unread[-1]
        elif token == "\n":
            while unread:
                at = unread.pop(0).read(script, at)
        else:
            _nest(token, closers)
        if token in ("|", ";", "&", "(", "$(", "\n"):
            operators += 1
        if operators + len(documents) > 5 * MAX_COMMANDS:
            raise Unreadable(f"it has more than {MAX_COMMANDS} commands")
        parts += [before, _respelled(token, quoted=inside == '"')]
        word_starts = token in ("\n", "|", ";", "&", "(", "$(")
    return "".join([*parts, script[at:]])


def _next_token(script: str, at: int, closers: list[str]) -> re.Match[str] | None:
    if closers[-1:] == ['"']:
        return _IN_QUOTES.search(script, at)
    return _OUTSIDE.search(script, at)


def _nest(token: str, closers: list[str]) -> None:
    if closers and token == closers[-1][0]:
        closers.pop()
    elif token.endswith("((") or (token == "(" and closers[-1:] == [_ARITHMETIC]):
        closers += [_ARITHMETIC] * token.count("(")
    elif token in _CLOSERS:
        closers.append(_CLOSERS[token])


def _respelled(token: str, *, quoted: bool) -> str:
    if token.startswith("$'"):
        return re.sub(r"(?s)\\.", lambda escape: "\\x5c" if escape[0] == "\\\\" else escape[0], token)
    if token.startswith("\\") and not quoted and (token[1].isspace() or token[1].isalnum()):
        return f"'{token[1]}'"  # The grammar takes an escaped blank for a blank, and `\n\a` for one word.
    return "" if token.startswith("time") else token
