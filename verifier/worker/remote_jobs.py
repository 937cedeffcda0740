"""Builds a remote job from a local program, replacing local paths with portable ones."""

import hashlib
import json
import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from verifier.analysis.globs import path_matcher
from verifier.contract.model import Contract, Setup
from verifier.execution.model import Program
from verifier.execution.relocation import Relocation
from verifier.execution.remote.job import WORKSPACE, RemoteJob
from verifier.execution.remote.settings import without_credentials
from verifier.runners.toolchains import INSTALLER_INPUTS
from verifier.workspace import Workspace
from verifier.workspace.git import fields


class RemoteJobBuilder:
    def __init__(
        self, contract: Contract, workspace: Workspace, head: str | None, environment: Mapping[str, str], project: Path
    ) -> None:
        self._setup, self._workspace, self._head = contract.setup, workspace, head
        self._relocation = Relocation(Path(WORKSPACE), Path(workspace.root), project.resolve())
        allowed = without_credentials(environment)
        self._variables = self._relocated({name: allowed[name] for name in contract.pass_env if name in allowed})

    def job(self, program: Program, tree: str) -> RemoteJob:
        setup, key = None, ""
        if self._setup:
            setup = self._portable(Program(tuple(self._setup.run), self._setup.timeout))
            key = self._setup_key(self._setup, setup, tree)
        return RemoteJob(self._portable(program), tree, self._base, self._variables, setup, key)

    @cached_property
    def _base(self) -> str | None:
        return self._workspace.snapshot_at(self._head)["tree"] if self._head else None

    def _portable(self, program: Program) -> Program:
        # The input is a report, whose paths may be absolute.
        root = json.dumps(self._workspace.root)[1:-1]
        return replace(
            program.with_words(self._relocation.text),
            env=self._relocated(program.env),
            stdin=re.sub(f'(?<="){re.escape(root)}(?=[/"])', WORKSPACE, program.stdin),
        )

    def _relocated(self, variables: Mapping[str, str]) -> dict[str, str]:
        return {name: self._relocation.text(value) for name, value in variables.items()}

    def _setup_key(self, setup: Setup, program: Program, tree: str) -> str:
        """Return the cache key for `setup`, which is a hash of its command, its variables and its input files."""
        words = {*program.argv, *re.split(r"""[\s;&|<>()='"]+""", " ".join(program.argv))}
        named = {posixpath.normpath(word.removeprefix(f"{WORKSPACE}/")) for word in words}
        is_input = path_matcher([*INSTALLER_INPUTS, *setup.inputs])
        entries = (line.partition("\t") for line in fields(self._workspace.git("ls-tree", "-rz", "--full-tree", tree)))
        files = [(about, path) for about, _, path in entries if path in named or is_input(path)]
        identity = (str(self._relocation.project), program.argv, sorted(self._variables.items()), files)
        return hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]
