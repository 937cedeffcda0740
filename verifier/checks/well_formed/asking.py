"""Asks the project's own programs whether a file parses."""

import re
import time
from dataclasses import replace
from pathlib import PurePosixPath

from verifier.checks.context import Context
from verifier.checks.well_formed.languages import VERSION_FILES, FileKind, ParsingTool
from verifier.checks.well_formed.parsers import Complaint
from verifier.errors import CannotJudge, NotInstalled, NotPermitted
from verifier.execution.model import Execution, Program

MAX_SECONDS = 60
# These would load the project's code, or download a toolchain.
_VARIABLES = {"NODE_OPTIONS": "", "RUBYOPT": "", "BASH_ENV": "", "RUSTUP_AUTO_INSTALL": "0"}


class SecondOpinion:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._seconds_left: float = MAX_SECONDS
        self._unavailable: set[tuple[str, PurePosixPath]] = set()

    def settle(self, kind: FileKind, path: str, text: str, ours: Complaint, tree: str | None) -> Complaint | None:
        """Return None if any tool accepts the file, else a tool's complaint, or `ours` if none can say."""
        file, complaints = PurePosixPath(path), []
        for tool in kind.tools:
            wanted = self._wanted_version(tool, file)
            version = ".".join(map(str, wanted))
            argv = [word.replace("{file}", f"./{file.name}").replace("{version}", version) for word in tool.argv]
            execution = self._run(argv, file.parent, text, tree)
            if execution and execution.exit_status == 0:
                return None
            said = execution and re.search(tool.complaint, execution.output, re.MULTILINE)
            if said and not self._is_older(argv[0], file.parent, wanted):
                complaints.append(Complaint(int(said["line"]), said["message"].strip()))
        # The tool that got furthest has read the file in the right dialect.
        return max(complaints, key=lambda complaint: complaint.line, default=ours)

    def _wanted_version(self, tool: ParsingTool, file: PurePosixPath) -> tuple[int, ...]:
        if not tool.wanted_version:
            return ()
        paths = [str(file), *(str(folder / name) for folder in file.parents for name in VERSION_FILES)]
        contents = self._context.workspace.read_many(self._context.end["tree"], paths)
        for path in filter(contents.__contains__, paths):
            text = f"{path} {contents[path].decode(errors='replace')}"
            if found := re.search(tool.wanted_version, text, re.MULTILINE):
                return int(found[1]), int(found[2])
        return ()

    def _is_older(self, name: str, folder: PurePosixPath, wanted: tuple[int, ...]) -> bool:
        execution = self._run([name, "--version"], folder, "", None) if wanted else None
        found = re.search(r"(\d+)\.(\d+)", execution.output) if execution else None
        return found is not None and (int(found[1]), int(found[2])) < wanted

    def _run(self, argv: list[str], folder: PurePosixPath, text: str, tree: str | None) -> Execution | None:
        if self._seconds_left < 1 or (argv[0], folder) in self._unavailable:
            return None
        # As for a linter, no package manager may prepare an environment for it.
        program = Program(tuple(argv), MAX_SECONDS / 2, str(folder), _VARIABLES, text, look_up=True, lints=True)
        started = time.monotonic()
        try:
            return self._context.run(replace(program, is_optional=True), tree)
        except (NotInstalled, NotPermitted):
            self._unavailable.add((argv[0], folder))
        except CannotJudge:
            pass
        finally:
            self._seconds_left -= time.monotonic() - started
        return None
