"""Defines a program that a project is set up for."""

from dataclasses import dataclass, field

from verifier.model.aliases import Json


@dataclass(frozen=True, slots=True)
class DetectedProgram:
    name: str
    run: list[str]
    folder: str = "."
    """This is where it runs, from the top of the project."""
    junit: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    missing: str | None = None
    """This says why it cannot run on this machine."""
    sources: tuple[str, ...] = ()
    """These are globs for the files of its language."""
    names_tests: bool = True
    """This is false for a test command that gives only an exit status."""

    @property
    def label(self) -> str:
        return self.name if self.folder == "." else f"{self.name} in {self.folder}"

    @property
    def keys(self) -> Json:
        """Return the keys of a check that runs it."""
        keys = {"run": self.run, "cwd": self.folder, "junit": self.junit, "env": self.env}
        return {key: value for key, value in keys.items() if value and value != "."}
