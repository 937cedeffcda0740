"""Has a model write examples from the task and the starting snapshot, and judges the work by them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.checks.examiner.answer import SCHEMA, WrittenTest, read_answer
from verifier.checks.examiner.missing_names import made_up, missing_names
from verifier.checks.examiner.prompt import first_prompt, mending_prompt
from verifier.checks.examiner.weighing import weigh
from verifier.checks.support.models import ModelCheck, ModelRequest
from verifier.checks.task.examples import judge_examples
from verifier.errors import VerifierError
from verifier.execution.model import Program
from verifier.model.aliases import Json
from verifier.model.asking import NoReply, Usage
from verifier.suite.examples import START_SECONDS, ExampleFiles, ExampleResult
from verifier.suite.selection import gives_results

_NO_TEST = "the examiner gave no test that could be run, so the verdict stands on the other checks"


@dataclass(frozen=True)
class Examination:
    """Holds what the examiner wrote."""

    usage: Usage
    examples: ExampleFiles | None = None
    tests: list[WrittenTest] = field(default_factory=list)
    problem: str = ""
    """This says why there are no files, or why they do not run on the starting snapshot."""
    mendable: Json | None = None
    """This is the model's answer, if the problem is one that it could mend."""


class Examiner(ModelCheck):
    """Tests that a model writes from your task, without seeing your work, must pass. You may dispute one."""

    type: Literal["examiner"]

    @property
    def budget(self) -> float:
        return 2 * self.timeout

    def example_files(self, context: Context) -> ExampleFiles | None:
        if not (context.task_words.strip() and _suites(context)):
            return None
        return self._examination(context).examples

    def evaluate(self, context: Context) -> Finding:
        if not _suites(context):
            return Finding("skipped", "the contract has no suite that gives a result for each test")
        if not context.task_words.strip():
            if context.is_branch:
                return Finding("skipped", "no task was given; name a file that holds it with --task")
            return Finding("warned", "the examiner wrote no tests, because the task's words could not be read")
        examination = self._examination(context)
        return replace(_judge(context, examination), usage=examination.usage)

    def _examination(self, context: Context) -> Examination:
        """Return the same tests however often it is called, since each reply is kept."""
        prompt = partial(first_prompt, context, _suites(context))
        first = self._write(context, "examiner", prompt)
        left = self.max_cost - (first.usage.cost or 0)
        if first.mendable is None or left <= 0:
            return first
        again = self.model_copy(update={"max_cost": left})
        second = again._write(context, "mend", lambda: mending_prompt(prompt(), first.mendable, first.problem))
        usage = first.usage + second.usage
        return replace(second if second.examples else first, usage=usage)

    def _write(self, context: Context, purpose: str, prompt: Callable[[], str]) -> Examination:
        start, key = context.start["tree"], f"{purpose}\n{self.label}\n{context.task_words}"
        usage = Usage()
        try:
            reply = self.ask(context, key, lambda: ModelRequest(prompt(), SCHEMA, start))
            usage = reply.usage
            answer = read_answer(reply.output)
            try:
                files = answer.sources(set(context.workspace.paths(start)))
            except ValueError as error:
                return Examination(usage, problem=str(error), mendable=reply.output)
            if not files:
                return Examination(usage)
            # A test that hangs must not hold the verdict for as long as the whole suite may.
            examples = ExampleFiles(context.suites, context.trees, files, min(self.timeout, START_SECONDS))
            results = examples.on_start().results
        except NoReply as error:
            return Examination(usage + error.usage, problem=str(error))
        except (VerifierError, OSError) as error:
            return Examination(usage, problem=str(error))
        broken = [result for result in results if _is_broken(result, files[result.file], context.task_words)]
        if not broken:
            return Examination(usage, examples, answer.tests)
        problem = listed(f"{result.file}: {result.message}" for result in broken)
        return Examination(usage, examples, answer.tests, problem, reply.output)


def _suites(context: Context) -> list[Program]:
    return list(filter(gives_results, context.suites.programs))


def _is_broken(result: ExampleResult, source: str, task: str) -> bool:
    """Tell whether a whole file did not run, for a reason other than the missing feature."""
    if result.case or result.status == "failed":
        return False
    missing = missing_names(result.message, source)
    return not missing or bool(made_up(missing, task))


def _judge(context: Context, examination: Examination) -> Finding:
    examples, problem = examination.examples, examination.problem
    if examples is None:
        if not problem:
            return Finding("skipped", "the examiner found nothing in the task that a test could check")
        return Finding("warned", f"{_NO_TEST}: {problem}")
    try:
        return judge_examples(context, examples, partial(weigh, context, examples.files, examination.tests))
    except (VerifierError, OSError) as error:
        return Finding("warned", f"{_NO_TEST}: {error}", test_files=examples.files)
