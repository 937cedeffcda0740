"""What a model answered to the real prompts of the examiner and the reviewer, and the requests that still wait."""

import json
import re
import shutil
from hashlib import sha256
from pathlib import Path
from typing import Any

import jsonschema
from pydantic import BaseModel

from benchmarks.data import read_rows
from verifier.checks.examiner.answer import SCHEMA as EXAMINER_SCHEMA
from verifier.checks.reviewer.review import SCHEMA as REVIEWER_SCHEMA
from verifier.testing import Blocks, Request, answer

ANSWERS = Path(__file__).with_name("answers.jsonl")
SCHEMAS = {"examiner": EXAMINER_SCHEMA, "mend": EXAMINER_SCHEMA, "reviewer": REVIEWER_SCHEMA}
_FENCED = re.compile(r"^(`{4,})$.*?^\1$", re.MULTILINE | re.DOTALL)
_FOLDER_SHOWN = re.compile(r"Primary working directory: (.+)")


class Answer(BaseModel):
    kind: str
    case: str
    """The task's id, or for the reviewer the patch's name."""
    prompt: str
    """A digest of what stood outside the prompt's fences."""
    answer: dict[str, Any]


Answers = dict[tuple[str, str], Answer]


def read_answers(path: Path) -> Answers:
    if not path.exists():
        return {}
    return {(row["kind"], row["case"]): Answer(**row) for row in read_rows(path)}


def record(requests: Path, path: Path) -> str:
    """Store each answer.json that fits its schema, in place of an earlier one. Exit with the faults of the others."""
    answers, faults, count = read_answers(path), [], 0
    for kind, schema in SCHEMAS.items():
        for file in sorted(requests.glob(f"{kind}/*/answer.json")):
            try:
                given = json.loads(file.read_bytes())
                jsonschema.validate(given, schema)
            except (ValueError, jsonschema.ValidationError) as error:
                faults.append(f"{file} is not stored: {str(error).splitlines()[0][:200]}")
                continue
            case, prompt = file.parent.name, file.with_name("prompt.md").read_bytes().decode()
            new = Answer(kind=kind, case=case, prompt=_digest(prompt), answer=given)
            if kind == "examiner" and answers.get((kind, case)) != new:
                answers.pop(("mend", case), None)
            answers[kind, case] = new
            count += 1
    path.write_text("".join(answers[key].model_dump_json() + "\n" for key in sorted(answers)), encoding="utf-8")
    waiting = sum(not file.with_name("answer.json").exists() for file in requests.glob("*/*/prompt.md"))
    summary = f"Answers stored: {count}. Requests with no answer.json: {waiting}."
    if faults:
        raise SystemExit("\n".join([*faults, summary]))
    return summary


class Replay:
    """Answers the requests of one run of `verifier check`, and notes those that have no answer or have changed."""

    def __init__(self, answers: Answers, requests: Path | None) -> None:
        self._answers, self._requests = answers, requests
        self.unanswered: list[str] = []
        self.changed: list[str] = []

    def reply(self, kind: str, case: str, request: Request) -> Blocks:
        sent = [message for message in request.messages if message["role"] == "user"]
        prompt = Request(request.script, None, sent).text
        if stored := self._answers.get((kind, case)):
            if stored.prompt != _digest(prompt):
                self.changed.append(kind)
            return answer(**stored.answer)
        self.unanswered.append(kind)
        if self._requests:
            _write_request(self._requests / kind / case, prompt, SCHEMAS[kind], request)
        return answer(**{name: [] for name in SCHEMAS[kind]["required"]})


def _write_request(folder: Path, prompt: str, schema: dict[str, Any], request: Request) -> None:
    try:
        folder.mkdir(parents=True)
    except FileExistsError:
        return  # A model may be answering it.
    [shown] = _FOLDER_SHOWN.findall(request.text)
    shutil.copytree(shown, folder / "project", symlinks=True)
    (folder / "schema.json").write_text(json.dumps(schema, indent=1), encoding="utf-8")
    (folder / "prompt.md").write_bytes(prompt.encode())


def _digest(prompt: str) -> str:
    return sha256(_FENCED.sub("", prompt).encode()).hexdigest()[:12]
