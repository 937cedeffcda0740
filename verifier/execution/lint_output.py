"""Reads a linter's whole output where it ran, while its paths can still be looked up."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from verifier.redaction.patterns import redact
from verifier.redaction.values import SecretValues
from verifier.runners.linting.model import LintOutput
from verifier.runners.linting.reading import read_lint_output

MAX_MESSAGE = 300


def read_lint_file(output: Path, root: Path, cwd: Path, secrets: SecretValues) -> LintOutput:
    # Cargo names files from the top of its workspace, which may be above `cwd`.
    folders = [folder for folder in (cwd, *cwd.parents) if folder.is_relative_to(root)]

    @cache
    def locate(printed: str, is_surely_a_file: bool) -> str | None:
        candidates = [Path(os.path.normpath(folder / printed)) for folder in folders]
        fallback = candidates[0] if is_surely_a_file else None
        path = next(filter(os.path.isfile, candidates), fallback)
        if path is None or not path.is_relative_to(root):
            return None
        return path.relative_to(root).as_posix()

    @cache
    def portable(text: str) -> str:
        return redact(secrets.hide(text.replace(f"{root}/", "").replace(str(root), ".")))[:MAX_MESSAGE]

    with open(output, encoding="utf-8-sig", errors="replace") as lines:
        read = read_lint_output(lines, locate)
    findings = tuple(replace(finding, message=portable(finding.message)) for finding in read.findings)
    return replace(read, findings=findings, errors=tuple(map(portable, read.errors)))
