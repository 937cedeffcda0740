"""Holds the `python` check."""

import ast
import json
import pickle
import tokenize
from collections.abc import Iterator
from importlib.util import find_spec
from os.path import normpath, relpath
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import field_validator

from verifier.checks.base import Finding, TimedCheck, listed
from verifier.checks.context import Context
from verifier.checks.support.own_work import without_others
from verifier.errors import CannotJudge, ConfigError
from verifier.execution import calling
from verifier.execution.local import LocalExecutor
from verifier.execution.model import Program, describe_exit
from verifier.execution.scratch import scratch_folder
from verifier.model.changes import paths_of
from verifier.redaction.values import SecretValues
from verifier.suite import budget


class Python(TimedCheck):
    """A function of the project's examines your report and your work, and must find no problem."""

    most_runs: ClassVar[int] = budget.COMMAND

    type: Literal["python"]
    call: str
    """`file.py:function` or `module:function`. It gets a context, and returns None or a list of problems."""

    @field_validator("call")
    @classmethod
    def _names_a_function(cls, call: str) -> str:
        location, _, function = call.rpartition(":")
        if not function.isidentifier() or not (
            location.endswith(".py") or all(map(str.isidentifier, location.split(".")))
        ):
            raise ValueError(f"{call!r} must be like file.py:function or module:function")
        return call

    def sources(self, code_root: Path) -> dict[str, str]:
        """Return the code to pin, by its path from `code_root`. An installed module has none."""
        location = self.call.rpartition(":")[0]
        file = next((file for file in self._files(code_root) if (code_root / file).is_file()), None)
        if file is None:
            if location.endswith(".py") or not find_spec(location.partition(".")[0]):
                raise ConfigError(f"there is no {location} in {code_root}")
            return {}
        found: dict[str, str] = {}
        pending = [file]
        while pending:
            if (file := pending.pop()) not in found:
                found[file], syntax = _read(code_root, file)
                pending += _helpers(code_root, Path(file).parent, syntax)
        return found

    def needs_transcript(self, context: Context) -> bool:
        sources = context.pinned_code or self.sources(context.code_root)
        is_installed = not sources.keys() & self._files(context.code_root)
        return is_installed or any("transcript" in source for source in sources.values())

    def evaluate(self, context: Context) -> Finding:
        location, _, function = self.call.rpartition(":")
        files = self._files(context.code_root)
        code = context.pinned_code
        if not code.keys() & files:
            code = self.sources(context.code_root)
        request = calling.CallRequest(
            location=next((file for file in files if file in code), location),
            function=function,
            code=dict(code),
            code_root=context.code_root,
            report=context.report,
            transcript=context.transcript,
            changes=paths_of(context.changes.own + context.changes.unclear),
        )

        def judge(tree: str | None) -> Finding:
            answer = self._call(context, request, tree)
            if answer.get("read") and not context.has_report:
                return Finding("skipped", f"{self.call} reads the report, and there is none")
            if "error" in answer:
                raise CannotJudge(f"{self.call} {answer['error'][0]}")
            context.log_fields(*(key for key in answer["read"] if key in context.report))
            if lacking := answer.get("unproven") or answer.get("needs_test"):
                return Finding("unproven", lacking[0], needs_test="needs_test" in answer)
            if answer["problems"]:
                return Finding("failed", listed(answer["problems"]))
            return Finding("passed", f"{self.call} found no problem")

        return without_others(context, judge(None), judge)

    def _files(self, code_root: Path) -> list[str]:
        location = self.call.rpartition(":")[0]
        if location.endswith(".py"):
            return [relpath(code_root / location, code_root)]
        stem = location.replace(".", "/")
        return [f"{stem}.py", f"{stem}/__init__.py", f"src/{stem}.py", f"src/{stem}/__init__.py"]

    def _call(self, context: Context, request: calling.CallRequest, tree: str | None) -> dict[str, list[str]]:
        # Always local and unshared: the call needs this interpreter, and its result cannot be reused.
        executor = LocalExecutor(
            context.workspace, context.start, context.end, context.environment, None, project=context.root
        )
        with scratch_folder("verifier-call-") as scratch:
            request_file, answer = Path(scratch, "request"), Path(scratch, "answer")
            request_file.write_bytes(pickle.dumps(request))
            argv = (*calling.COMMAND, str(request_file), str(answer), str(context.root))
            program = Program(argv, self.timeout, self.cwd, self.env, label=self.call)
            execution = executor.run(context.permit(program), tree)
            if execution.exit_status or not answer.exists():
                raise CannotJudge(f"it did not return: {describe_exit(program, execution)}")
            secrets = SecretValues({**context.environment, **self.env}, context.root)
            return {key: list(map(secrets.hide, texts)) for key, texts in json.loads(answer.read_bytes()).items()}


def _read(code_root: Path, file: str) -> tuple[str, ast.Module]:
    try:
        with tokenize.open(code_root / file) as opened:
            source = opened.read()
        return source, ast.parse(source, file)
    except (OSError, SyntaxError, ValueError) as error:
        raise ConfigError(f"cannot read {file}: {error}") from None


def _helpers(code_root: Path, folder: Path, syntax: ast.Module) -> Iterator[str]:
    """Yield the path of each sibling module that a module imports.

    Yield nothing at the project root or in a package, since the agent may edit the modules there.
    """
    if folder in (Path(), Path("src")) or (code_root / folder / "__init__.py").exists():
        return
    for node in ast.walk(syntax):
        for name in _imported_by(node):
            if (code_root / folder / f"{name}.py").is_file():
                yield normpath(folder / f"{name}.py")


def _imported_by(node: ast.AST) -> list[str | None]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [node.module]
    return []
