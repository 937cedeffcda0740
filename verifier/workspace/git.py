"""Runs git, untouched by the GIT_* variables that name a repository and by settings that would leave traces."""

import os
import subprocess
from collections.abc import Iterable, Mapping

from verifier.errors import CannotJudge

TIMEOUT_SECONDS = 300

Entry = tuple[str, str]
"""An entry is the mode and the object of a path."""

# The first give the user's configuration, such as `safe.directory`. Our own settings come later, and so win.
# The others say how to reach a remote.
_CONFIGURATION = ("GIT_CONFIG_", "GIT_SSH", "GIT_SSL_", "GIT_ASKPASS", "GIT_HTTP_", "GIT_PROXY_", "GIT_ALLOW_PROTOCOL")
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_SETTINGS = (
    "color.diff=never",
    "color.grep=never",
    "color.ui=never",
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.looseCompression=1",
    "core.quotePath=false",
    "core.safecrlf=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "gc.auto=0",
    "grep.column=false",
    "grep.fullName=false",
    "grep.lineNumber=false",
    "grep.patternType=basic",
    "index.skipHash=true",
    "maintenance.auto=false",
    "submodule.recurse=false",
)


class GitError(CannotJudge):
    """Git ran, and refused."""


class _Process(subprocess.Popen[bytes]):
    def wait(self, timeout: float | None = None) -> int:
        # By now git has closed its pipes or been killed. A timed wait polls, which costs as much as git itself.
        return super().wait()


class Git:
    """This runs git in one folder. Calling it runs a command and gives its output.

    `session` is the environment whose git configuration applies, if that is not this process's: a worker serves many.
    """

    def __init__(
        self, folder: str, variables: Mapping[str, str] | None = None, session: Mapping[str, str] | None = None
    ) -> None:
        self.folder = folder
        self._variables = dict(variables or {})
        self._session = os.environ if session is None else session

    def using(self, **variables: str) -> "Git":
        return Git(self.folder, self._variables | variables, self._session)

    def __call__(self, *arguments: str, stdin: bytes = b"", check: bool = True) -> bytes:
        """Run a command and return its output. With `check` off, a failure gives no output instead of GitError."""
        return self.start(*arguments).output(stdin, check=check)

    def start(self, *arguments: str) -> "Running":
        inherited = {key: value for key, value in os.environ.items() if key[:4] != "GIT_" or key == "GIT_EXEC_PATH"}
        inherited |= {key: self._session[key] for key in self._session if key.startswith(_CONFIGURATION)}
        settings = []
        for setting in _SETTINGS:
            settings += ["-c", setting]
        try:
            process = _Process(
                ["git", "-C", self.folder, *settings, *arguments],
                env=inherited | _VARIABLES | self._variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            raise CannotJudge(f"cannot start git, which records the workspace: {error.strerror}") from None
        return Running(process, f"git {arguments[0]} in {self.folder}")


class Running:
    def __init__(self, process: _Process, name: str) -> None:
        self._process, self._name = process, name

    def __enter__(self) -> "Running":
        return self

    def __exit__(self, *_: object) -> None:
        if self._process.returncode is None:
            with self._process:
                self._process.kill()

    def output(self, stdin: bytes = b"", *, check: bool = True, no_match: int = 0) -> bytes:
        with self:
            try:
                output, complaint = self._process.communicate(stdin, TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                raise CannotJudge(f"{self._name} took more than {TIMEOUT_SECONDS} s") from None
        if not self._process.returncode:
            return output
        if check and self._process.returncode != no_match:
            raise GitError(f"{self._name} failed: {complaint.decode(errors='replace').strip()[-1000:]}")
        return b""


def fields(output: bytes) -> list[str]:
    """Return the parts of what a command prints under `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def set_entries(git: Git, entries: Mapping[str, Entry]) -> None:
    if entries:
        lines = (f"{mode} {name}\t{path}" for path, (mode, name) in entries.items())
        git("update-index", "--replace", "-z", "--index-info", stdin=records(lines))


def records(items: Iterable[str]) -> bytes:
    """Return input for a command that reads under `-z`."""
    return os.fsencode("".join(f"{item}\0" for item in items))
