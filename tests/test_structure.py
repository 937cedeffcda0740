"""What import-linter cannot see."""

import ast
import re
import sys
from collections import Counter
from pathlib import Path

import verifier
import verifier.testing

PACKAGE = Path(verifier.__file__).parent
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8")
    for path in PACKAGE.rglob("*")
    if path.suffix in (".py", ".sh")
}
NODES = [node for name, text in SOURCES.items() if name.endswith(".py") for node in ast.walk(ast.parse(text))]
HOST_WORDS = re.compile(
    r"""["'](Bash|Monitor|Agent|Task\w*|Read|Write|Edit|Web\w+|Skill)["']|SubagentHandback|StructuredOutput"""
    r"|\.claude\b|CLAUDE|hook_event_name|hookSpecificOutput|tool_input|tool_response|file_path|subagent_type"
    r"|general-purpose|(Pre|Post)ToolUse|Subagent(Start|Stop)|mcp__"
)


def test_only_hosts_and_testing_name_a_hosts_tools_keys_or_paths():
    outside = {name: text for name, text in SOURCES.items() if not name.startswith(("hosts/", "testing/"))}
    assert {name: found[0] for name, text in outside.items() if (found := HOST_WORDS.search(text))} == {}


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
