"""Reads the scripts of a package.json: which steps run tests, and which check or build the code."""

import re
import shlex
from dataclasses import replace

from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.npm import NodeRunner
from verifier.runners.registry import RUNNERS

_RUNNERS = [runner for runner in RUNNERS if isinstance(runner, NodeRunner)]
_LOCK_FILES = {"pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock", "bun": "bun.lock*"}
_SOURCES = ("*.js", "*.jsx", "*.[cm]js", "*.ts", "*.tsx", "*.[cm]ts", "*.vue", "*.svelte", "package.json")
_CHECKING_SCRIPTS = ("lint", "typecheck", "type-check", "check-types")
_MAX_NESTING = 8

_CALLS_SCRIPT = re.compile(r"(?:(?:npm|pnpm|yarn|bun) run(?:-script)?|pnpm|yarn|npm(?= test)|node --run)(?: -s)? (\S+)")
_DELEGATES = re.compile(
    r"--workspaces?\b| -ws?\b(?<!tsc -w)|pnpm .*(-r|--recursive|--filter|-F)\b|\b(turbo|lerna|nx|workspaces)\b"
)
_NEEDS_A_SHELL = re.compile(r"[;|<>&`]|\$\(")
_CHECKS_CODE = re.compile(
    r"lint|\b(prettier|standard|xo|biome|tsd|tstyche|attw|knip|flow)\b|ts(c|go)\b.*--noEmit|fmt\b"
)
_REWRITES_OR_WAITS = re.compile(r"--(fix|write|apply|watch)\b| -w\b|\b(publish|deploy|install|ci)\b")
_DOES_NOTHING = re.compile(r"(echo|exit|true|rm|rimraf|cd)\b")


def scripted_runners(folder: Folder) -> list[DetectedProgram]:
    if not folder.has("package.json"):
        return []
    scripts = folder.package_section("scripts")
    steps = _steps(folder, "test")
    if _has_members(folder) and any(map(_DELEGATES.search, steps)):
        return []  # each member is a part
    found: dict[str, DetectedProgram] = {}
    if not any(_NEEDS_A_SHELL.search(step) or step.startswith("cd ") for step in steps):
        for index, step in enumerate(steps):
            if runner := _runner_of(step):
                name = f"{runner.name} {index + 1}" if runner.name in found else runner.name
                found[name] = replace(_scripted(folder, runner, step, steps[:index]), name=name)
    if found:
        return list(found.values())
    if "test" in scripts and not all(map(_DOES_NOTHING.match, steps)):
        # Without CI, many runners watch for changes and never end.
        command = _script(folder, "test")
        return [DetectedProgram("test script", command, folder.name, env={"CI": "true"}, names_tests=False)]
    return _unscripted(folder)


def scripted_checks(
    folder: Folder, linters: list[DetectedProgram], suites: list[DetectedProgram]
) -> list[DetectedProgram]:
    """Return the steps that check or build the code, and that none of `linters` and `suites` runs."""
    if not folder.has("package.json"):
        return []
    steps = [step for name in _CHECKING_SCRIPTS for step in _steps(folder, name)]
    tests = _steps(folder, "test")
    if any(suite.names_tests for suite in suites):
        last = max((index for index, step in enumerate(tests) if _runner_of(step)), default=0)
        steps += [step for index, step in enumerate(tests) if index > last or _CHECKS_CODE.search(step)]
    known = "|".join(linter.name for linter in linters) or "(?!)"
    lines = {_program_of(step): step for step in steps if _is_safe(step) and not re.search(rf"\b({known})\b", step)}
    found = [DetectedProgram(name, [*_shell(folder, line), name], folder.name) for name, line in lines.items()]
    build = _steps(folder, "build")
    # A type checker finds what a build would, and much sooner.
    is_covered = any(linter.name == "tsc" for linter in linters) or set(build) <= set(tests)
    if not is_covered and not any(_REWRITES_OR_WAITS.search(step) or _DELEGATES.search(step) for step in build):
        found.append(DetectedProgram("build", _script(folder, "build"), folder.name))
    return found


def _is_safe(step: str) -> bool:
    patterns = (_REWRITES_OR_WAITS, _DELEGATES, _NEEDS_A_SHELL)
    return not _DOES_NOTHING.match(step) and not any(pattern.search(step) for pattern in patterns)


def _program_of(step: str) -> str:
    return next((word for word in step.split() if "=" not in word and word not in ("npx", "cross-env")), step)


def _steps(folder: Folder, name: str, depth: int = 0) -> list[str]:
    """Return the commands that a script runs in turn, through the scripts that it calls."""
    scripts = folder.package_section("scripts")
    if name not in scripts or depth > _MAX_NESTING:
        return []
    steps = []
    for script in (f"pre{name}", name, f"post{name}"):
        line = str(scripts.get(script, ""))
        for step in filter(None, map(str.strip, line.split("&&"))):
            call = _CALLS_SCRIPT.fullmatch(step)
            if call and call[1] in scripts:
                steps += _steps(folder, call[1], depth + 1)
            else:
                steps.append(step)
    return steps


def _runner_of(step: str) -> NodeRunner | None:
    # In `eslint --config jest.js`, jest is no program.
    if _CHECKS_CODE.search(_program_of(step)) or _DOES_NOTHING.match(step):
        return None
    return next((runner for runner in _RUNNERS if re.search(runner.step, step)), None)


def _scripted(folder: Folder, runner: NodeRunner, step: str, before: list[str]) -> DetectedProgram:
    line = re.sub(runner.clashes, "", step)
    prelude = _workspace_prelude(folder)
    is_whole_script = _steps(folder, "test") == [line] and folder.package_section("scripts")["test"].strip() == line
    if is_whole_script and not prelude:
        command = _script(folder, "test", *runner.options)
    else:
        # What comes before the runner may build what it tests. Linters get checks of their own.
        needed = [earlier for earlier in before if not _CHECKS_CODE.search(earlier) and not _runner_of(earlier)]
        command = [
            *_shell(folder, " && ".join([*prelude, *needed, f'{line} "$@"'])),
            runner.name.split()[0],
            *runner.options,
        ]
    return _detected(folder, runner, [*runner.launcher, *command])


def _workspace_prelude(folder: Folder) -> list[str]:
    """Return what the workspace runs before its members' tests, which would otherwise test stale builds."""
    roots = (parent for parent in folder.and_parents[1:] if any(map(_DELEGATES.search, _steps(parent, "test"))))
    root = next(roots, None)
    if root is None:
        return []
    scripts = root.package_section("scripts")
    steps = [step.strip() for name in ("pretest", "test") for step in str(scripts.get(name, "")).split("&&")]
    builds = [
        step for step in steps[:-1] if re.search(r"\b(build|compile)\b", step) and not _NEEDS_A_SHELL.search(step)
    ]
    top = shlex.quote(folder.way_to(root))
    return [f"(cd {top} && {step})" for step in builds if not _has_plug_n_play(folder)]


def _unscripted(folder: Folder) -> list[DetectedProgram]:
    if not any(map(_holds_tests, folder.and_below())):
        return []
    for runner in _RUNNERS:
        if command := runner.unscripted(folder):
            return [_detected(folder, runner, [*runner.launcher, *command, *runner.options])]
    return []


def _holds_tests(folder: Folder) -> bool:
    return folder.has("*.test.*") or folder.has("*.spec.*") or folder.name.endswith("__tests__")


def _detected(folder: Folder, runner: NodeRunner, run: list[str]) -> DetectedProgram:
    return DetectedProgram(runner.name, run, folder.name)


def _script(folder: Folder, name: str, *options: str) -> list[str]:
    for manager, lock in _LOCK_FILES.items():
        if any(parent.has(lock) for parent in folder.and_parents):
            return [manager, "run", name, *options]
    command = ["npm", "test"] if name == "test" else ["npm", "run", name]
    if options:
        return [*command, "--silent", "--", *options]
    return [*command, "--silent"]


def _shell(folder: Folder, line: str) -> list[str]:
    """Return a command that runs a line as a script would. The next argument is its name."""
    if _has_plug_n_play(folder):
        return ["sh", "-c", " && ".join(f"yarn exec {step}" for step in line.split(" && "))]
    packages = [parent for parent in folder.and_parents if parent.has("package.json")]
    folders = (shlex.quote(f"{folder.way_to(package)}/node_modules/.bin".removeprefix("./")) for package in packages)
    path = "".join(f"$PWD/{programs}:" for programs in folders)
    return ["sh", "-c", f'PATH="{path}$PATH"; {line}']


def _has_members(folder: Folder) -> bool:
    return any(below.has("package.json") and below.may_be_a_part for below in folder.and_below() if below is not folder)


def _has_plug_n_play(folder: Folder) -> bool:
    return any(parent.has(".pnp.cjs") for parent in folder.and_parents)
