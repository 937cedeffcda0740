"""Describes a package's test script, and what the runners that such a script starts have in common."""

import json
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import ClassVar

from verifier.analysis.syntax.sources import Sources
from verifier.runners.base import NEVER, Arguments, Runner, names_tests
from verifier.runners.detection.folders import Folder
from verifier.runners.hooks import NODE_HOOK, StartupHook
from verifier.runners.model import CaseResult, FinishedRun

PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
PACKAGE_FILE = r"(^|/)package\.json$"

SCRIPT = r"\.[cm]?[jt]sx?$"
_VALUE = r"[\"']?\s*:\s*(\[[^\]]*\]|[^,\n]*)"
_LOADED_FILE = re.compile(r" (?:-[cr]|--(?:config|require|import|file))[= ][\"']?([\w./-]+)")
# A project may test a loader of its own by starting the runner with it.
_PRODUCT = re.compile(r"(^|/)(src/|lib/|(index|register|loader)\.)")
_CALLED_SCRIPT = re.compile(r"\b(?:npm run|yarn(?: run)?|pnpm(?: run)?) ([\w:-]+)")
_ABOUT_TESTS = re.compile("test|spec|unit|jest|mocha")
_DOES_NOTHING = re.compile(r"\s*(echo|printf|true|exit 0|:|$)(\s|$)")
_IGNORES_STATUS = re.compile(r"(\|\||;)\s*(true|exit 0|:|echo\b[^;&|]*)\s*$")
_QUOTED_PATH = re.compile(r"[\"'](?:<rootDir>/|\./)?([\w@][\w./@-]*)[\"']")


class NodeRunner(Runner):
    """Stands for a runner of JavaScript. `detection.package_scripts` detects it by the attributes below."""

    test_files = r"\.(test|spec)\.[cm]?[jt]sx?$"
    source_files = f"{SCRIPT}|{PACKAGE_FILE}"
    manifests = ("package.json",)
    hook: ClassVar[StartupHook | None] = NODE_HOOK

    step: ClassVar[str] = NEVER
    """This finds the step of a script that starts it."""
    package: ClassVar[str | None] = None
    """A project that has this dependency and no test script is taken to use it."""
    package_key: ClassVar[str | None] = None
    """Its settings may be under this key of package.json."""

    def unscripted(self, folder: Folder) -> list[str] | None:
        """Return the command that starts it, if a package with no test script uses it."""
        dependencies = folder.package_section("dependencies") | folder.package_section("devDependencies")
        if self.package not in dependencies:
            return None
        return ["npx", "--no-install", *self.name.split()]

    def with_results(self, argv: Arguments) -> Arguments | None:
        if not re.search(self.step, " ".join(argv)) or re.search(self.clashes, " ".join(argv)):
            return None
        return [*self.launcher, *argv, *self.options]

    def select_files(self, argv: Arguments, files: list[str]) -> Arguments | None:
        # jest reads a path as a regular expression and vitest as plain text. These paths suit both.
        if not all(re.fullmatch(r"\w[\w./ @-]*", file) for file in files):
            return None
        arguments = self.arguments_in(argv)
        if arguments is None:
            has_paths = names_tests(argv, *self.name.split(), "jest", "vitest", "test", "run")
        else:
            has_paths = names_tests([self.name, *arguments], "run")
        if has_paths or (argv[0] == "npm" and "--" not in argv):
            return None
        return [*argv, *files]

    def select_cases(self, argv: Arguments, cases: Sequence[CaseResult]) -> Arguments | None:
        if any(case.is_load_failure and case.test.in_file != "(file)" for case in cases):
            return None
        return self.select_files(argv, sorted({case.test.file for case in cases}))

    def select_example(self, argv: Arguments, file: str, names: Sequence[str]) -> Arguments | None:
        if not re.fullmatch(r"\w[\w./ @-]*", file) or (argv[0] == "npm" and "--" not in argv):
            return None
        return [*argv, file]

    def ran_to_the_end(self, argv: Arguments, run: FinishedRun) -> bool:
        return "--bail=0" in argv

    def with_settings_of(self, path: str, text: str, other: str) -> str:
        if self.package_key is None:
            return text
        package, wanted = json.loads(text), json.loads(other or "{}")
        if package.get(self.package_key) == wanted.get(self.package_key):
            return text
        package.pop(self.package_key, None)
        if self.package_key in wanted:
            package[self.package_key] = wanted[self.package_key]
        return json.dumps(package, indent=2)


class TestScript(NodeRunner):
    """Stands for whichever runner the script `test` starts."""

    __test__ = False

    name = "test script"
    programs = ("npm", "pnpm", "yarn")
    shared_settings = PACKAGE_FILE
    hook = None
    names_no_file = True

    def with_settings_of(self, path: str, text: str, other: str) -> str:
        package, wanted = json.loads(text), _test_scripts(other)
        if "scripts" not in package or wanted.items() <= package["scripts"].items():
            return text
        package["scripts"] |= wanted
        return json.dumps(package, indent=2)

    def support_files(self, code: Sources, tests: Sources, changed: list[str]) -> set[str]:
        named: set[str] = set()
        for path, text in tests.named("package.json").items():
            with suppress(ValueError, AttributeError):
                steps = re.split(r"&&|\|\||;", ";".join(_test_scripts(text).values()))
                lines = " ".join(step for step in steps if re.search("jest|vitest|mocha|--test", step))
                named.update(posixpath.join(posixpath.dirname(path), name) for name in _LOADED_FILE.findall(lines))
        stems = {_without_suffix(name) for name in named}
        return {path for path in changed if _without_suffix(path) in stems and not _PRODUCT.search(path)}

    def forgery_in(self, settings: str) -> str | None:
        try:
            scripts = _test_scripts(settings)
        except (ValueError, AttributeError):
            return None
        for name, line in scripts.items():
            steps = re.split(r"&&|\|\||;", line)
            if all(map(_DOES_NOTHING.match, steps)) or _IGNORES_STATUS.search(line):
                return f'"{name}": "{line}"'
        return None


def _test_scripts(package: str) -> dict[str, str]:
    """Return the script `test`, and those that it calls to run tests. One that only builds belongs to the code."""
    scripts = json.loads(package or "{}").get("scripts", {})
    found: dict[str, str] = {}
    waiting = ["test"]
    while waiting:
        name = waiting.pop()
        if name in scripts and name not in found and _ABOUT_TESTS.search(f"{name} {scripts[name]}"):
            found[name] = str(scripts[name])
            waiting += _CALLED_SCRIPT.findall(found[name])
    return found


def setup_files(
    settings: str, tests: Sources, changed: list[str], keys: str = r"setupFiles\w*|globalSetup"
) -> set[str]:
    """Return the changed scripts that the files which match `settings` name as set-up files."""
    scripts = [path for path in changed if re.search(SCRIPT, path)]
    if not scripts:
        return set()
    named: set[str] = set()
    for source in tests.load(path for path in tests.paths if re.search(settings, path)).values():
        for value in re.findall(f"(?:{keys}){_VALUE}", source):
            named.update(f"/{_without_suffix(name)}" for name in _QUOTED_PATH.findall(value))
    return {path for path in scripts if f"/{_without_suffix(path)}".endswith(tuple(named))}


def _without_suffix(path: str) -> str:
    return re.sub(SCRIPT, "", str(PurePosixPath(path)))


RUNNER = TestScript()
