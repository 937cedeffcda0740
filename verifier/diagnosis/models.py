"""Finds out whether the checks that ask a model could do so. It asks none, since that would spend the user's quota."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from verifier import hosts
from verifier.checks.support.models import ModelCheck
from verifier.contract.loading import build_contract
from verifier.model.contract import CompiledContract
from verifier.model.diagnosis import Diagnosis
from verifier.model.project import Project


def diagnose(project: Project, catalog: list[CompiledContract]) -> Iterator[Diagnosis]:
    types: set[str] = set()
    for compiled in catalog:
        checks = build_contract(compiled.source, compiled.file).checks
        types |= {check.type for check in checks if isinstance(check, ModelCheck)}
    if not types:
        return
    subject = f"The {' and the '.join(sorted(types))}"
    for host in hosts.in_use(Path(project.root)):
        asker = host.asker()
        if program := asker.find_program(os.environ, None):
            yield Diagnosis("passed", f"{subject} can start {host.title}: {shlex.join(program)}. No model was asked.")
        else:
            message = f"{subject} can ask a model only from a running session: {host.option} was not found."
            yield Diagnosis("warned", message, "Put it on PATH.")
        if warning := asker.diagnose_login(os.environ):
            yield warning
