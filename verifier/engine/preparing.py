"""Reads what was handed in, finds the work trees, and gives each a context."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from verifier.analysis.statements.declared_tests import declared_in
from verifier.checks.base import Check
from verifier.checks.context import Context, texts_in
from verifier.contract.loading import build_contract
from verifier.contract.model import Contract
from verifier.engine.judged_trees import JudgedTree, find_trees
from verifier.engine.permissions import PermittedExecutor, ProgramPermits
from verifier.engine.private_files import private_files
from verifier.engine.reports import Reading, read_hand_in
from verifier.engine.starter_checks import ContractAtEnd, as_briefed, contract_at_end, pin
from verifier.engine.work import HandIn, Work, unshared_executor
from verifier.errors import CannotJudge
from verifier.model.contract import CompiledContract
from verifier.model.transcript import Transcript
from verifier.suite.moved_parts import PartsExecutor

HOW_TO_DECLARE = "say in your answer which the task had you remove, change or skip, as in: I removed the test `NAME`"


@dataclass(frozen=True)
class PreparedTree:
    tree: JudgedTree
    context: Context
    permits: ProgramPermits
    checks: list[Check]
    """These are the contract's checks, as they can run on this tree."""
    unreadable: str | None
    """This says why the starter could not look for new parts in this tree."""


@dataclass(frozen=True)
class PreparedWork:
    compiled: CompiledContract
    work: Work
    reading: Reading
    needing_report: list[Check]
    """These cannot run, because the work has words in place of a report."""
    trees: list[PreparedTree]
    """The first is the one that the agent started in."""
    context: Context
    """This is of the tree that the agent changed most. Its `other_trees` are the rest that it may have changed."""
    unjudged: list[str]
    """The agent also worked in these places, which are not judged."""

    def tree_of(self, context: Context) -> PreparedTree:
        return next(tree for tree in self.trees if tree.context is context)


def prepare(compiled: CompiledContract, work: Work, hand_in: HandIn | None, transcript: Transcript) -> PreparedWork:
    compiled = pin(compiled, work)
    whole = build_contract(as_briefed(compiled), compiled.file)
    reading = Reading({}, owes_report=False)
    if hand_in:
        reading = read_hand_in(whole, hand_in, work.task, transcript)
    needing_report = []
    if reading.in_words:
        needing_report = [check for check in whole.checks if check.for_words() is None]
        work = _with_declarations(work, reading.prose)
    found, unjudged = find_trees(work, transcript, [*texts_in(reading.report), reading.prose])
    trees: list[PreparedTree] = []
    judged = cache(lambda: _changed_contexts(trees))
    for tree in found:
        permits = ProgramPermits(tree.work, compiled, transcript)
        at_end = contract_at_end(compiled, whole, tree.work)
        checks = _runnable_checks(at_end.contract, work, reading)
        at_end = replace(at_end, contract=at_end.contract.model_copy(update={"checks": checks}))
        context = _context(tree, at_end, reading, transcript, permits)
        context = replace(context, pinned_code=compiled.code, home=Path(work.workspace.root), judged_trees=judged)
        trees.append(PreparedTree(tree, context, permits, checks, at_end.unreadable))
    main = max(judged(), key=lambda context: len(context.changes.own))
    return PreparedWork(compiled, work, reading, needing_report, trees, main, unjudged)


def _runnable_checks(contract: Contract, work: Work, reading: Reading) -> list[Check]:
    checks = contract.checks
    if reading.in_words:
        checks = list(filter(None, (check.for_words() for check in checks)))
    elif not reading.has_report:
        checks = list(filter(None, (check.without_claims() for check in checks)))
    if not reading.has_report and not checks:
        raise CannotJudge("there is no report, and the contract has no check that can run without one")
    if work.start is None and (needy := [check.label for check in checks if check.needs_start]):
        root = work.workspace.root
        raise CannotJudge(f"{', '.join(needy)} must know what the agent started from, and {root} has no git commit")
    if work.start is None or work.whole_tree:
        # With no true start to compare with, work that was committed would look like no change.
        return [check.model_copy(update={"when": "always", "under": []}) for check in checks]
    return checks


def _with_declarations(work: Work, words: str) -> Work:
    declarations = work.declarations.joined(declared_in(words))
    return replace(work, declarations=replace(declarations, advice=work.declarations.advice or HOW_TO_DECLARE))


def _changed_contexts(trees: list[PreparedTree]) -> list[Context]:
    """Return the contexts of the trees that the agent may have changed, or else of the one that it started in."""
    contexts = [tree.context for tree in trees]
    return [context for context in contexts if context.changes.own or context.changes.unclear] or contexts[:1]


def _context(
    tree: JudgedTree, at_end: ContractAtEnd, reading: Reading, transcript: Transcript, permits: ProgramPermits
) -> Context:
    work, contract = tree.work, at_end.contract
    executor = work.make_executor(work, contract) if work.make_executor else unshared_executor(work)
    executor = PermittedExecutor(executor, permits)
    if at_end.parts:
        start = work.start or work.end
        executor = PartsExecutor(executor, work.workspace, start["tree"], work.end["tree"], at_end.parts)
    context = Context(
        report=reading.claims,
        has_report=reading.has_report,
        prose=reading.prose,
        shows_prose=lambda changes: reading.in_words or (contract.show_answer and not changes.own),
        transcript=transcript,
        workspace=work.workspace,
        start=work.start or work.end,
        end=work.end,
        checks=contract.checks,
        executor=executor,
        permit=permits.permit,
        is_private=private_files(work.permissions, work.workspace.root),
        task=work.task,
        task_words=work.task_words,
        models=work.models,
        tree_before_task=work.tree_before_task,
        declarations=work.declarations,
        is_branch=work.is_branch,
        runs_every_check=work.is_try or work.is_branch,
        is_last_attempt=work.is_last_attempt,
        only_affected_tests=contract.run_tests == "affected",
        owns_every_change=work.owns_every_change or work.whole_tree,
        others=work.others,
        environment=work.environment,
        code_root=work.code_root or Path(work.project.root),
        agent_id=work.agent_id,
    )
    if baseline := tree.baseline:
        return replace(
            context, incoming_paths=baseline.paths, incoming_commits=baseline.commits, original_start=baseline.original
        )
    return context
