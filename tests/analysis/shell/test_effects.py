import pytest

from verifier.analysis.shell.effects import is_read_only


@pytest.mark.parametrize(
    "line",
    [
        "ls -la && cat a | grep -n 'rm -rf' | head -5",
        "cd src; git -C . log --oneline 2>/dev/null; git status; git branch -a",
        "find . -name '*.py' | xargs grep -l x",
        "find . -exec grep x {} +",
        "sed -n '1,20p' a; sed 's/new/we/g' a; sort -u a | uniq -c; awk '{print $1}' a",
        "[ -f a ] && echo $(wc -l < a) >&2",
        "bash -c 'pwd'",
    ],
)
def test_reads(line):
    assert is_read_only(line)


@pytest.mark.parametrize(
    "line",
    [
        "echo > a",
        "{ ls; } >> a",
        "cat $(rm a)",
        "pytest",
        "./ls",
        "$cmd",
        "bash script.sh",
        "cat a | sh",
        "find . -delete",
        "find . -exec rm {} +",
        "sed -i s/a/b/ a",
        "sed 's/a/b/w out' a",
        "sed -n '/a/w 1' a",
        "sort -uo a a",
        "uniq a b",
        "tree -ao a",
        "awk '{print > \"b\"}' a",
        "git checkout .",
        "git branch new",
        "git diff --output=a",
        "git -c core.pager=x log",
        "PATH=. ls",
        "ls 'unclosed",
    ],
)
def test_may_write(line):
    assert not is_read_only(line)
