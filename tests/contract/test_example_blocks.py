import pytest

from verifier.contract.tasks import find_task
from verifier.errors import ConfigError

SOURCE = "def test_a():\n    assert 'é' != '\t'\n"


def block(path="tests/test_a.py", source=SOURCE, fence="```", info="done-when-test"):
    return f"{fence}{info} {path}\n{source}{fence}\n"


@pytest.mark.parametrize(
    "prompt",
    [
        f"Do it.\n{block()}",
        f"\ufeff{block()}".replace("\n", "\r\n"),
        block(fence="~~~~"),
        block(info="python done-when-test"),
        block(path='"./tests//test_a.py"'),
        block(path="tests\\test_a.py"),
        "1. Do it.\n\n" + "".join(f"   {line}\n" for line in block().splitlines()),
        "Do it.\n\n" + "".join(f"      {line}\n" for line in block().splitlines()),
        f"<task>\n{block()}</task>",
    ],
)
def test_a_block_is_read_however_it_is_written(prompt):
    assert find_task(prompt, ".").examples == {"tests/test_a.py": SOURCE}


def test_an_absolute_path_inside_the_project_is_taken(tmp_path):
    assert list(find_task(block(tmp_path / "my tests/test_a.py"), str(tmp_path)).examples) == ["my tests/test_a.py"]


def test_both_kinds_of_block_go_together():
    source = 'PROMPT = """\n```done-when\n{"tests": ["other"]}\n```\n"""\n'
    task = find_task(block(source=source, fence="````") + block("b.py") + '```done-when\n{"tests": "a"}\n```', ".")
    assert (task.tests, task.examples) == (["a"], {"tests/test_a.py": source, "b.py": SOURCE})


@pytest.mark.parametrize("prompt", ["Document the ```done-when-test block.", f"Write this:\n````text\n{block()}````"])
def test_a_mention_is_no_block(prompt):
    assert find_task(prompt, ".") is None


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        (block("../test_a.py"), "outside the project"),
        (block("tests/../../test_a.py"), "outside the project"),
        (block("/elsewhere/test_a.py"), "outside the project"),
        (block("~/test_a.py"), "outside the project"),
        (block(".GIT/hooks/test_a.py"), "outside the project"),
        (block("tests/"), "is a folder"),
        (block("a\x1b.py"), "not the path of a file"),
        (block(""), "names no file"),
        (block(source="\n"), "tests/test_a.py is empty"),
        (block().removesuffix("```\n"), "not closed"),
        (block() + block("./tests/test_a.py"), "two done-when-test blocks"),
        (f"Do it. {block()}", "middle of a line"),
        (f'```done-when\n{{"tests": "a"}}```\n{block()}', "the block before"),
        (block(source="#" * 64_000 + "\n"), "64,000 characters"),
        ("".join(block(f"test_{number}.py") for number in range(21)), "20 files"),
        ('```done-when\n{"examples": {"../a.py": "x"}}\n```', 'no key "examples"'),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_block_is_refused_with_its_cause(tmp_path, prompt, cause):
    with pytest.raises(ConfigError, match=cause):
        find_task(prompt, str(tmp_path))
