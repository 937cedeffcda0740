"""Describes `node --test`."""

from verifier.runners.base import Arguments
from verifier.runners.npm import PACKAGE_FILE, NodeRunner
from verifier.runners.results.sources import OwnReporter, ResultSource

_REPORTER = "{node-reporter}"


class NodeTest(NodeRunner):
    name = "node --test"
    shared_settings = PACKAGE_FILE
    exclusions = "--test-skip-pattern"
    inclusions = r"--test-name-pattern|--test (?=[\w./])"

    step = r"^(?!.*NODE_OPTIONS).*\b(node|tsx)\b.* --test(?= |$)"
    clashes = r" (--watch|--test-reporter\S*?[= ]\S+)(?= |$)"
    # node takes no option after the first file, so the reporter is named in the environment.
    launcher = ("env", f"NODE_OPTIONS=--test-reporter={_REPORTER}")

    def results(self, argv: Arguments) -> ResultSource | None:
        return OwnReporter.if_named(argv, _REPORTER, "node.mjs")

    def select_files(self, argv: Arguments, files: list[str]) -> None:
        """Return no command, since a script may already name files, to which these would be added."""


RUNNER = NodeTest()
