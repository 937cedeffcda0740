"""Describes `bun test`."""

from verifier.runners.detection.folders import Folder
from verifier.runners.npm import NodeRunner


class BunTest(NodeRunner):
    name = "bun test"
    programs = ("bun",)

    step = r"\bbun test\b"
    options = ("--reporter=junit", "--reporter-outfile={junit}")
    clashes = r" --(watch|bail)\S*"

    def unscripted(self, folder: Folder) -> list[str] | None:
        return ["bun", "test"] if folder.has("bun.lock*") else None


RUNNER = BunTest()
