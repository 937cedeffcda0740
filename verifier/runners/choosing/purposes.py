"""Tells what a step is for."""

import re
from typing import Literal

from verifier.analysis.shell.model import UNKNOWN
from verifier.runners.base import Runner
from verifier.runners.linters import as_check, kind_of
from verifier.runners.registry import RUNNERS
from verifier.runners.steps.model import Step

Purpose = Literal["nothing", "tests", "check", "build", "forbidden", "unknown"]

_DO_NOTHING = {
    *("echo", "printf", "true", "false", ":", "test", "[", "exit", "return", "wait", "sleep", "trap", "tee", "cat"),
    *("ls", "pwd", "which", "command", "type", "dirname", "basename", "date", "env", "printenv", "uname", "nproc"),
    *("grep", "head", "tail", "tr", "cut", "sort", "wc", "clear", "tput"),
}
_COMPARE = {"test", "[", "diff", "cmp", "grep"}
_REACH_OUTSIDE = {
    *("sudo", "apt", "apt-get", "brew", "curl", "wget", "ssh", "scp", "rsync", "open", "xdg-open", "gh", "aws", "az"),
    *("gcloud", "kubectl", "helm", "terraform", "twine", "codecov", "coveralls", "changeset", "vercel", "netlify"),
    *("fly", "flyctl", "heroku", "wrangler", "firebase", "pre-commit", "prek", "tox", "nox", "hatch", "virtualenv"),
}
_SHIPS_OR_INSTALLS = re.compile(r"(?<![a-z])(install|sync|publish|deploy|release|upload|push|bootstrap|venv)(?![a-z])")
_SUBCOMMANDS = {
    "git": {"commit", "clean", "reset", "checkout", "tag", "stash", "pull", "fetch", "clone", "submodule", "config"},
    **{name: {"down", "rm", "prune", "login", "kill", "stop"} for name in ("docker", "docker-compose", "podman")},
    **{name: {"i", "ci", "add", "update", "link", "get"} for name in ("npm", "pnpm", "yarn", "bun", "go")},
    # To build a Python package is to install what builds it.
    **{name: {"add", "build", "wheel"} for name in ("python", "python3", "pip", "pipx", "uv", "poetry", "pdm")},
}
# These give only an exit status.
_TEST_PROGRAMS = {"ava", "tap", "tape", "uvu", "jasmine", "bats", "prove", "nose2", "trial", "behave", "pest"}
_HAVE_A_TEST_COMMAND = {"mix", "dotnet", "swift", "deno", "dart", "flutter", "stack", "cabal", "sbt", "rails", "rake"}
_FOR_TESTS = re.compile(r"(?<![a-z])(run)?(unit)?(tests?|specs?|unit|e2e)(?![a-z])")
_FOR_CHECKS = re.compile(r"(?<![a-z])(lint|typecheck|type-check|check-types|(format|fmt).check|check.(format|fmt))")
_FOR_BUILDS = re.compile(r"(build|compile|codegen|all)(?![a-z])")


def runner_in(step: Step) -> Runner | None:
    """Return the known test runner that a program is."""
    return next((runner for runner in RUNNERS if runner.arguments_in(step.words) is not None), None)


def purpose_of(program: Step) -> Purpose:
    name, arguments = program.name, program.words[1:]
    if name in _DO_NOTHING or arguments[-1:] in (("--version",), ("-V",)):
        return "nothing"
    if "sudo" in program.launcher:
        return "forbidden"
    runs_other_tests = name in _HAVE_A_TEST_COMMAND and arguments[:1] in (("test",), ("spec",))
    if runner_in(program) or name in _TEST_PROGRAMS or runs_other_tests:
        return "tests"
    if check := as_check(program.words, program.folder):
        emits = check.name == "tsc" and "--noEmit" not in arguments
        return "build" if emits or kind_of(check.name) == "build" else "check"
    operands = [word.rpartition("/")[2] for word in program.words if not word.startswith("-") and " " not in word]
    if name in _REACH_OUTSIDE or any(map(_SHIPS_OR_INSTALLS.search, operands)) or program.words == ("yarn",):
        return "forbidden"
    return "unknown" if _SUBCOMMANDS.get(name, set()).isdisjoint(arguments) else "forbidden"


def purposes_of(step: Step) -> set[Purpose]:
    """Return all that a step leads to, other than nothing."""
    if step.definition is None:
        return {purpose_of(step)} - {"nothing"}
    if is_named_as_forbidden(step):
        return {"forbidden"}
    purposes = set().union(*map(purposes_of, step.inner))
    return {"unknown"} if step.definition.is_a_file and not purposes else purposes


def is_named_as_forbidden(step: Step) -> bool:
    return step.definition is not None and bool(_SHIPS_OR_INSTALLS.search(step.name.rpartition("/")[2]))


def is_named_for_tests(step: Step) -> bool:
    if step.name == "check":
        # By the GNU convention it builds a program of tests and runs it. Elsewhere it may only lint.
        builds_a_file = step.words[0] == "make" and any(program.words == (UNKNOWN,) for program in step.programs)
        return builds_a_file or "tests" in purposes_of(step)
    if re.search(r"\bcov(erage)?\b", step.name):
        return "tests" in purposes_of(step)
    return bool(_FOR_TESTS.search(step.name))


def is_named_for_checks(step: Step) -> bool:
    return bool(_FOR_CHECKS.search(step.name)) and "fix" not in step.name


def is_named_for_builds(step: Step) -> bool:
    return step.definition is not None and bool(_FOR_BUILDS.match(step.name)) and not is_named_for_tests(step)


def defined_in(step: Step) -> tuple[str, ...]:
    """Return the key `defined_in` of a check that runs a step. How to build the code is part of the code."""
    if step.definition is None or is_named_for_builds(step):
        return ()
    if step.definition.is_a_file and not purposes_of(step) & {"tests", "check"}:
        # A shell script may itself be a test, or the code that is tested.
        compares = any(inner.name in _COMPARE for inner in step.inner)
        if compares or not is_named_for_tests(step):
            return ()
    places = [*step.definition.places, *(place for inner in step.inner for place in defined_in(inner))]
    return tuple(dict.fromkeys(places))


def delegates(step: Step) -> bool:
    return any(inner.definition and inner.definition.only_delegates for inner in step.and_inner())


def uses_containers(step: Step) -> bool:
    return any(program.name.startswith(("docker", "podman")) for program in step.programs)


def known_variables(step: Step) -> dict[str, str]:
    return {name: value for name, value in step.env.items() if UNKNOWN not in value}
