"""Describes `node --test`."""

import os
import re
from collections.abc import Sequence

from verifier.runners.base import Arguments
from verifier.runners.model import CaseResult
from verifier.runners.npm import PACKAGE_FILE, SCRIPT, NodeRunner
from verifier.runners.ordering import with_only
from verifier.runners.results.sources import OwnReporter, ResultSource
from verifier.runners.spelling import program_position, without

_REPORTER = "{node-reporter}"
_FLAGS = r"--(experimental-(?!loader|test-isolation).*|enable-.*|expose.*|trace-.*|test-(only|force-exit))"


class NodeTest(NodeRunner):
    name = "node --test"
    shared_settings = PACKAGE_FILE
    exclusions = "--test-skip-pattern"
    inclusions = r"--test-name-pattern|--test (?=[\w./])"
    # A project may run only what it has compiled from these.
    examples_left_to_it = r"\.[cm]?tsx?$"
    found_no_tests = r"(?<!\d)0 tests reported"

    spelling = "^--test$"
    step = r"^(?!.*NODE_OPTIONS).*\b(node|tsx)\b.* --test(?= |$)"
    clashes = r" (--watch|--test-update-snapshots|--test-(reporter\S*?|shard)[= ]\S+)(?= |$)"
    # node takes no option after the first file, so for a script the reporter is named in the environment.
    launcher = ("sh", "-c", f'export NODE_OPTIONS="$NODE_OPTIONS --test-reporter={_REPORTER}"; exec "$@"', "node")
    shims = ("node",)

    def arguments_in(self, words: Arguments) -> Arguments | None:
        # After the name of a script, `--test` is that script's option.
        own = words[: program_position(words)]
        starts = [at for at, word in enumerate(own) if os.path.basename(word) in ("node", "tsx")]
        if not starts or "--test" not in own[starts[0] :]:
            return None
        return self._if_they_run_tests(words[words.index("--test") + 1 :])

    def naming_tests(self, words: Arguments) -> list[str] | None:
        if self.arguments_in(words) is None:
            return None
        kept = without(words, self.clashes)
        kept.insert(kept.index("--test") + 1, f"--test-reporter={_REPORTER}")
        return kept

    def results(self, argv: Arguments) -> ResultSource | None:
        return OwnReporter.if_named(argv, _REPORTER, "node.mjs")

    def may_hold_tests(self, file: str) -> bool:
        return bool(re.search(SCRIPT, file))

    def select_files(self, argv: Arguments, files: list[str]) -> Arguments | None:
        return with_only(argv, files) if self.results(argv) else None

    def select_example(self, argv: Arguments, file: str, names: Sequence[str]) -> Arguments | None:
        # node may read a path as a glob.
        if re.search(r"[][*?{}]", file):
            return None
        return [*self._without_paths(argv, _FLAGS), f"./{file}"]

    def select_cases(self, argv: Arguments, cases: Sequence[CaseResult]) -> Arguments | None:
        has_filter = any(re.match("--test-(name-pattern|skip-pattern|only)", word) for word in argv)
        in_files = super().select_cases(argv, cases)
        if not in_files or has_filter or "--test" not in argv or not all(case.title for case in cases):
            return in_files
        # A subtest runs only if the test around it does, and then all of that one's subtests run.
        titles = "|".join(sorted({re.sub(r"[^\w ]", ".", case.title) for case in cases}))
        at = argv.index("--test") + 1
        return [*in_files[:at], f"--test-name-pattern=^({titles})$", *in_files[at:]]


RUNNER = NodeTest()
