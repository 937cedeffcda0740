"""Reads the scripts of a package.json: which steps run tests, and which check or build the code."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass, replace

from verifier.contract.detection.folders import Folder
from verifier.contract.detection.model import DetectedProgram


@dataclass(frozen=True, slots=True)
class _NodeRunner:
    name: str
    pattern: str
    """For a step that starts it."""
    options: tuple[str, ...] = ()
    """They ask for each test's result, and to go on after a failure."""
    clashes: str = r"(?!)"
    """A pattern for the options that a step must lose to take ours."""
    launcher: tuple[str, ...] = ()


_RUNNERS = (
    _NodeRunner(
        "vitest",
        r"\bvitest\b",
        ("--run", "--reporter=json", "--passWithNoTests", "--bail=0"),
        r" (--(run|watch|passWithNoTests|ui)\S*|-w|--(reporter|bail)[= ]\S+|watch|dev)(?= |$)",
    ),
    _NodeRunner(
        "react-scripts", r"\breact-scripts test\b", ("--json", "--watchAll=false", "--bail=0"), r" --(watch|bail)\S*"
    ),
    _NodeRunner("jest", r"\bjest\b", ("--json", "--bail=0"), r" --(watch|bail)\S*"),
    _NodeRunner(
        "mocha",
        r"\b_?mocha\b",
        ("--reporter", "{mocha-reporter}", "--no-bail"),
        r" (--watch|-w|(--reporter|-R)[= ]\S+)(?= |$)",
    ),
    # node takes no option after the first file, so the reporter is named in the environment.
    _NodeRunner(
        "node --test",
        r"^(?!.*NODE_OPTIONS).*\b(node|tsx)\b.* --test(?= |$)",
        clashes=r" (--watch|--test-reporter\S*?[= ]\S+)(?= |$)",
        launcher=("env", "NODE_OPTIONS=--test-reporter={node-reporter}"),
    ),
    _NodeRunner("bun test", r"\bbun test\b", ("--reporter=junit", "--reporter-outfile={junit}"), r" --(watch|bail)\S*"),
)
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
        return [DetectedProgram("test script", _script(folder, "test"), folder.name, env={"CI": "true"})]
    return _unscripted(folder)


def scripted_checks(
    folder: Folder, linters: list[DetectedProgram], suites: list[DetectedProgram]
) -> list[DetectedProgram]:
    """The steps that check or build the code, and that none of `linters` and `suites` runs."""
    if not folder.has("package.json") or not _has_dependencies(folder):
        return []
    steps = [step for name in _CHECKING_SCRIPTS for step in _steps(folder, name)]
    tests = _steps(folder, "test")
    if any(suite.names_tests and suite.sources == _SOURCES for suite in suites):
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
    """The commands that a script runs in turn, through the scripts that it calls."""
    scripts = folder.package_section("scripts")
    if name not in scripts or depth > _MAX_NESTING:
        return []
    steps = []
    for line in (str(scripts.get(each, "")) for each in (f"pre{name}", name, f"post{name}")):
        for step in filter(None, map(str.strip, line.split("&&"))):
            call = _CALLS_SCRIPT.fullmatch(step)
            steps += _steps(folder, call[1], depth + 1) if call and call[1] in scripts else [step]
    return steps


def _runner_of(step: str) -> _NodeRunner | None:
    # In `eslint --config jest.js`, jest is no program.
    if _CHECKS_CODE.search(_program_of(step)) or _DOES_NOTHING.match(step):
        return None
    return next((runner for runner in _RUNNERS if re.search(runner.pattern, step)), None)


def _scripted(folder: Folder, runner: _NodeRunner, step: str, before: list[str]) -> DetectedProgram:
    line = re.sub(runner.clashes, "", step)
    prelude = _workspace_prelude(folder)
    is_whole_script = _steps(folder, "test") == [line] and folder.package_section("scripts")["test"].strip() == line
    if is_whole_script and not prelude:
        command = _script(folder, "test", *runner.options)
    else:
        # What comes before the runner may build what it tests. Linters get checks of their own.
        needed = [each for each in before if not _CHECKS_CODE.search(each) and not _runner_of(each)]
        command = [
            *_shell(folder, " && ".join([*prelude, *needed, f'{line} "$@"'])),
            runner.name.split()[0],
            *runner.options,
        ]
    return _detected(folder, runner, [*runner.launcher, *command])


def _workspace_prelude(folder: Folder) -> list[str]:
    """What the workspace runs before its members' tests. Without it they would test a stale build of each other."""
    root = next((each for each in folder.and_parents[1:] if any(map(_DELEGATES.search, _steps(each, "test")))), None)
    if root is None:
        return []
    scripts = root.package_section("scripts")
    steps = [step.strip() for name in ("pretest", "test") for step in str(scripts.get(name, "")).split("&&")]
    builds = [
        step for step in steps[:-1] if re.search(r"\b(build|compile)\b", step) and not _NEEDS_A_SHELL.search(step)
    ]
    top = shlex.quote(os.path.relpath(root.path, folder.path))
    return [f"(cd {top} && {step})" for step in builds if not _has_plug_n_play(folder)]


def _unscripted(folder: Folder) -> list[DetectedProgram]:
    if not any(
        each.has("*.test.*") or each.has("*.spec.*") or each.path.name == "__tests__" for each in folder.and_below()
    ):
        return []
    dependencies = folder.package_section("dependencies") | folder.package_section("devDependencies")
    for runner in _RUNNERS:
        if runner.name in dependencies and runner.name != "react-scripts":
            return [_detected(folder, runner, ["npx", "--no-install", runner.name, *runner.options])]
        if runner.name == "bun test" and folder.has(_LOCK_FILES["bun"]):
            return [_detected(folder, runner, ["bun", "test", *runner.options])]
    return []


def _detected(folder: Folder, runner: _NodeRunner, run: list[str]) -> DetectedProgram:
    program = runner.name.split()[0]
    is_installed = any(folder.installed("node", program)) or shutil.which(program) or _has_plug_n_play(folder)
    missing = None if is_installed else f"{program} is not installed"
    return DetectedProgram(runner.name, run, folder.name, missing=missing, sources=_SOURCES)


def _script(folder: Folder, name: str, *options: str) -> list[str]:
    for manager, lock in _LOCK_FILES.items():
        if any(each.has(lock) for each in folder.and_parents) and shutil.which(manager):
            return [manager, "run", name, *options]
    command = ["npm", "test"] if name == "test" else ["npm", "run", name]
    return [*command, "--silent", *(["--", *options] if options else [])]


def _shell(folder: Folder, line: str) -> list[str]:
    """Runs a line as a script would. The next argument is its name."""
    if _has_plug_n_play(folder):
        return ["sh", "-c", " && ".join(f"yarn exec {step}" for step in line.split(" && "))]
    packages = [each for each in folder.and_parents if each.has("package.json")]
    folders = (shlex.quote(os.path.relpath(each.path / "node_modules/.bin", folder.path)) for each in packages)
    path = "".join(f"$PWD/{each}:" for each in folders)
    return ["sh", "-c", f'PATH="{path}$PATH"; {line}']


def _has_members(folder: Folder) -> bool:
    return any(each.has("package.json") and each.may_be_a_part for each in folder.and_below() if each is not folder)


def _has_plug_n_play(folder: Folder) -> bool:
    return any(each.has(".pnp.cjs") for each in folder.and_parents)


def _has_dependencies(folder: Folder) -> bool:
    return _has_plug_n_play(folder) or any((each.path / "node_modules").is_dir() for each in folder.and_parents)
