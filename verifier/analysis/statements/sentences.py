"""Splits Markdown into sentences, without code and quotations."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

from verifier.analysis.statements.output import in_words, shows_failure

MAX_SENTENCE = 1000
"""Longer sentences are not read, which keeps the time linear."""

# Blocks only: the inline and reference rules are slow on some input.
_MARKDOWN = MarkdownIt("commonmark").enable("table").disable(["inline", "reference", "html_block"])
_CODE = re.compile(r"`[^`\n]{1,200}`")
_QUOTED = re.compile(r"\"[^\"]{0,400}\"|“[^“”]{0,400}”|(?<!\w)'[^'\n]{1,200}'(?!\w)|~~[^~]{1,400}~~")
_DECORATION = re.compile(r"[☑🎉\ufe0f]|\*+|(?<!\S)_+(?=[A-Z])|(?<=\.)_+(?!\S)")
_TICK = re.compile("[✅✓✔🟢]")
_INTRODUCES = re.compile(r"[^.!]$|\b(?:following|follows|here|below|these|steps|plan|list|next)\b", re.IGNORECASE)
_TELLS_OF_A_RUN = re.compile(r"\b(?:r[au]ns?|output|logs?|prints?|show\w*|before|earlier|tests?)\b", re.IGNORECASE)
_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|\n(?=[A-Z`]|[^\w\x00-\x7f]|\w+: )")
_BEFORE_AND_AFTER = re.compile(r" (?:before|was)\b.{0,30} (?:after|now)\b.{0,30}$", re.IGNORECASE)
"""In a table with such columns, the last one is the present."""
_HIDDEN = " ,;:()?!\"'*"
_HIDE = str.maketrans({mark: chr(0xE010 + index) for index, mark in enumerate(_HIDDEN)})
_SHOW = {ord(hidden): chr(mark) for mark, hidden in _HIDE.items()}


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    """Each code span is one word in this text. `restored` gives it as written."""
    lead_in: str
    """This holds the sentence's heading, and the line that introduces its list."""
    is_ticked: bool = False
    is_output: bool = False
    """This is True if the sentence puts pasted output into words."""


def restored(text: str) -> str:
    return text.translate(_SHOW)


def sentences_of(markdown: str) -> Iterator[Sentence]:
    heading = label = ""
    introductions: list[str] = []
    previous, quotes = "", 0
    row: list[str] = []
    is_comparison = False
    tokens = _MARKDOWN.parse(markdown.removeprefix("\ufeff"))
    blocks = [index for index, token in enumerate(tokens) if token.type == "fence"]
    last_failure = max((index for index in blocks if shows_failure(tokens[index].content)), default=0)
    for index, token in enumerate(tokens):
        text = ""
        if token.type.startswith("blockquote_"):
            quotes += token.nesting
        elif token.type.endswith("_list_open") or token.type == "table_open":
            introductions.append(previous if _INTRODUCES.search(previous) else "")
        elif token.type.endswith("_list_close") or token.type == "table_close":
            introductions.pop()
            previous = introductions[-1] if introductions else ""
        elif token.type == "fence" and not quotes and index >= last_failure:
            is_introduced = _INTRODUCES.search(previous) or _TELLS_OF_A_RUN.search(previous)
            introduction = previous if is_introduced else ""
            for words in in_words(token.content):
                yield Sentence(_plain(words), f"{heading} {introduction}", is_output=True)
        elif token.type == "tr_close":
            if is_comparison:
                row = row[:1] + row[-1:]
            text, row = ": ".join(row), []
        elif token.type == "thead_close":
            is_comparison = bool(_BEFORE_AND_AFTER.search(introductions[-1]))
            introductions[-1] = _BEFORE_AND_AFTER.sub("", introductions[-1])
        elif token.type == "inline" and not quotes:
            opening = tokens[index - 1].type
            if opening == "th_open":
                introductions[-1] = f"{introductions[-1]} {token.content}"[-MAX_SENTENCE:]
            elif opening == "td_open":
                row.append(token.content)
            else:
                text = token.content
            if opening == "heading_open":
                heading, label = _plain(text[:MAX_SENTENCE]), ""
        if not text:
            continue
        marked = _END.split(_plain(text))
        parts = [" ".join(_TICK.sub("", part).split()) for part in marked]
        lead_in = " ".join([heading, label, *introductions[-2:]])
        for part, with_ticks in zip(parts, marked, strict=True):
            if 0 < len(part) <= MAX_SENTENCE:
                yield Sentence(part, lead_in, is_ticked=bool(_TICK.search(with_ticks)))
                if part.endswith(":"):
                    lead_in = f"{heading} {part}"
        previous = parts[-1][:MAX_SENTENCE]
        if not introductions:
            following = tokens[index + 2 : index + 3]
            is_label = previous.endswith(":") and following and following[0].type == "paragraph_open"
            label = previous if is_label else ""


def _plain(text: str) -> str:
    text = re.sub(r"""(?<=branch )["']([\w./-]+)["']""", r"`\1`", text.replace("\u2019", "'"))
    text = _CODE.sub(lambda span: span[0].translate(_HIDE), text)
    text = _QUOTED.sub(lambda quote: '"…".' if quote[0][-2] in ".!" else '"…"', text)
    text = re.sub(r"^\[[xX]\]", "✓", text)
    return _DECORATION.sub("", text).strip()
