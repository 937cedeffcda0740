"""Gets results from a runner that a script or a rule starts, without changing that command.

A hook in the runner's interpreter, or a shim on PATH, hands the runner's command line to `relay`. That starts it with
the options which give results, in a folder of `scratch` for each start.
"""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from verifier.errors import CannotJudge
from verifier.runners import hooks
from verifier.runners.base import Arguments, Runner, is_isolated
from verifier.runners.model import CaseResult
from verifier.runners.results.sources import ResultSource, has_results

COMMAND = "command.json"
"""This file in the folder of a start has the arguments and the folder that the runner was given."""
NO_RESULTS = "one of its runs ended without results"

# A script may run one of these before its tests. An example is not the agent's code, so its style must not stop it.
_CHECKERS = "eslint|standard|semistandard|xo|prettier|biome|oxlint|ruff|flake8|pylint|black|isort|mypy|pyright|rubocop"
STYLE_CHECKER = rf"(^|/\.?bin/)({_CHECKERS})(\.c?js)?$|/node_modules/({_CHECKERS})/(bin/|cli)"

_LAUNCH = "import sys; sys.path.append(sys.argv.pop(1)); from verifier.runners.relay import main; main()"
_SHIM = """#!/bin/sh
printf '%s\\n' {name} "$@" | grep -Eq -e {sign} && exec {relay} {name} "$@"
exec {program} "$@"
"""
_LISTS_OF_FOLDERS = ("PATH", "PYTHONPATH")


class WrappedRun(ResultSource):
    """Reads the results of each start of `runner`. `source_for` gives the source for the command of one start."""

    def __init__(
        self,
        argv: Arguments,
        runner: Runner,
        options: Arguments,
        source_for: Callable[[Arguments, None], ResultSource | None],
    ) -> None:
        super().__init__(argv)
        self._runner, self._source_for = runner, source_for
        self._selected = [json.loads(option) for option in options]
        self._fallback = runner.fallback()
        self._root = Path()
        self.escaped_its_hook = False
        """After `read`, this tells whether some start of the runner ignored the variable that has its hook."""

    def prepare(self, root: Path, cwd: Path, scratch: Path) -> list[str]:
        self._root = root
        return self.argv

    def variables(self, environment: Mapping[str, str], scratch: Path) -> dict[str, str]:
        folder = scratch / "hooks"
        folder.mkdir()
        settings = folder / "relay.json"
        relay = [sys.executable, "-E", "-P", "-B", "-c", _LAUNCH, str(Path(__file__).parents[2]), str(settings)]
        added = {}
        if hook := self._runner.hook:
            for name in hook.files:
                shutil.copy(Path(hooks.__file__).with_name(name), folder)
            added[hook.variable] = hook.value.format(folder=folder)
        example = next((item for item in self._selected if isinstance(item, list)), None)
        if self._runner.shims or example:
            _write_shims(self._runner, scratch / "bin", relay, environment.get("PATH", os.defpath))
            added["PATH"] = str(scratch / "bin")
        sign = self._runner.spelling
        if example:
            sign += f"|{STYLE_CHECKER}|/tsc$"
            for name in _CHECKERS.split("|"):
                (scratch / "bin" / name).write_text("#!/bin/sh\n")
                (scratch / "bin" / name).chmod(0o700)
        if self._fallback:
            added |= self._fallback.variables(environment, scratch)
        content = {
            "command": relay,
            "runner": self._runner.name,
            "sign": sign,
            "added": added,
            "root": str(self._root),
            "scratch": str(scratch),
            "files": [item for item in self._selected if isinstance(item, str)],
            "cases": [item for item in self._selected if isinstance(item, dict)],
            "example": example,
        }
        settings.write_text(json.dumps(content), encoding="utf-8")
        return {name: _with_added(name, environment, value) for name, value in added.items()}

    def close(self) -> None:
        if self._fallback:
            self._fallback.close()

    def read(self, root: Path, cwd: Path, scratch: Path) -> Iterator[CaseResult]:
        cases, has_died = [], False
        for folder in sorted(scratch.glob("start-*")):
            source, start_cwd = self._source_in(folder)
            self.escaped_its_hook |= is_isolated(source.argv)
            found = list(source.read(root, start_cwd, folder))
            has_died |= not found and not source.has_finished(folder)
            cases += found
        if self._fallback:
            found = list(self._fallback.read(root, cwd, scratch))
            self.escaped_its_hook |= bool(found)
            cases += found
        yield from cases
        # The results of one start must not stand for another's.
        if cases and has_died:
            yield CaseResult(f"{self._runner.name}::(suite)", "failed", NO_RESULTS)

    def _source_in(self, folder: Path) -> tuple[ResultSource, Path]:
        has_results(folder / self.OUTPUT)  # This refuses an output that is past the limit.
        try:
            command = json.loads((folder / COMMAND).read_bytes())
            if source := self._source_for(command["argv"], None):
                return source, Path(command["cwd"])
        except (ValueError, LookupError, TypeError):
            pass
        raise CannotJudge(f"the record of a run of {self._runner.name} cannot be read")


def as_options(files: Sequence[str] = (), cases: Sequence[CaseResult] = ()) -> tuple[str, ...]:
    """Return the options of a program that select these tests. Only the relay sees the line that they must suit."""
    return tuple(map(json.dumps, [*files, *map(asdict, cases)]))


def example_option(file: str, names: Sequence[str], is_forced: bool) -> tuple[str]:
    """Return the option that runs an example. With no file, the command's own paths run."""
    return (json.dumps([file, names, is_forced]),)


def without_added(environment: Mapping[str, str], added: Mapping[str, str]) -> dict[str, str]:
    """Return the variables without what was added to them, and with all that the script has added since."""
    variables = dict(environment)
    for name in added.keys() & variables.keys():
        if name in _LISTS_OF_FOLDERS:
            variables[name] = os.pathsep.join(path for path in variables[name].split(os.pathsep) if path != added[name])
        else:
            variables[name] = variables[name].replace(added[name], "").strip()
        if not variables[name]:
            del variables[name]
    return variables


def _with_added(name: str, environment: Mapping[str, str], value: str) -> str:
    if not environment.get(name):
        return value
    if name in _LISTS_OF_FOLDERS:
        return f"{value}{os.pathsep}{environment[name]}"
    return f"{environment[name]} {value}"


def _write_shims(runner: Runner, folder: Path, relay: list[str], path: str) -> None:
    folder.mkdir()
    # A build calls its tool many times, and the relay is slow to start.
    sign = f"^{runner.subcommand}$" if runner.subcommand else runner.spelling
    for name in runner.shims:
        # A script may ask which programs there are, so a missing one stays missing.
        if program := shutil.which(name, path=path):
            words = {"name": name, "sign": sign, "program": os.path.abspath(program)}
            quoted = {key: shlex.quote(word) for key, word in words.items()}
            (folder / name).write_bytes(os.fsencode(_SHIM.format(relay=shlex.join(relay), **quoted)))
            (folder / name).chmod(0o700)
