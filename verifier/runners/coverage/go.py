"""Measures Go with the coverage of `go test`."""

import json
import os
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from verifier.runners.coverage.model import Coverage, Meter, Probe
from verifier.runners.go import RUNNER
from verifier.runners.model import MAX_RESULT_BYTES, FinishedRun
from verifier.workspace.folders import own_folders

_SETTINGS = "VERIFIER_GO_COVERAGE"
_BLOCK = re.compile(r"(.+):(\d+)\.(\d+),(\d+)\.(\d+) \d+ (\d+)$")
_MODULE = re.compile(r'^\ufeff?\s*module[\s(]+"?([^\s"]+)', re.MULTILINE)
_STARTS_PROGRAMS = re.compile(
    r'\.Command(?:\(|Context\([\w.()]+, )(?!"git"|&)|exec\.Cmd\b|\.StartProcess\(|syscall\.\w*Exec\('
    r"|/(testscript|icmd|gexec|go-cmdtest|testcontainers-go|dockertest)\b"
)
_QUOTED_PATH = re.compile(r'"([\w./~-]+)"')

Blocks = dict[tuple[tuple[int, int], tuple[int, int]], bool]
"""This tells whether the code between two places of a file ran."""


class GoMeter(Meter):
    """Leaves settings for `with_go_coverage`, which notes each start of `go test` beside them."""

    files = r"(?<!_test)\.go$"

    def variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        if self.runner != RUNNER.name:
            return {}
        self._names = {probe.path: _import_name(self.root / probe.path) for probe in self.probes}
        packages = {str((self.root / path).parent): os.path.dirname(name) for path, name in self._names.items() if name}
        imports: defaultdict[str, set[str]] = defaultdict(set)
        programs, starters = set(), set()
        for file, text in _sources(self.root):
            package = os.path.dirname(_import_name(file)) or str(file.parent)
            imports[package].update(_QUOTED_PATH.findall(text))
            if re.search(r"^\ufeff?package main\b", text, re.MULTILINE):
                programs.add(package)
            is_test = re.search("test|e2e|integration", os.path.relpath(file, self.root)) or '"testing"' in text
            if is_test and _STARTS_PROGRAMS.search(text):
                starters.add(package)
        self._imported = set().union(*imports.values())
        self._starts_programs = bool(starters)
        # A test may start any of the project's programs, or its own binary.
        self._in_programs = _with_imports(programs | starters, imports) if starters else set()
        self._is_old = _is_before_1_20(environment)
        (self.scratch / "programs").mkdir()
        settings = {"packages": packages, "follows_programs": self._starts_programs and not self._is_old}
        (self.scratch / "settings").write_text(json.dumps(settings), encoding="utf-8")
        return {_SETTINGS: str(self.scratch)}

    def read(self) -> Coverage:
        starts = {file: json.loads(file.read_bytes()) for file in self.scratch.glob("start-*.json")}
        if not starts:
            return Coverage()
        # A profile of the project's own may be left from an earlier run, or be written twice.
        profiles = {Path(start["profile"]) for file, start in starts.items() if _is_newer(start["profile"], file)}
        blocks = _read_profiles([*profiles, *self._profile_of_programs()])
        is_whole = len(profiles) == len(starts)
        scopes = {start["scope"] for start in starts.values()}
        ran, missed = set(), set()
        for probe in self.probes:
            name = self._names[probe.path]
            has_run = _has_run(probe, blocks[name])
            # Unless told otherwise, Go counts only what a package's own tests run of it.
            is_counted = "own" not in scopes or os.path.dirname(name) not in self._imported
            is_counted &= os.path.dirname(name) not in self._in_programs
            was_left_out = bool(name) and not blocks[name] and scopes == {"probed"}
            if has_run:
                ran.add(probe)
            elif is_whole and "none" not in scopes and is_counted and (has_run is False or was_left_out):
                missed.add(probe)
        return Coverage(frozenset(ran), frozenset(missed))

    def _profile_of_programs(self) -> Iterator[Path]:
        """Yield the profile of the programs that tests built and ran, if there were any."""
        if any((self.scratch / "programs").glob("covcounters.*")):
            # This runs outside any sandbox, so it is the user's own `go` and not one on the run's PATH.
            command = ["go", "tool", "covdata", "textfmt", "-i=programs", "-o=programs.out"]
            variables = os.environ | {"GOTOOLCHAIN": "local", "GOFLAGS": ""}
            with suppress(OSError, subprocess.SubprocessError):
                subprocess.check_output(command, cwd=self.scratch, env=variables, stderr=subprocess.STDOUT, timeout=60)
                yield self.scratch / "programs.out"

    def saw_all(self, run: FinishedRun) -> bool:
        # A test program that dies writes no counts.
        return RUNNER.ran_to_the_end((), run) and not any(case.is_load_failure for case in run.cases or ())

    def may_have_broken(self, run: FinishedRun) -> bool:
        if not any(self.scratch.glob("start-*.json")):
            return False
        # An old Go links every measured package into every test, and a measured program may print a warning.
        if self._is_old or self._starts_programs:
            return True
        failed = [case for case in run.cases or () if case.status == "failed"]
        return not failed or any(case.is_load_failure for case in failed)


def with_go_coverage(argv: list[str], cwd: Path, environment: Mapping[str, str]) -> list[str]:
    """Return a command of `go test -json` with the options that measure it. The project's own options stay in force."""
    arguments = RUNNER.arguments_in(argv)
    if _SETTINGS not in environment or not arguments or "-json" not in arguments:
        return argv
    folder, flags = Path(environment[_SETTINGS]), environment.get("GOFLAGS", "")
    settings = json.loads((folder / "settings").read_bytes())
    words = [*flags.split(), *argv]
    cwd = (cwd / (_option(words, "C") or "")).resolve()
    record = folder / f"start-{time.time_ns()}-{os.getpid()}.json"
    added, profile = [], record.with_suffix(".out")
    if own_profile := _option(words, "coverprofile"):
        profile = cwd / (_option(words, "outputdir") or "") / own_profile
    else:
        added.append(f"-coverprofile={profile}")
    # The scope says whose choice the measured packages are: the project's, Go's default, or ours.
    if _option(words, "coverpkg"):
        scope = "chosen"
    elif any(re.match(r"--?(test\.)?cover", word) for word in words):
        scope = "own"
    else:
        scope = "probed"
        added.append("-coverpkg=" + ",".join(f"./{os.path.relpath(path, cwd)}" for path in settings["packages"]))
        if settings["follows_programs"] and not _option(words, "exec"):
            flags += " -coverpkg=" + ",".join(settings["packages"].values())
            added.append(f"-exec=env 'GOCOVERDIR={folder}/programs' 'GOFLAGS={flags}'")
    # Files that are named one by one belong to no package.
    if any(word.endswith(".go") for word in arguments):
        scope = "none"
    record.write_text(json.dumps({"profile": str(profile), "scope": scope}), encoding="utf-8")
    at = argv.index("-json") + 1
    return [*argv[:at], *added, *argv[at:]]


def _option(words: list[str], name: str) -> str | None:
    value = None
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if found := re.fullmatch(rf"--?(?:test\.)?{name}(?:=(.*))?", word):
            value = found[1] or following
    return value


def _import_name(file: Path) -> str:
    """Return what a profile calls a file, or nothing if that is not known."""
    if file.is_file() and not re.search(rb"^//line |/\*line ", file.read_bytes(), re.MULTILINE):
        for folder in file.parents:
            manifest = folder / "go.mod"
            if manifest.is_file() and (module := _MODULE.search(manifest.read_text("utf-8", "replace"))):
                return f"{module[1]}/{file.relative_to(folder)}"
    return ""


def _with_imports(packages: set[str], imports: Mapping[str, set[str]]) -> set[str]:
    found, pending = set(packages), list(packages)
    while pending:
        new = imports.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found


def _sources(root: Path) -> Iterator[tuple[Path, str]]:
    for folder, names in own_folders(root):
        for file in (Path(folder, name) for name in names if name.endswith(".go")):
            if file.is_file() and "vendor" not in file.relative_to(root).parts:
                yield file, file.read_text("utf-8", "replace")


def _is_before_1_20(environment: Mapping[str, str]) -> bool:
    for folder in os.get_exec_path(environment):
        # A shim has no such file.
        version = Path(folder, "go").resolve().parent.parent / "VERSION"
        if Path(folder, "go").is_file() and version.is_file():
            return bool(re.match(rb"go1\.1\d\b", version.read_bytes()))
    return False


def _is_newer(profile: str, than: Path) -> bool:
    if not os.path.isfile(profile):
        return False
    status = os.stat(profile)
    return 0 < status.st_size <= MAX_RESULT_BYTES and status.st_mtime >= than.stat().st_mtime


def _read_profiles(profiles: list[Path]) -> defaultdict[str, Blocks]:
    blocks: defaultdict[str, Blocks] = defaultdict(dict)
    for profile in profiles:
        with open(profile, encoding="utf-8", errors="replace") as lines:
            for found in filter(None, map(_BLOCK.match, lines)):
                line, column, last_line, last_column, count = map(int, found.groups()[1:])
                span = (line, column - 1), (last_line, last_column - 1)
                blocks[found[1]][span] = count > 0 or blocks[found[1]].get(span, False)
    return blocks


def _has_run(probe: Probe, blocks: Blocks) -> bool | None:
    around = [span for span in blocks if span[0] <= (probe.line, probe.column) < span[1]]
    return blocks[max(around)] if around else None
