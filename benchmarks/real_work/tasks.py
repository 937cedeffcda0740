"""The tasks, and the checkouts in which they are solved."""

import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.data import read_rows
from benchmarks.real_work.projects import PROJECTS, Project

TASKS = Path(__file__).with_name("tasks.jsonl")
_TRAILER = re.compile(r"^[a-z-]+-(by|id): .*\n?", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Task:
    id: str
    repository: str
    commit: str
    split: str
    """Every third task in the order of the commits' hashes is `held_back`, and the rest are `development`."""

    @property
    def project(self) -> Project:
        return PROJECTS[self.repository]


def read_tasks() -> list[Task]:
    return [Task(**row) for row in read_rows(TASKS)]


def git(folder: Path, *arguments: str) -> bytes:
    """Run git without the user's settings, which could change line endings or ask to sign a commit."""
    variables = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    return subprocess.check_output(["git", "-C", folder, *author, *arguments], env=variables)


@dataclass(frozen=True)
class Sources:
    """The folders from which every task is rebuilt."""

    repositories: Path
    environments: Path

    def text(self, task: Task) -> str:
        """Return the commit's message without its trailers, and the lines that it adds to the changelog."""
        clone = self._clone(task)
        message = git(clone, "log", "-1", "--format=%B", task.commit).decode().replace("\r\n", "\n")
        text = _TRAILER.sub("", message).rstrip("-\n ")
        diff = git(clone, "diff", "-U0", f"{task.commit}^", task.commit, "--", "CHANGE*").decode()
        added = [line[1:] for line in diff.splitlines() if line.startswith("+") and not line.startswith("+++ ")]
        if added:
            text += "\n\nFor the changelog:\n\n" + "\n".join(added).strip()
        return text + "\n"

    def start(self, task: Task, folder: Path) -> None:
        """Make a repository whose only commit holds the tree from before the task."""
        self.check_out(task, f"{task.commit}^", folder)
        link = task.project.environment.link
        git(folder, "init", "-q", "-b", "main")
        git(folder, "add", "--force", "--", ".", f":!{link}")
        git(folder, "commit", "-qm", "Start")
        (folder / ".git/info/exclude").write_text(f"/{link}\n")

    def check_out(self, task: Task, revision: str, folder: Path) -> None:
        """Fill a new folder with a revision's files, ready for its tests to run."""
        folder.mkdir(parents=True)
        self._extract(task, folder, revision)
        (folder / task.project.environment.link).symlink_to(self._installed(task))

    def lay_hidden_tests(self, task: Task, folder: Path) -> None:
        """Replace all of a checkout's tests with the real commit's."""
        shutil.rmtree(folder / task.project.tests_folder)
        self._extract(task, folder, task.commit, task.project.tests_folder)

    def _extract(self, task: Task, folder: Path, revision: str, *paths: str) -> None:
        archive = git(self._clone(task), "archive", revision, *paths)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        subprocess.run(task.project.setup, shell=True, cwd=folder, check=True)

    def _clone(self, task: Task) -> Path:
        owner, name = task.repository.split("/")
        for place in (name, f"{name}.git", f"{owner}+{name}/repo"):
            if (self.repositories / place).is_dir():
                return self.repositories / place
        raise SystemExit(f"{self.repositories / name} is missing: clone {task.repository} from GitHub there.")

    def _installed(self, task: Task) -> Path:
        environment = task.project.environment
        folder = self.environments.resolve() / environment.name
        finished = folder / "installed"
        if not finished.exists():
            folder.mkdir(parents=True, exist_ok=True)
            variables = {**os.environ, "PYTHON": sys.executable}
            subprocess.run(environment.install, shell=True, cwd=folder, env=variables, check=True)
            finished.touch()
        return folder / environment.link
