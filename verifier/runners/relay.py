"""Runs in place of a test runner that a project's script starts, and starts it with the options that give results.

It is called with the path of the settings that `wrapped` wrote, and the runner's command line.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NoReturn

from verifier.errors import CannotJudge
from verifier.runners.base import Arguments, named_from
from verifier.runners.coverage.go import with_go_coverage
from verifier.runners.model import CaseResult
from verifier.runners.ordering import FilePlan
from verifier.runners.registry import runner_named, runner_of, source_for
from verifier.runners.results.sources import ResultSource
from verifier.runners.spelling import program_position
from verifier.runners.wrapped import COMMAND, STYLE_CHECKER, without_added

_ECHO_SECONDS = 0.1


def main() -> NoReturn:
    settings, words = json.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2:]
    # A runner that a test starts is that test's own business, so the hooks go.
    environment = without_added(os.environ, settings["added"])
    whole = runner_named(settings["runner"]).naming_tests(words)
    if whole is None:
        program = "".join(words[program_position(words) :][:1])
        if settings["example"] and (re.search(STYLE_CHECKER, program) or "--noEmit" in words):
            sys.exit(0)
        _decline(words, environment)
    # These modules point imports at a copy's code, and record coverage. The script may have replaced their path.
    for name in ("VERIFIER_GUARD", "VERIFIER_RECORDER"):
        paths = environment.get("PYTHONPATH", "").split(os.pathsep)
        if (hook := environment.get(name)) and hook not in paths:
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, [hook, *paths]))
    root, cwd = Path(settings["root"]), Path.cwd()
    selected = _selected(whole, settings, cwd)
    argv = selected or whole
    source = source_for(argv, None)
    if source is None:
        _decline(words, environment)
    folder = Path(mkdtemp(prefix=f"start-{time.time_ns()}-", dir=settings["scratch"]))
    (folder / COMMAND).write_text(json.dumps({"argv": argv, "cwd": str(cwd)}), encoding="utf-8")
    command = with_go_coverage(source.prepare(root, cwd, folder), cwd, environment)
    first = FilePlan(Path(settings["scratch"])).files()
    command, environment = FilePlan(folder).prepare(runner_of(argv), command, environment, first)
    if source.reads_output:
        status = _run_and_record(command, environment, folder / ResultSource.OUTPUT)
    else:
        status = subprocess.call(command, env=environment, close_fds=False)
    if status == 0:
        (folder / ResultSource.SUCCEEDED).touch()
    with suppress(CannotJudge):
        # The selected tests may belong to a later line of the script, which a failure would keep from running.
        if selected and source.has_finished(folder) and not any(source.read(root, cwd, folder)):
            status = 0
    sys.exit(status if status >= 0 else 128 - status)


def _decline(words: list[str], environment: dict[str, str]) -> NoReturn:
    """Run a command that runs no tests as it is. What it starts may still be the runner."""
    if os.path.isabs(words[0]):
        # It came from a hook, which must not hand it over again.
        os.environ["VERIFIER_DECLINED"] = "1"
    program = shutil.which(words[0], path=environment.get("PATH")) or words[0]
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, [program, *words[1:]])


def _selected(argv: Arguments, settings: dict[str, Any], cwd: Path) -> Arguments | None:
    runner, root = runner_of(argv), Path(settings["root"])
    if settings["example"]:
        return _for_example(argv, root, cwd, *settings["example"])
    files = [root / file for file in settings["files"]]
    relative = [str(file.relative_to(cwd)) for file in files if file.is_relative_to(cwd)]
    in_files = None
    if files and len(relative) == len(files) and all(map(runner.may_hold_tests, relative)):
        in_files = runner.select_files(argv, relative)
    if not settings["cases"]:
        return in_files
    cases = named_from(os.path.relpath(cwd, root), runner, [CaseResult(**case) for case in settings["cases"]])
    return (in_files and runner.select_cases(in_files, cases)) or runner.select_cases(argv, cases) or in_files


def _for_example(
    argv: Arguments, root: Path, cwd: Path, file: str, names: list[str], is_forced: bool
) -> Arguments | None:
    """Return the line for an example. Exit if it is a line for other tests."""
    example = root / file
    if not file or not example.is_relative_to(cwd):
        return None
    selected = runner_of(argv).select_example(argv, str(example.relative_to(cwd)), names)
    replaced = [cwd / word.removesuffix("...") for word in argv if selected and word not in selected]
    if replaced and not is_forced and not any(map(example.is_relative_to, replaced)):
        sys.exit(0)
    return selected


def _run_and_record(command: list[str], environment: dict[str, str], output: Path) -> int:
    # A pipe would stay open for as long as any server that a test leaves behind.
    with open(output, "wb") as written, open(output, "rb") as printed:
        process = subprocess.Popen(command, env=environment, stdout=written, stderr=written, close_fds=False)
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_ECHO_SECONDS)
            shutil.copyfileobj(printed, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            if process.returncode is not None:
                return process.returncode
