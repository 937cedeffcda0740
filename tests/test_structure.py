"""What import-linter cannot see."""

import ast
import pkgutil
import re
import sys
from collections import Counter
from dataclasses import FrozenInstanceError
from importlib import import_module
from pathlib import Path

import pytest

import verifier
import verifier.testing
from tests.support.scene import Scene
from verifier.checks.base import Check
from verifier.suite.suites import suite_command

PACKAGE = Path(verifier.__file__).parent
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8")
    for path in PACKAGE.rglob("*")
    if path.suffix in (".py", ".sh")
}
NODES = [node for name, text in SOURCES.items() if name.endswith(".py") for node in ast.walk(ast.parse(text))]
HOST_WORDS = re.compile(
    r"""["'](Bash|Monitor|Agent|Task\w*|Read|Write|Edit|Web\w+|Skill)["']|SubagentHandback|StructuredOutput"""
    r"|\.claude\b|CLAUDE|hook_event_name|hookSpecificOutput|tool_input|tool_response|\bfile_path|subagent_type"
    r"|general-purpose|(Pre|Post)ToolUse|Subagent(Start|Stop)|mcp__"
)
RUNNER_WORDS = re.compile(
    r"(?<![a-z])(pytest|conftest|unittest|jest|vitest|mocha|cargo|maven|mvn|pom\.xml|surefire|gradle|go test|go\.mod"
    r"|ctest|cmake|rspec|phpunit|playwright)",
    re.IGNORECASE,
)
# These read source code, settings, shell lines or English, in which a runner's name is just a word.
READERS = (
    "analysis/syntax/",
    "analysis/special_cases/",
    "analysis/gates/",
    "analysis/statements/",
    "analysis/attribution/programs.py",
    "contract/old_starters.py",
    # This holds the demo's project, which names its runner as a user's does.
    "testing/demo/story.py",
)


def test_only_hosts_and_testing_name_a_hosts_tools_keys_or_paths():
    outside = {name: text for name, text in SOURCES.items() if not name.startswith(("hosts/", "testing/"))}
    assert {name: found[0] for name, text in outside.items() if (found := HOST_WORDS.search(text))} == {}


def code_of(name):
    """The names, imports and strings of a module, without its comments and docstrings."""
    tree = ast.parse(SOURCES[name])
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)


def modules_matching(pattern, *outside):
    names = (name for name in SOURCES if name.endswith(".py") and not name.startswith(outside))
    return {name: found[0] for name in names if (found := re.search(pattern, code_of(name)))}


def test_only_runners_name_a_runner_or_its_files():
    assert modules_matching(RUNNER_WORDS, "runners/", *READERS) == {}


def test_only_runners_take_a_tests_id_apart():
    assert modules_matching(r"(partition|split)\(r?['\"][^'\":]*::(?!:)", "runners/", *READERS) == {}


def test_only_the_suite_runs_a_test_command():
    assert modules_matching(r"runs_tests=", "suite/") == {}
    # Any other program is run through `Context.run`, which refuses a test command.
    callers = modules_matching(r"executor\.run\(|\bexecute\(", "suite/", "execution/", "engine/permissions.py")
    assert sorted(callers) == ["checks/context.py", "checks/python.py", "diagnosis/permissions.py"]


def test_a_context_refuses_a_test_command_and_any_change(tmp_path):
    context = Scene(tmp_path).context()
    with pytest.raises(TypeError, match="only a Suite runs"):
        context.run(suite_command(["true"], 1))
    with pytest.raises(FrozenInstanceError):
        context.report = {}


def test_each_file_of_checks_is_a_check_or_the_framework():
    names = {module.name for module in pkgutil.iter_modules([str(PACKAGE / "checks")])}
    for name in sorted(names - {"base", "context", "registry", "scope", "support"}):
        members = vars(import_module(f"verifier.checks.{name}")).values()
        checks = (member for member in members if isinstance(member, type) and issubclass(member, Check))
        assert any(check.__module__.startswith(f"verifier.checks.{name}") for check in checks), name


def test_conditional_expressions_stay_few():
    lines = sum(text.count("\n") for name, text in SOURCES.items() if name.endswith(".py"))
    assert 1000 * sum(isinstance(node, ast.IfExp) for node in NODES) / lines <= 18


def test_no_private_module_of_python_is_imported():
    imported = {alias.name for node in NODES if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module for node in NODES if isinstance(node, ast.ImportFrom)}
    assert {name for name in imported & sys.stdlib_module_names if name.startswith("_")} == {"__future__"}


def test_no_two_classes_share_a_name():
    names = Counter(node.name for node in NODES if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_manual_lists_the_public_api():
    listed = (PACKAGE.parent / "docs/sdk.md").read_text(encoding="utf-8").partition("## The public API")[2]
    assert [name for name in (*verifier.__all__, *verifier.testing.__all__) if f"`{name}`" not in listed] == []


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, as Debian 12 has it, matches those wrongly. An atomic group does the same job."""
    assert [name for name, text in SOURCES.items() if re.search(r"(?<!\\)\)[*+?]\+", text)] == []
