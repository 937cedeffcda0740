"""Reads the examiner's answer."""

from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from verifier.analysis.syntax.layout import is_test_path, named_as_test
from verifier.model.aliases import Json
from verifier.model.asking import NoReply
from verifier.model.task import MAX_ENTRIES, MAX_EXAMPLE_CHARACTERS, MAX_EXAMPLE_FILES, example_path
from verifier.runners.registry import SETTINGS


class WrittenFile(BaseModel):
    path: str
    source: str


class WrittenTest(BaseModel):
    name: str = Field(max_length=500)
    quote: str = Field(max_length=2000)
    kind: Literal["stated", "inferred"]


class ExaminerAnswer(BaseModel):
    files: list[WrittenFile] = Field(max_length=MAX_EXAMPLE_FILES)
    tests: list[WrittenTest] = Field(max_length=MAX_ENTRIES)

    def sources(self, existing: set[str]) -> dict[str, str]:
        """Return the test files by path, or raise ValueError. No other may take the place of the project's own."""
        written = {example_path(file.path): file.source.encode(errors="replace").decode() for file in self.files}
        sources = {}
        for path, source in written.items():
            if is_test_path(path) and not SETTINGS.search(path) and (path not in existing or named_as_test(path)):
                sources[path] = source
        if written and not sources:
            raise ValueError(f"{min(written)} is not the path of a new test file")
        if sum(map(len, sources.values())) > MAX_EXAMPLE_CHARACTERS:
            raise ValueError(f"the files have more than {MAX_EXAMPLE_CHARACTERS:,} characters")
        return sources


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


_TEXT = {"type": "string"}
_KIND = {"type": "string", "enum": ["stated", "inferred"]}
SCHEMA = _object(
    files={"type": "array", "items": _object(path=_TEXT, source=_TEXT)},
    tests={"type": "array", "items": _object(name=_TEXT, quote=_TEXT, kind=_KIND)},
)


def read_answer(output: Json) -> ExaminerAnswer:
    try:
        return ExaminerAnswer.model_validate(output)
    except ValidationError as error:
        first = error.errors()[0]
        raise NoReply(f"its answer has the wrong form at {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
