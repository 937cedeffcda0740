"""Defines what detection finds in a project: its automation's commands, and the programs that checks will run."""

from dataclasses import dataclass, field

from verifier.model.aliases import Json


@dataclass(frozen=True, slots=True)
class Script:
    """Holds shell text that a project's automation runs, such as one step of a workflow."""

    text: str
    """`analysis.shell.model.UNKNOWN` stands for what is only known when it runs."""
    source: str
    """This is the file that holds it, from the top of the project."""
    folder: str = "."
    env: dict[str, str] = field(default_factory=dict)
    job: str = ""
    """The scripts of one job run in order, on one checkout."""
    left_out_because: str | None = None
    """If this is set, the script does not decide whether a change is accepted, so it is never run."""
    files: Json = field(default_factory=dict)
    """For a hook of pre-commit, this is the `files` key of a `lint` check."""


@dataclass(frozen=True, slots=True)
class DetectedProgram:
    """Holds a command that is right on every machine. The fields from `junit` on are keys of its check."""

    name: str
    run: list[str]
    folder: str = "."
    """This is where it runs, from the top of the project."""
    names_tests: bool = True
    """This is false for a test command that gives only an exit status."""
    junit: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    runner: str | None = None
    defined_in: tuple[str, ...] = ()
    before: tuple["DetectedProgram", ...] = ()
    files: Json = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.name if self.folder == "." else f"{self.name} in {self.folder}"

    @property
    def keys(self) -> Json:
        """Return the keys of a check that runs it."""
        keys = {
            "run": self.run,
            "cwd": self.folder,
            "look_up": True,
            "junit": self.junit,
            "env": self.env,
            "runner": self.runner,
            "defined_in": list(self.defined_in),
            "before": [{"run": build.run, "cwd": build.folder} for build in self.before],
            "files": self.files,
        }
        return {key: value for key, value in keys.items() if value and value != "."}


@dataclass(frozen=True, slots=True)
class LeftOut:
    """Describes a step of the project's CI that no check runs."""

    source: str
    step: str
    why: str
    check: Json | None
    """This entry of `checks` would run it. It is None where no command on this machine would."""
