"""A program that a project is set up for."""

from dataclasses import dataclass, field

from verifier.analysis.results.sources import source_for
from verifier.model.aliases import Json


@dataclass(frozen=True, slots=True)
class DetectedProgram:
    name: str
    run: list[str]
    folder: str = "."
    """Where it runs, from the top of the project."""
    junit: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    missing: str | None = None
    """Why it cannot run on this machine."""
    sources: tuple[str, ...] = ()
    """Globs for the files of its language."""

    @property
    def label(self) -> str:
        return self.name if self.folder == "." else f"{self.name} in {self.folder}"

    @property
    def names_tests(self) -> bool:
        return source_for(self.run, self.junit) is not None

    @property
    def keys(self) -> Json:
        """The keys of a check that runs it."""
        keys = {"run": self.run, "cwd": self.folder != "." and self.folder, "junit": self.junit, "env": self.env}
        return {key: value for key, value in keys.items() if value}
