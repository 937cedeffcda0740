"""Tells whether words that a model says it quotes are really in a text."""

import re
import unicodedata

MIN_WORDS = 2

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"\d+(?:\.\d+)+|[^\W{_UNSPACED}]+|\S")
_DECORATION = re.compile(r"\b_+|(?<!_)_+\b|[*`'\"\u00ab\u00bb\u2018-\u201f\u2039\u203a\u300c-\u300f\ufeff]")


def is_quoted(quote: str, text: str) -> bool:
    """Compare without regard to case, white space, emphasis, quotation marks and a closing full stop.

    A word or a number must be quoted whole, and a single word is no quote.
    """
    tokens = _tokens(quote)
    while tokens and tokens[-1] in ".\u3002":
        tokens.pop()
    if sum(token[0].isalnum() for token in tokens) < MIN_WORDS:
        return False
    return f" {' '.join(tokens)} " in f" {' '.join(_tokens(text))} "


def _tokens(text: str) -> list[str]:
    plain = _DECORATION.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    return _TOKEN.findall(plain)
