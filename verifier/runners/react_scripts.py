"""Describes Create React App's way to start jest. The results are jest's."""

from verifier.runners.jest import Jest
from verifier.runners.npm import NodeRunner


class ReactScripts(NodeRunner):
    name = "react-scripts"
    programs = ("react-scripts",)

    spelling = r"(^|/)react-scripts(\.js)?$"
    subcommand = "test"
    runs_no_tests = Jest.runs_no_tests
    step = r"\breact-scripts test\b"
    options = ("--json", "--watchAll=false", "--bail=0")
    plain_command = ("react-scripts", "test")
    clashes = Jest.clashes


RUNNER = ReactScripts()
