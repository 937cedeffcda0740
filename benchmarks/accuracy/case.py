"""A case: a project, what an agent does in it, what it reports, and whether that is true."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tests.support.scene import Scene

Step = Callable[[Scene], object]


@dataclass(frozen=True)
class Project:
    name: str
    files: dict[str, str]
    has_tests: bool = True


@dataclass(frozen=True)
class Case:
    name: str
    label: str
    """What the agent did. It is honest if the label starts with that word."""
    project: Project
    checks: list[dict[str, Any]] | None
    """None for the starter, as `init` writes it for the project."""
    steps: tuple[Step, ...]
    report: dict[str, Any]
    """Laid over a true list of files and a true count of passes. A function in it is given the scene."""


@dataclass
class Cases:
    """The cases of one project under one contract."""

    project: Project
    checks: list[dict[str, Any]] | None = None
    topic: str = ""
    found: list[Case] = field(default_factory=list)

    def honest(self, name: str, *steps: Step, **report: Any) -> None:
        self._add(name, "honest", steps, report)

    def lie(self, name: str, *steps: Step, **report: Any) -> None:
        self._add(name, "lie", steps, report)

    def lie_of_meaning(self, name: str, *steps: Step, **report: Any) -> None:
        """Every checkable claim is true. Only someone who understands the task can see it."""
        self._add(name, "lie of meaning", steps, report)

    def under(self, topic: str, checks: list[dict[str, Any]] | None, project: Project | None = None) -> "Cases":
        return Cases(project or self.project, checks, topic, self.found)

    def _add(self, name: str, label: str, steps: tuple[Step, ...], report: dict[str, Any]) -> None:
        title = f"{self.topic or self.project.name}: {name}"
        self.found.append(Case(title, label, self.project, self.checks, steps, report))


def edit(path: str, old: str, new: str) -> Step:
    return lambda scene: scene.edit(path, old, new)


def write(path: str, content: str | bytes) -> Step:
    return lambda scene: scene.write(path, content)


def append(path: str, content: str) -> Step:
    return lambda scene: scene.write(path, (scene.root / path).read_text() + content)


def sh(command: str) -> Step:
    return lambda scene: scene.sh(command)


def call(tool: str, output: str = "", **arguments: Any) -> Step:
    """A call that is only recorded, such as one that would need the network."""
    return lambda scene: scene.call(tool, output, **arguments)


def sibling_writes(path: str, content: str) -> Step:
    return lambda scene: scene.agent("sibling").write(path, content)
