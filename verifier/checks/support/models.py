"""Holds what the checks that ask a model have in common."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from pydantic import Field

from verifier.checks.base import Check
from verifier.checks.context import Context
from verifier.execution.scratch import scratch_folder
from verifier.model.aliases import Json
from verifier.model.asking import NoReply, Question, Reply

MAX_TASK = 60_000
"""A model is shown this many characters of the task."""


@dataclass(frozen=True)
class ModelRequest:
    prompt: str
    schema: Json
    tree: str
    """The model may read a copy of this."""


class ModelCheck(Check):
    """Asks a model through the user's own host. It is asked about the work as a whole, in however many trees."""

    runs_programs: ClassVar[bool] = True
    needs_start: ClassVar[bool] = True

    when: Literal["always", "changed", "affected"] = "changed"
    """With `always`, a model is asked even about an agent that changed nothing."""
    model: str | None = Field(default=None, pattern=r"^[^-\s]\S*$")
    """The model, by the host's name for it. By default the host chooses."""
    max_cost: float = Field(default=1, gt=0)
    """The most US dollars to spend on one task."""
    timeout: float = Field(default=300, gt=0, le=3600)
    """Seconds for the model's answer, or for a run of its tests, after which the verdict stands without it."""

    @property
    def budget(self) -> float:
        return self.timeout

    def ask(self, context: Context, key: str, make_request: Callable[[], ModelRequest]) -> Reply:
        """Return the reply that is kept under `key`, and ask for it if there is none yet. Raises NoReply."""
        models = context.models
        if models is None:
            raise NoReply("no model can be asked about this work")

        def put() -> Reply:
            request = make_request()
            with scratch_folder("verifier-model-") as folder:
                context.workspace.export(request.tree, folder)
                question = Question(
                    prompt=request.prompt,
                    schema=request.schema,
                    folder=str(folder),
                    model=self.model,
                    max_cost=self.max_cost,
                    timeout=self.timeout,
                )
                reply = models.ask(question)
                # A model may name a file as its tools do, by the whole path of the copy.
                prefix = json.dumps(f"{folder.resolve()}/")[1:-1]
                return replace(reply, output=json.loads(json.dumps(reply.output).replace(prefix, "")))

        return models.once(key, put)


def fenced(text: str) -> str:
    """Return the text between fences that nothing in it can close."""
    fence = "`" * max([4, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.strip()}\n{fence}"
