"""Describes `bun test`."""

from verifier.runners.detection.folders import Folder
from verifier.runners.npm import NodeRunner


class BunTest(NodeRunner):
    name = "bun test"
    programs = ("bun",)
    names_no_file = True

    spelling = "(^|/)bun$"
    subcommand = "test"
    hook = None
    shims = ("bun",)
    step = r"\bbun test\b"
    options = ("--reporter=junit", "--reporter-outfile={junit}")
    clashes = r" (--watch|--update-snapshots|-u|--bail(=\S+| \d+)?|--(reporter\S*?|shard)[= ]\S+)(?= |$)"

    def unscripted(self, folder: Folder) -> list[str] | None:
        return ["bun", "test"] if folder.has("bun.lock*") else None


RUNNER = BunTest()
