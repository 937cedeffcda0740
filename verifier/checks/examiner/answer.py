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
        """Return the files by path. Raise ValueError for one that could take the place of the project's own code."""
        sources = {example_path(file.path): file.source.encode(errors="replace").decode() for file in self.files}
        for path in sources:
            if not is_test_path(path) or SETTINGS.search(path) or (path in existing and not named_as_test(path)):
                raise ValueError(f"{path} is not the path of a new test file")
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
