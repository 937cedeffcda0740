"""The shell grammar loads the private extension modules of two libraries. These tests notice if that stops working."""

import subprocess
import sys

from tests.support.scene import put

PARSE = """
import sys
from verifier.analysis.shell.grammar import syntax_tree

def parse():
    assert syntax_tree("git push", float("inf")).children[0].type == "command"
"""
IMPORT = """
import tree_sitter, tree_sitter_bash

root = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language())).parse(b"ls").root_node
assert isinstance(root, tree_sitter.Node) and root.children[0].type == "command"
"""


def run(program, *arguments):
    done = subprocess.run([sys.executable, "-c", PARSE + program, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_parsing_does_not_import_the_packages():
    loaded = run("parse(); print(*sys.modules)").split()
    assert not {"tree_sitter", "tree_sitter_bash"} & set(loaded)


def test_the_packages_still_import_afterwards():
    assert run(f"parse()\n{IMPORT}\nparse(); print(root.text)") == "b'ls'\n"


def test_packages_that_are_imported_already_are_used():
    assert run(f"{IMPORT}\nprint(type(syntax_tree('ls', float('inf'))) is tree_sitter.Node)") == "True\n"


def test_a_package_with_another_layout_is_imported_whole(tmp_path):
    put(tmp_path, {"tree_sitter_bash/__init__.py": "def language(): print('whole'); raise SystemExit"})
    assert run("sys.path.insert(0, sys.argv[1]); parse()", tmp_path) == "whole\n"
