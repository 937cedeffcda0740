"""Recognising a project's test runners, and the commands that run them with nothing more installed."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from verifier.errors import ConfigError

_PROBE_SECONDS = 20
_SEARCH_DEPTH = 4
_NOT_THE_PROJECTS = {"node_modules", "site-packages", "target", "third_party", "vendor", "venv"}
_PYTEST_FILES = ("test_*.py", "*_test.py", "conftest.py", "pytest.ini")
# Every runner is told to go on after a failure, so that an old failure hides no new one.
_PYTEST_OPTIONS = ["-q", "--maxfail=0", "--continue-on-collection-errors", "--junitxml={junit}"]
_NODE_OPTIONS = {
    "vitest": ["--run", "--reporter=json", "--passWithNoTests", "--bail=0"],
    "jest": ["--json", "--bail=0"],
}


@dataclass(frozen=True, slots=True)
class DetectedRunner:
    name: str
    run: list[str]
    junit: str | None = None

    @property
    def keys(self) -> dict[str, Any]:
        """The keys of a check that runs it."""
        return {"run": self.run} | ({"junit": self.junit} if self.junit else {})


def detect_runners(project: Path) -> list[DetectedRunner]:
    """The runners that the project uses and that are installed, with paths relative to it where possible."""
    return [runner for detect in (_cargo, _go, _maven, _pytest, _node) if (runner := detect(project))]


def _cargo(project: Path) -> DetectedRunner | None:
    if (project / "Cargo.toml").is_file() and shutil.which("cargo"):
        return DetectedRunner("cargo", ["cargo", "test", "--workspace", "--no-fail-fast"])
    return None


def _go(project: Path) -> DetectedRunner | None:
    if (project / "go.mod").is_file() and shutil.which("go"):
        return DetectedRunner("go", ["go", "test", "-json", "./..."])
    return None


def _maven(project: Path) -> DetectedRunner | None:
    program = "./mvnw" if os.access(project / "mvnw", os.X_OK) else "mvn"
    if (project / "pom.xml").is_file() and (program != "mvn" or shutil.which(program)):
        run = [program, "--batch-mode", "test", "-Dmaven.test.failure.ignore=true"]
        return DetectedRunner("maven", run, junit="**/target/surefire-reports/TEST-*.xml")
    return None


def _node(project: Path) -> DetectedRunner | None:
    manifest = project / "package.json"
    if not manifest.is_file():
        return None
    try:
        package = json.loads(manifest.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ConfigError(f"{manifest}: {error}") from None
    script = str(_section(package, "scripts").get("test"))
    dependencies = _section(package, "dependencies") | _section(package, "devDependencies")
    scripted = [name for name in _NODE_OPTIONS if re.search(rf"\b{name}\b", script)]
    for name in scripted or [name for name in _NODE_OPTIONS if name in dependencies]:
        # The script knows the project's configuration, but takes our options only if it is one plain command.
        if scripted and not re.search(r"[;&|<>]|--watch|--run|--reporter|--passWithNoTests|--bail", script):
            return DetectedRunner(name, ["npm", "test", "--silent", "--", *_NODE_OPTIONS[name]])
        return DetectedRunner(name, ["npx", "--no-install", name, *_NODE_OPTIONS[name]])
    return None


def _section(package: object, key: str) -> dict[str, object]:
    section = package.get(key) if isinstance(package, dict) else None
    return section if isinstance(section, dict) else {}


def _pytest(project: Path) -> DetectedRunner | None:
    if any(fnmatch(name, pattern) for name in _file_names(project) for pattern in _PYTEST_FILES):
        for command in _ways_to_run_pytest(project):
            return DetectedRunner("pytest", [*command, *_PYTEST_OPTIONS])
    return None


def _ways_to_run_pytest(project: Path) -> Iterator[list[str]]:
    """Best first. `python -m` puts the project on the import path, which many suites rely on."""
    module = ["-m", "pytest"]
    yield from _working(project, [".venv/bin/python", *module], ["venv/bin/python", *module])
    # These two are not tried, because they would create an environment.
    for manager in ("uv", "poetry"):
        if (project / f"{manager}.lock").is_file() and shutil.which(manager):
            yield [manager, "run", "python", *module]
    if active := os.environ.get("VIRTUAL_ENV"):
        folder = Path(active).resolve()
        if folder.is_relative_to(project.resolve()):
            folder = folder.relative_to(project.resolve())
        yield from _working(project, [str(folder / "bin/python"), *module])
    yield from _working(project, ["python", *module], ["python3", *module], ["pytest"])


def _working(project: Path, *commands: list[str]) -> Iterator[list[str]]:
    for command in commands:
        try:
            subprocess.run(
                [*command, "--version"], cwd=project, input=b"", capture_output=True, timeout=_PROBE_SECONDS, check=True
            )
        except (OSError, subprocess.SubprocessError):
            continue
        yield command


def _file_names(project: Path) -> Iterator[str]:
    for folder, subfolders, files in os.walk(project):
        if "pyvenv.cfg" in files or len(Path(folder).relative_to(project).parts) > _SEARCH_DEPTH:
            subfolders.clear()
        else:
            subfolders[:] = [name for name in subfolders if name not in _NOT_THE_PROJECTS and name[0] != "."]
            yield from files
