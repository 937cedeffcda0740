"""Turns a contract and an agent's work into a verdict. It knows no queue and no host."""

from verifier.engine.checking import Progress, run_checks
from verifier.engine.preparing import prepare
from verifier.engine.summary import sum_up
from verifier.engine.work import HandIn, Work
from verifier.model.contract import CompiledContract
from verifier.model.transcript import Transcript
from verifier.model.verdict import StoredVerdict


def judge(
    compiled: CompiledContract,
    work: Work,
    hand_in: HandIn | None = None,
    transcript: Transcript | None = None,
    progress: Progress | None = None,
) -> StoredVerdict:
    """Judge the work. With no `hand_in`, no report is owed, and checks run without their claims.

    Raises VerifierError.
    """
    prepared = prepare(compiled, work, hand_in, transcript or Transcript(""))
    results = run_checks(prepared, progress)
    return sum_up(prepared, results)
