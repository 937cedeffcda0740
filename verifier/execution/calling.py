"""Calls the function of a `python` check in a process of its own. Its answer goes to a file, so it is free to print."""

import inspect
import json
import os
import pickle
import sys
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from verifier.model.transcript import Transcript

# This package may not be importable in the job's environment.
_START = f"""import sys
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from {__name__} import main
del sys.path[0]
main()"""
COMMAND = (sys.executable, "-P", "-u", "-c", _START)
"""The command takes the file of a pickled CallRequest, a file for the answer, and the workspace."""


@dataclass(frozen=True)
class CallRequest:
    location: str
    """This is a key of `code`, or the name of an installed module."""
    function: str
    code: dict[str, str]
    code_root: Path
    report: dict[str, Any]
    transcript: Transcript
    changes: list[str]


@dataclass(frozen=True)
class Unproven:
    message: str
    needs_test: bool


@dataclass(frozen=True)
class CheckContext:
    """The function of a `python` check is given this."""

    report: dict[str, Any]
    workspace: Path
    transcript: Transcript
    changes: list[str]
    """These are the paths that the agent added, changed or deleted."""

    def unproven(self, message: str, *, needs_test: bool = False) -> Unproven:
        """Return the answer of a function that found no problem, and no evidence that the work runs."""
        return Unproven(str(message), needs_test)


class _TrackedReport(dict[str, Any]):
    """Notes the fields that are read, so that the verdict can list the rest as unchecked."""

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self.read: set[str] = set()

    def __getitem__(self, key: str) -> Any:
        self.read.add(key)
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        self.read.add(key)
        return super().get(key, default)


class _PinnedLoader(Loader):
    """Imports modules from the text that they had when the agent started."""

    def __init__(self, request: CallRequest) -> None:
        self._request = request
        main = Path(request.location)
        self.name = ".".join(main.with_suffix("").parts).removeprefix("src.").removesuffix(".__init__")
        neighbours = {Path(file).stem: file for file in request.code if Path(file).parent == main.parent}
        self._files = neighbours | {self.name: request.location}

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._files:
            return None
        file = self._request.code_root / self._files[name]
        folders = [str(file.parent)] if file.stem == "__init__" else None
        return spec_from_file_location(name, file, loader=self, submodule_search_locations=folders)

    def exec_module(self, module: ModuleType) -> None:
        file = self._files[module.__name__]
        exec(compile(self._request.code[file], file, "exec"), vars(module))


def _load(request: CallRequest) -> ModuleType:
    if request.location not in request.code:
        return import_module(request.location)
    pinned = _PinnedLoader(request)
    sys.meta_path.insert(0, pinned)
    spec = pinned.find_spec(pinned.name, None)
    assert spec
    module = sys.modules[pinned.name] = module_from_spec(spec)
    pinned.exec_module(module)
    return module


def _answer(request: CallRequest, workspace: Path) -> dict[str, list[str]]:
    report = _TrackedReport(request.report)
    sys.path[:0] = [str(workspace), str(workspace / "src")]
    try:
        function = getattr(_load(request), request.function)
        result = function(CheckContext(report, workspace, request.transcript, request.changes))
        if inspect.iscoroutine(result):
            result = import_module("asyncio").run(result)
        if isinstance(result, Unproven):
            key = "needs_test" if result.needs_test else "unproven"
            return {key: [result.message], "read": [*report.read]}
        if isinstance(result, str):
            result = [result] if result else []
        if not isinstance(result, list | tuple | set | Iterator | None):
            return {"error": [f"returned a {type(result).__name__}, and must return None or a list of problems"]}
        return {"problems": [str(problem) for problem in result or ()], "read": [*report.read]}
    except BaseException as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
        where = ""
        if frames:
            where = f" at {frames[-1].filename}:{frames[-1].lineno}"
        return {"error": [f"raised {type(error).__name__}{where}: {error}"], "read": [*report.read]}


def main() -> None:
    request_file, reply, workspace = map(Path, sys.argv[1:])
    reply.write_text(json.dumps(_answer(pickle.loads(request_file.read_bytes()), workspace)))
    # A thread that the function left running would keep us alive.
    os._exit(0)
