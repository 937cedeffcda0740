import pytest

from verifier.checks.support.quotes import is_quoted

TEXT = "Add **div**.\r\n`div(7, 2)` is _3.5_, and\n  div(1, 0) raises \u201cno café\u201d. 除数为零时返回空。"


@pytest.mark.parametrize(
    "quote",
    [
        "div(7, 2) is 3.5",
        "DIV(7,2) is 3.5.",
        '"add div"',
        "and div(1, 0) raises 'no cafe\u0301'",
        "`div(1, 0)` *raises*",
        "为零时返回",
    ],
)
def test_a_quote_may_differ_in_form(quote):
    assert is_quoted(quote, TEXT)


@pytest.mark.parametrize(
    "quote", ["", " . ", "div", "**div**.", "(,)", "div(7, 2) is 3", "div(7, 2) is 35", "div(7, 2) is -3.5", "dd div"]
)
def test_other_words_or_too_few_are_no_quote(quote):
    assert not is_quoted(quote, TEXT)
