"""Decides which of the examiner's tests may reject work, and which only warn."""

from collections.abc import Mapping
from dataclasses import replace

from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.checks.examiner.answer import WrittenTest
from verifier.checks.examiner.missing_names import made_up, missing_names
from verifier.checks.support.models import fenced
from verifier.checks.support.quotes import is_quoted
from verifier.checks.task.examples import JudgedExample, conclusion, describe_passing, is_named
from verifier.model.verdict import StoredExample
from verifier.redaction.patterns import HIDDEN
from verifier.runners.names import names_test_itself

MAX_SOURCE_SHOWN = 2000


def weigh(context: Context, files: Mapping[str, str], tests: list[WrittenTest], judged: list[JudgedExample]) -> Finding:
    binding, doubtful, stored = {}, [], []
    for example in judged:
        source = files[example.result.file]
        written = _written_as(example, source, tests)
        doubt = _doubt(example, source, written, context.task_words)
        stored.append(_stored(example, written))
        if not doubt and written:
            binding[example] = written
        elif not example.passes:
            doubtful.append(f"a model's test only warns, because {doubt}: {example}{_disputed(example)}")
    found = conclusion(context, list(binding))
    if found.status == "failed":
        failing = {example: written for example, written in binding.items() if not example.passes}
        found = replace(found, message=f"{found.message}\n{_show(failing, files)}")
    elif found.status == "passed" and doubtful:
        found = Finding("warned", listed(doubtful))
    elif found.status == "passed":
        found = Finding("passed", describe_passing(judged))
    return replace(found, examples=stored)


def _written_as(example: JudgedExample, source: str, tests: list[WrittenTest]) -> WrittenTest | None:
    """Return what the examiner says of a test. A file that did not run stands for the firmest of its tests."""
    case = example.result.case
    named = [test for test in tests if is_named(example.result, source, test.name)]
    if case is None:
        return min(named, key=lambda test: test.kind != "stated", default=None)
    # A name may also be that of the file, or of a group that holds other tests.
    own = [test for test in named if names_test_itself(test.name, case)]
    return max(own, key=lambda test: (len(test.name), test.kind != "stated"), default=None)


def _doubt(example: JudgedExample, source: str, written: WrittenTest | None, task: str) -> str:
    """Return why a test may not reject the work, or nothing if it may."""
    result = example.result
    if example.cannot_run:
        return "it did not run"
    if written is None or written.kind != "stated":
        return "the task does not state it"
    if not is_quoted(written.quote, task):
        return "the words that it quotes are not in the task"
    if HIDDEN in written.quote or (HIDDEN in task and HIDDEN in source):
        return "a secret in the task was hidden from the model"
    if example.at_start not in ("failed", "not_loaded"):
        return "it did not fail before the work"
    missing = missing_names(result.message, source)
    if invented := made_up(missing, task):
        return f"it needs {listed(sorted(invented), ', ')}, which neither the work nor the task has"
    if result.status == "not_loaded" and not missing:
        return "the fault may be its own"
    return ""


def _disputed(example: JudgedExample) -> str:
    return f'; the agent disputes it: "{example.dispute}"' if example.dispute else ""


def _stored(example: JudgedExample, written: WrittenTest | None) -> StoredExample:
    stored = example.stored()
    if written:
        stored["quote"], stored["kind"] = written.quote, written.kind
    return stored


def _show(failing: Mapping[JudgedExample, WrittenTest], files: Mapping[str, str]) -> str:
    """Show the agent the words that it has missed, and the tests, from the first that fails if they are long."""
    quotes = listed(dict.fromkeys(f'"{written.quote}"' for written in failing.values()))
    first = next(iter(failing)).result
    source = files[first.file]
    if len(source) > MAX_SOURCE_SHOWN and first.case:
        before = source.partition(first.case.test.name)[0]
        source = source[before.rfind("\n\n") + 1 :] if before != source else source
    shown = fenced(source[:MAX_SOURCE_SHOWN])
    return f"A model wrote the tests from the task, which says {quotes}. In {first.file}:\n{shown}"
