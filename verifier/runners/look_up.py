"""Finds a plainly named program where this machine has it, as a shell would with the project's environments active."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path

from verifier.errors import NotInstalled
from verifier.runners.pytest_plugins import without_missing_plugins
from verifier.workspace.folders import is_environment

Probe = Callable[[list[str]], int]
"""This runs a short command where the program would run, inside its sandbox, and returns the exit status."""

_ENVIRONMENTS = (".venv", "venv", "env")
_PACKAGE_PROGRAMS = ("node_modules/.bin", "vendor/bin")
_PYTHON = re.compile(r"python[\d.]*")
_ALSO_MODULES = {"pytest", "coverage", "mypy", "pyright", "ruff", "flake8", "pylint", "black", "isort"}
_NODE_MANAGERS = ("pnpm", "yarn", "bun")
_LOCK_FILES = {"uv": "uv.lock", "poetry": "poetry.lock", "pipenv": "Pipfile.lock"}
_CANNOT_START = (126, 127)
# A script names its interpreter on its second line if the path is long or has a space.
_INTERPRETER = re.compile(rb"""#!/bin/sh\n'''exec' ["']?(/[^"'\n]+?)["']? "\$0"|#! ?(/\S+)""")
# A mere folder of that name, such as one of coverage reports, has no origin.
_FIND_MODULE = """import sys
here = sys.path.pop(0)
import importlib.util
sys.path.insert(0, here)
spec = importlib.util.find_spec(sys.argv[1].partition(".")[0])
sys.exit(not (spec and (spec.origin or "." in sys.argv[1])))
"""
_SAYS_MISSING = re.compile(
    r"""^(?: \S*sh:\ (?:line\ )?(?:\d+:\ )?([\w.-]+):\ (?:command\ )?not\ found
        | [^:\n]+:\ (?:line\ )?\d+:\ ([\w.-]+):\ (?:command\ )?not\ found
        | g?make(?:\[\d+\])?:\ ([\w.-]+):\ (?:No\ such\ file\ or\ directory|Command\ not\ found)(?=\n.*Error\ 127)
        | (?:pyenv|rbenv):\ ([\w.-]+):\ command\ not\ found
        | (?:bundler:\ )?[Cc]ommand\ not\ found:\ ([\w.-]+)
        | (?:/.*/)?python[\d.]*:\ No\ module\ named\ (\w+)
        | error:\ (?:no\ such\ command|Failed\ to\ spawn):\ `?([\w.-]+)`?
        | error:\ '([\w.-]+)'\ is\ not\ installed\ for\ the\ toolchain.*
    )$""",
    re.VERBOSE | re.MULTILINE,
)
_LAST_LINES = 15


def checkout_folders(root: Path, cwd: Path) -> list[Path]:
    """Return `cwd` and the folders above it in its checkout, nearest first."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    return [folder for folder in (cwd, *cwd.parents) if folder.is_relative_to(top)]


def said_to_be_missing(output: str) -> str | None:
    """Return the program that a shell or a launcher could not find, if that is how the output ends."""
    found = _SAYS_MISSING.search("\n".join(output.strip().splitlines()[-_LAST_LINES:]))
    return next(filter(None, found.groups())) if found else None


class Lookup:
    """Finds programs for runs in `cwd`. Only with `may_install` is a package manager let to prepare an environment."""

    def __init__(self, root: Path, cwd: Path, env: Mapping[str, str], probe: Probe, *, may_install: bool) -> None:
        self._cwd, self._env, self._probe, self._may_install = cwd, env, probe, may_install
        self._folders = checkout_folders(root, cwd)
        names = [*filter(None, [env.get("UV_PROJECT_ENVIRONMENT")]), *_ENVIRONMENTS]
        self._environments: list[Path] = []
        self._own: list[str] = []
        for folder in self._folders:
            environments = [folder / name for name in names if _is_usable(folder / name)]
            self._environments += environments
            self._own += [f"{environment}/bin" for environment in environments]
            self._own += [f"{folder}/{name}" for name in _PACKAGE_PROGRAMS if (folder / name).is_dir()]
        self._others = os.get_exec_path(env)
        if (active := env.get("VIRTUAL_ENV")) and f"{active}/bin" not in self._others:
            self._others.insert(0, f"{active}/bin")

    @property
    def path(self) -> str:
        return os.pathsep.join([*self._own, *self._others])

    def variables(self, scratch: Path) -> dict[str, str]:
        """Return the variables to set, other than PATH."""
        # Otherwise our run would replace the user's coverage data, or be combined with it.
        variables = {"COVERAGE_FILE": self._env.get("COVERAGE_FILE", str(scratch / ".coverage"))}
        if self._environments:
            variables["VIRTUAL_ENV"] = str(self._environments[0])
        if not self._may_install:
            # Even without a sync, uv makes the environment that it does not find.
            for_uv = self._environments[0] if self._environments else scratch / "environment"
            variables |= {"UV_NO_SYNC": "1", "UV_PROJECT_ENVIRONMENT": str(for_uv)}
            variables["POETRY_VIRTUALENVS_CREATE"] = "false"
        return variables

    def managers(self) -> list[str]:
        """Return the installed managers of Python environments that have a lock file here."""
        return [name for name, lock in _LOCK_FILES.items() if self._nearest(lock) and self._find(name)]

    @property
    def has_environment(self) -> bool:
        return bool(self._environments)

    def command(self, argv: Sequence[str]) -> list[str]:
        """Return the command as it can be started here. Raises NotInstalled if it cannot."""
        found = self._command(argv)
        program = Path(found[0])
        if found[1:3] == ["-m", "pytest"] and _PYTHON.fullmatch(program.name):
            return without_missing_plugins(found, partial(self._has_module, found[0]))
        if program.name == "pytest" and is_environment(program.parent.parent):
            return without_missing_plugins(found, partial(self._has_module, str(program.with_name("python"))))
        return found

    def _command(self, argv: Sequence[str]) -> list[str]:
        name, *arguments = argv
        if name == "env":
            settings = list(takewhile(lambda word: "=" in word, arguments))
            rest = arguments[len(settings) :]
            if rest and not rest[0].startswith("-"):
                return [name, *settings, *self.command(rest)]
        if "/" in name:
            is_installed_there = os.path.dirname(name).endswith((*_PACKAGE_PROGRAMS, "venv/bin"))
            if is_installed_there and not _can_start(self._cwd / name):
                raise NotInstalled(f"{os.path.basename(name)} is not installed")
            return list(argv)
        if _PYTHON.fullmatch(name):
            return self._python(name, arguments)
        if launched := self._without_launcher(name, arguments):
            return self.command(launched)
        if found := next(self._ways_to_start(name), None):
            return [*found, *arguments]
        raise NotInstalled(f"{name} is not installed")

    def _without_launcher(self, name: str, arguments: list[str]) -> list[str] | None:
        """Return what to run in place of a launcher that is missing, or that would install or write something."""
        if not arguments or arguments[0].startswith("-"):
            return None
        first, *rest = arguments
        if name == "npx" and "@" not in first:
            return arguments
        if name == "bundle" and first == "exec" and rest and not self._nearest("Gemfile.lock") and self._find(rest[0]):
            return rest
        if name not in _NODE_MANAGERS or self._find(name):
            return None
        if first == "exec":
            return rest
        if first == "run" and rest:
            first, *rest = rest
        elif name == "bun":
            return None  # `bun test` is a runner, and no script.
        if first.startswith("-"):
            return None
        if rest[:1] == ["--"]:
            rest = rest[1:]
        return ["npm", "run", first, "--silent", "--", *rest]

    def _ways_to_start(self, name: str) -> Iterator[list[str]]:
        yield from ([program] for program in self._programs(name, self._own))
        if name in _ALSO_MODULES:
            yield from ([python, "-m", name] for python in self._pythons(self._own, name))
        elif self._uses_plug_n_play and name not in _NODE_MANAGERS and (yarn := self._find("yarn")):
            yield [yarn, "exec", name]
        yield from ([*manager, name] for manager in self._managers_with(name))
        yield from ([program] for program in self._programs(name, self._others))
        if name in _ALSO_MODULES:
            yield from ([python, "-m", name] for python in self._pythons(self._others, name))

    def _python(self, name: str, arguments: list[str]) -> list[str]:
        module = None
        if "-m" in arguments[:-1] and arguments[0].startswith("-"):
            module = arguments[arguments.index("-m") + 1]
        if module and module.partition(".")[0] in sys.stdlib_module_names:
            module = None
        if python := next(self._pythons(self._own, module, name), None):
            return [python, *arguments]
        if manager := next(self._managers_with(module), None):
            return [*manager, "python", *arguments]
        if python := next(self._pythons(self._others, module, name), None):
            return [python, *arguments]
        if module in _ALSO_MODULES and arguments[0] == "-m" and (program := self._find(arguments[1])):
            return [program, *arguments[2:]]
        raise NotInstalled(f"{module or name} is not installed")

    def _pythons(self, folders: list[str], module: str | None, name: str = "python") -> Iterator[str]:
        """Yield the Pythons in those folders that have the module."""
        tried = set()
        for spelling in (name, "python", "python3"):
            for python in self._programs(spelling, folders):
                identity = (os.path.realpath(os.path.dirname(python)), os.path.realpath(python))
                if identity not in tried and (module is None or self._has_module(python, module)):
                    yield python
                tried.add(identity)

    def _has_module(self, python: str, module: str) -> bool:
        environment = Path(python).parent.parent
        if is_environment(environment) and any(environment.glob(f"lib/*/site-packages/{module}/__main__.py")):
            return True
        return self._probe([python, "-c", _FIND_MODULE, module]) == 0

    def _managers_with(self, package: str | None) -> Iterator[list[str]]:
        """Yield the start of a command that runs in a managed environment with this package."""
        if not self._may_install:
            return
        for name in self.managers():
            # Only uv fills an environment. The others would make an empty one.
            if name != "uv" and "VIRTUAL_ENV" not in self._env:
                continue
            lock, program = self._nearest(_LOCK_FILES[name]), self._find(name)
            if lock and program and (package is None or f'"{package}"'.encode() in lock.read_bytes().lower()):
                yield [program, "run"]

    @property
    def _uses_plug_n_play(self) -> bool:
        return bool(self._nearest(".pnp.cjs")) and (self._cwd / "package.json").is_file()

    def _nearest(self, name: str) -> Path | None:
        return next((folder / name for folder in self._folders if (folder / name).is_file()), None)

    def _find(self, name: str) -> str | None:
        return next(self._programs(name, [*self._own, *self._others]), None)

    def _programs(self, name: str, folders: list[str]) -> Iterator[str]:
        for folder in dict.fromkeys(folders):
            program = self._cwd / folder / name
            if not _can_start(program):
                continue
            # A version manager has a shim for each program of any version, whichever is selected.
            if program.parent.name != "shims" or self._probe([str(program), "--version"]) not in _CANNOT_START:
                yield str(program)


def _is_usable(environment: Path) -> bool:
    return is_environment(environment) and os.path.exists(environment / "bin/python")


def _can_start(program: Path) -> bool:
    """Tell whether this is a program, and for a script, whether its interpreter is still there."""
    if not shutil.which(program):
        return False
    try:
        with open(program, "rb") as file:
            found = _INTERPRETER.match(file.read(1000))
    except OSError:
        return True
    return found is None or os.path.exists(found[1] or found[2])
