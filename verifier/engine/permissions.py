"""Holds the programs of checks to what the host lets the agent run."""

import os
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from glob import escape
from pathlib import Path

from verifier import hosts
from verifier.analysis.attribution.writing_calls import WritingCall
from verifier.contract.old_starters import is_unedited
from verifier.engine.work import Work
from verifier.errors import NotPermitted
from verifier.execution.model import Confinement, Execution, Executor, Program
from verifier.model.contract import CompiledContract
from verifier.model.permissions import EVERY_COMMAND, Sandbox
from verifier.model.transcript import Transcript
from verifier.store.retention import undo_folder
from verifier.workspace.ignored import COPIES, MIRRORS

_LAUNCHING_WORDS = ("-m", "run", "exec", "npx", "bunx", "uvx", "env", "--")


def program_limit(contract: CompiledContract) -> str:
    """Return `run_programs` or its default. Whoever writes a command has allowed it, but nobody chose a starter's."""
    if chosen := contract.source.get("run_programs"):
        return str(chosen)
    is_starter = contract.extension or "starter" in contract.source or is_unedited(contract.source)
    return "if_permitted" if is_starter else "always"


class ProgramPermits:
    """Decides whether each program may run, and inside which sandbox."""

    def __init__(self, work: Work, contract: CompiledContract, transcript: Transcript) -> None:
        self._work, self._file = work, contract.file
        limit = program_limit(contract)
        self._denied: dict[str, str] = {}
        if limit == "if_permitted":
            self._denied |= work.permissions.denied
            if work.permissions.unapproved and not _has_run_a_program(transcript, work.workspace.root):
                self._denied.setdefault(EVERY_COMMAND, work.permissions.unapproved)
        agents_sandbox = Sandbox.from_json(work.permissions.sandbox) if work.permissions.sandbox else None
        self._hides_files = bool(agents_sandbox and agents_sandbox.hides_files)
        self.sandbox = None if limit == "unsandboxed" else agents_sandbox
        self.refusals: list[NotPermitted] = []

    def permit(self, program: Program) -> Program:
        """Return the program as it may run. Raises NotPermitted."""
        for step in (program, *program.before):
            if reason := self._refusal(step.argv):
                refusal = NotPermitted(f"{step.name} was not run: {reason}")
                if not program.is_optional:
                    self.refusals.append(refusal)
                raise refusal
        if self._hides_files:
            program = replace(program, may_keep_copy=False)
        if self.sandbox is None:
            return program
        work = self._work
        checkouts = dict.fromkeys(map(os.path.realpath, (work.workspace.root, work.project.root)))
        copies = (f"{work.workspace.store}/{COPIES}", f"{work.workspace.store}/{MIRRORS}", undo_folder(work.project))
        confinement = Confinement(self.sandbox, tuple(checkouts), f"{work.project.state}/sandbox-cache", copies)
        root = Path(work.workspace.root)
        # Tools keep their caches in the project, so where the sandbox forbids that, they get a copy.
        is_writable = any(root.is_relative_to(os.path.realpath(folder)) for folder in self.sandbox.writable)
        return replace(program, confinement=confinement, may_write=program.may_write or not is_writable)

    def _refusal(self, argv: Sequence[str]) -> str | None:
        """Return why a command may not run, and how to allow it."""
        allow = f'To run the checks all the same, the user can add "run_programs": "always" to {self._file}'
        if setting := self._denied.get(EVERY_COMMAND):
            return f"{setting} denies this agent the shell. {allow}"
        lines = _command_lines(argv)
        for pattern, setting in self._denied.items():
            glob = "*".join(map(escape, pattern.split("*")))
            if any(fnmatchcase(line, glob) for line in lines):
                return f"{setting} denies this agent that command. {allow}"
        if self.sandbox and self.sandbox.problem:
            title = hosts.named(self.sandbox.host).title
            return (
                f"checks must run in a sandbox equal to that of {title}. {self.sandbox.problem}."
                f' To run them outside it, the user can add "run_programs": "unsandboxed" to {self._file}'
            )
        return None


class PermittedExecutor:
    def __init__(self, executor: Executor, permits: ProgramPermits) -> None:
        self._executor, self._permits = executor, permits

    def run(self, program: Program, tree: str | None = None) -> Execution:
        return self._executor.run(self._permits.permit(program), tree)


def _has_run_a_program(transcript: Transcript, root: str) -> bool:
    """Tell whether the agent was let run a program. A host runs `ls` or `mkdir` with no approval."""
    ran = (call for call in transcript.calls if call.kind == "shell" and (call.succeeded or call.exit_status))
    return any(WritingCall(call, root).folders for call in ran)


def _command_lines(argv: Sequence[str]) -> list[str]:
    """Return the command and those that it launches, so that a rule for `pytest` covers `python -m pytest`."""
    lines = []
    is_launched = True
    for index, word in enumerate(argv):
        if is_launched:
            lines += [" ".join([name, *argv[index + 1 :]]) for name in (word, os.path.basename(word))]
        is_option_or_variable = word.startswith("-") or "=" in word
        is_launched = word in _LAUNCHING_WORDS or (is_launched and is_option_or_variable)
    return lines
