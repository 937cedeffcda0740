"""Reads the task of a prompt from its blocks, with errors that say how to mend it."""

import re

from pydantic import ValidationError

from verifier.analysis.globs import compile_glob
from verifier.analysis.shell.model import Unreadable
from verifier.analysis.shell.parsing import parse
from verifier.contract.example_blocks import split_examples
from verifier.contract.problems import explain
from verifier.errors import ConfigError
from verifier.model.aliases import Json
from verifier.model.task import Task
from verifier.store.user_files import as_object

MAX_BLOCK = 64_000
_BLOCK = "the done-when block"
_OPENING = re.compile(
    r"(?<![`~])(?:`{3,}+|~{3,}+)[ \t]*+(?:json[ \t]++)?done[-_]when(?:[ \t]++json)?[ \t]*+(?=[\r\n{])"
    # The name may stand on a line of its own above the fence.
    r"|^[#* ]{0,6}done-when[:* ]{0,4}\s{1,4}```(?:json)?(?=\s{0,8}\{)",
    re.IGNORECASE | re.MULTILINE,
)
# A fence inside a JSON string does not close the block.
_BODY = re.compile(r'(?>(?:[^"`~]++|"(?>(?:[^"\\\n]++|\\.)*)"?|[`~](?![`~]{2}))*)')


def find_task(prompt: str, root: str) -> Task | None:
    """Return the task in the prompt's blocks, if it has any. Raise ConfigError for a block that cannot be used."""
    examples, rest = split_examples(prompt, root)
    block = _done_when(rest)
    if block is None and not examples:
        return None
    fields = block or {}
    if "examples" in fields:
        raise ConfigError(f'{_BLOCK} has no key "examples"; put each test file in a done-when-test block of its own')
    if examples:
        fields["examples"] = examples
    try:
        task = Task.model_validate(fields)
    except ValidationError as error:
        raise ConfigError(f"{_BLOCK}: {'; '.join(explain(error, Task))}") from None
    _require_readable(task)
    return task


def _done_when(prompt: str) -> Json | None:
    openings = list(_OPENING.finditer(prompt))
    if not openings:
        return None
    if len(openings) > 1:
        raise ConfigError(f"the prompt has {len(openings)} done-when blocks; merge them into one")
    body = _BODY.match(prompt, openings[0].end())
    assert body
    if len(body[0]) > MAX_BLOCK:
        raise ConfigError(f"{_BLOCK} has more than {MAX_BLOCK:,} characters; name files in place of their tests")
    if body.end() == len(prompt):
        raise ConfigError(f"{_BLOCK} is not closed; end it with a line of ```")
    return as_object(body[0].strip().encode(errors="replace"), _BLOCK)


def _require_readable(task: Task) -> None:
    for glob in (*task.change, *(task.within or ())):
        compile_glob(glob)
    for line in task.commands:
        try:
            parse(line)
        except Unreadable as error:
            raise ConfigError(f"{_BLOCK}: {line!r} is not a shell line: {error}") from None
