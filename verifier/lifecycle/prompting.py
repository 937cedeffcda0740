"""Handles a prompt, which may begin a turn of the main agent, and may bring the results of other agents."""

from __future__ import annotations

from verifier.errors import VerifierError
from verifier.lifecycle.turns import begin_turn
from verifier.model.event import Answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook


def prompt(hook: Hook) -> Answer:
    answer = Answer()
    if hook.event.results:
        from verifier.lifecycle.delivery import deliver

        answer = deliver(hook)
    elif hook.host.polls_results:
        from verifier.lifecycle.polling import due_verdicts

        answer.context = due_verdicts(hook)
    if hook.event.agent_id:
        return answer
    try:
        answer.notice = begin_turn(hook)
    except (VerifierError, OSError) as error:  # This must not cost the parent a verdict.
        answer.notice = f"verifier cannot judge this turn: {error}"
    return answer
