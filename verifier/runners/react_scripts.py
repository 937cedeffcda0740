"""Describes Create React App's way to start jest. The results are jest's."""

from verifier.runners.npm import NodeRunner


class ReactScripts(NodeRunner):
    name = "react-scripts"
    programs = ("react-scripts",)

    step = r"\breact-scripts test\b"
    options = ("--json", "--watchAll=false", "--bail=0")
    clashes = r" --(watch|bail)\S*"


RUNNER = ReactScripts()
