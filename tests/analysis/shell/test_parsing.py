import pytest

from verifier.analysis.shell.model import MAX_LINE, UNKNOWN, Unreadable
from verifier.analysis.shell.parsing import parse


def words(line):
    return [[word.replace(UNKNOWN, "?") for word in command.words] for command in parse(line) if command.words]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", []),
        ("# a comment", []),
        ("""a 'b c' "d e"f g\\ h $'i\\tj' "" """, [["a", "b c", "d ef", "g h", "i\tj", ""]]),
        ("a café 'x\u2028y'", [["a", "café", "x\u2028y"]]),
        ("a \\\n  b c\\\nd", [["a", "b", "cd"]]),
        ("a\n\\b c", [["a"], ["b", "c"]]),
        ("a 2>/dev/null b >f c", [["a", "b", "c"]]),
        ("a x{1,2} '{3,4}' {}", [["a", "x1", "x2", "{3,4}", "{}"]]),
        ('a $b "x $c y" ${d:-e}', [["a", "?", "x ? y", "?"]]),
        ('v="1 2"; a $v "$v"', [["a", "1", "2", "1 2"]]),
        ("v=1; b || v=2; a $v", [["b"], ["a", "?"]]),
        ("v=1; b || v+=2; a $v", [["b"], ["a", "?"]]),
        ("v=1; env=2; a $v", [["a", "1"]]),
        ("for v in 1 2; do a $v; done", [["a", "1"], ["a", "2"]]),
        ("for v in *.py; do a $v; done", [["a", "*.py"]]),
        ('a "$(echo b)"', [["echo", "b"], ["a", "b"]]),
        ("$cmd x; $VENV/bin/python", [["?", "x"], ["?/bin/python"]]),
        ("a <<E -x\n$(b) `c`\nE", [["b"], ["c"], ["a", "-x"]]),
        ("a <<'E'\n$(b)\nE", [["a"]]),
        ("a | b | c\nd && e > f", [["a"], ["b"], ["c"], ["d"], ["e"]]),
        ("a <<E 2>&1 | b; c <<-F\nx\n E\nEE\nE\n\ty\n\tF\nd", [["a"], ["b"], ["c"], ["d"]]),
        ("a $((1 << 2)) '<<E' \"<<E\" # <<E\nb", [["a", "?", "<<E", "<<E"], ["b"]]),
        ("a \\ #b $# $'\\\\'; c # '", [["a", " #b", "?", "\\"], ["c"]]),
        ("time { a; }", [["a"]]),
        ("time (a; b)", [["a"], ["b"]]),
        ("a <<E\r\nx\r\nE\r\n", [["a"]]),
    ],
)
def test_words(line, expected):
    assert words(line) == expected


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("cd a && cd b; x", "a/b"),
        ("cd a; cd /b; x", "/b"),
        ("(cd a); x", "."),
        ("cd a | y; x", "."),
        ("y $(cd a); x", "."),
        ("bash -c 'cd a'; x", "."),
        ("env -C a x", "a"),
        ("{ cd a; }; x", "a"),
        ("if y; then cd a; fi; x", UNKNOWN),
        ("cd a || cd b; x", UNKNOWN),
        ("cd a || exit; x", "a"),
        ("cd $there; x", UNKNOWN),
    ],
)
def test_folder(line, folder):
    assert parse(line)[-1].folder == folder


def masked(line):
    return next(command.masked for command in parse(line) if command.program == "x")


@pytest.mark.parametrize(
    "line",
    [
        "x",
        "a; x > log 2>&1",
        "cd a && x && b",
        "a | x",
        "(cd a; x)",
        "timeout 5 env A=1 x",
        "bash -c 'a; x'",
        "set -o pipefail; x | a",
        "set -euo pipefail\nx | a\nb",
        "x || exit 1; a",
        "a || b && x",
        "cd a || exit; x",
    ],
)
def test_success_vouches_for_the_command(line):
    assert not masked(line)


@pytest.mark.parametrize(
    "line",
    [
        "x; a",
        "x | a",
        "a && x 2>&1 | b",
        "x || true",
        "true || x",
        "x &",
        "! x",
        "a $(x)",
        "if x; then a; fi",
        "f() { x; }",
        "exit 0; x",
        "a && exit; x",
        "set -e; x && a; b",
        "set -e; set +e; x; a",
        "(set -e; x; a) && b",
        "set -o pipefail; bash -c 'x | a'",
        "true || set -e; x; a",
        "(x || exit 1); a",
        "x || exit 0",
    ],
)
def test_success_says_nothing_of_the_command(line):
    assert masked(line)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a 'b", "not shell syntax"),
        ("if a; then", "not shell syntax"),
        ("a " + "b" * MAX_LINE, "longer than"),
        ("a " + "$(b " * 500 + ")" * 500, "nested more than"),
        ("sudo " * 100 + "a", "nested more than"),
        ("a <<E\nb", "no line ends the here-document"),
        ("a|" * 200_000, "more than 2000 commands"),
        ("a;" * 3000, "more than 2000 commands"),
        ("v0=xx; " + "".join(f"v{n + 1}=$v{n}$v{n}; " for n in range(40)), "grows past"),
    ],
    ids=range(9),
)
def test_refusals(line, cause):
    with pytest.raises(Unreadable, match=cause):
        parse(line)
