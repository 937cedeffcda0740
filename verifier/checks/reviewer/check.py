"""Asks a model what no test can say of the work."""

import traceback
from dataclasses import replace
from typing import Literal

from verifier.checks.base import Finding
from verifier.checks.context import Context
from verifier.checks.reviewer.diff import TOO_LONG
from verifier.checks.reviewer.prompt import review_prompt
from verifier.checks.reviewer.review import SCHEMA, Review
from verifier.checks.support.models import ModelCheck, ModelRequest
from verifier.errors import VerifierError
from verifier.model.asking import NoReply
from verifier.model.changes import paths_of


class Reviewer(ModelCheck):
    """A model compares your diff with the task and the project's rules."""

    type: Literal["reviewer"]

    def evaluate(self, context: Context) -> Finding:
        # Work that has passed the rest stays verified, whatever goes wrong here.
        try:
            return self._review(context)
        except NoReply as error:
            return replace(_no_review(str(error)), usage=error.usage)
        except (VerifierError, OSError) as error:
            return _no_review(str(error))
        except Exception as error:
            traceback.print_exc()
            return _no_review(f"it crashed: {error!r}")

    def _review(self, context: Context) -> Finding:
        changed = paths_of(context.changes.own)
        review = Review(context)
        if not review.diff.shown and TOO_LONG not in review.diff.left_out.values():
            return Finding("skipped", "the agent changed nothing that a model could review")
        key = f"reviewer\n{self.label}\n{context.trees.start_with(changed)}\n{context.task_words}"
        prompt = review_prompt(review.task, review.rules, review.diff)
        reply = self.ask(context, key, lambda: ModelRequest(prompt, SCHEMA, context.end["tree"]))
        return replace(review.finding(reply), usage=reply.usage)


def _no_review(cause: str) -> Finding:
    return Finding("warned", f"the reviewer gave no review, so the verdict stands on the other checks: {cause}")
