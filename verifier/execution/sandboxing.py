"""Starts a program through the host's own sandbox tool."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from verifier import hosts
from verifier.errors import CannotJudge
from verifier.execution.model import Confinement
from verifier.execution.scratch import open_scratch_folders
from verifier.execution.shelf import SHELF
from verifier.model.permissions import SandboxedRun

_MAX_OUTPUT_SHOWN = 500
# It runs inside the sandbox. Its status file tells the program's failure from the tool's, which exit statuses do not.
# Go and uv cannot work without a cache that they may write.
_LAUNCHER = """status=$1 cache=$2; cd "$3" || exit; export TMPDIR="$4" NODE_OPTIONS="$5"
[ -z "$6" ] || export PATH="$6"
shift 6
export GOCACHE="$cache/go" GOLANGCI_LINT_CACHE="$cache/golangci-lint" STATICCHECK_CACHE="$cache/staticcheck"
[ -w "${UV_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/uv}" ] || export UV_CACHE_DIR="$cache/uv"
case $1 in */*) [ -x "$1" ] ;; *) command -v -- "$1" >/dev/null ;; esac || { echo missing >"$status"; exit; }
(exec "$@")
echo $? >"$status"
"""


class SandboxedLaunch:
    """Holds the command, folder and variables that run `argv` in `cwd` inside the sandbox.

    The sandbox tool itself gets `outer_path` for its PATH, so that it starts none of the project's programs.
    """

    def __init__(
        self,
        confinement: Confinement,
        argv: Sequence[str],
        *,
        root: Path,
        cwd: Path,
        env: Mapping[str, str],
        scratch: Path,
        outer_path: str,
    ) -> None:
        self._program = argv[0]
        self._host = hosts.named(confinement.sandbox.host)
        self._status = scratch / "sandbox-status"
        # A tool puts placeholders in the folder that it starts in, so that is none of the user's.
        self.cwd = scratch / "sandbox"
        temporary, cache = scratch / "tmp", Path(confinement.cache)
        for folder in (self.cwd, temporary, cache):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        hidden = (*confinement.hidden, str(SHELF.folder()))
        run = SandboxedRun(
            scratch=str(self.cwd),
            writable=[os.path.realpath(folder) for folder in (*open_scratch_folders(), cache)],
            hidden=[os.path.realpath(folder) for folder in hidden if os.path.isdir(folder)],
            counterparts=partial(counterparts, confinement.checkouts, root),
        )
        # With it, a tool that runs on Node would load the project's code before the sandbox is up.
        self.env = {name: value for name, value in env.items() if name != "NODE_OPTIONS"}
        inner_path = ""
        if env.get("PATH", outer_path) != outer_path:
            inner_path, self.env["PATH"] = env["PATH"], outer_path
        script = shutil.copy(Path(__file__).with_name("node_output.cjs"), scratch)
        preload = f" --require={json.dumps(script, ensure_ascii=False)}"
        argv = [_with_preload(word, preload) for word in argv]
        settings = [self._status, cache, cwd, temporary, env.get("NODE_OPTIONS", "") + preload, inner_path]
        launcher = ["/bin/sh", "-c", _LAUNCHER, "sh", *map(str, settings)]
        self.argv = [*self._host.sandbox_command(confinement.sandbox, run), *launcher, *argv]

    def exit_status(self, output: str) -> int:
        """Return the program's own status. Raise CannotJudge if it never ran."""
        written = ""
        if self._status.exists():
            written = self._status.read_text(errors="replace").strip()
        if written == "missing":
            raise CannotJudge(f"cannot start {self._program}: No such file or directory")
        if not written.isdecimal():
            printed = output.strip()[-_MAX_OUTPUT_SHOWN:]
            raise CannotJudge(f"the sandbox of {self._host.title} did not run {self._program} to its end: {printed}")
        return int(written)


def _with_preload(word: str, preload: str) -> str:
    if word.startswith("NODE_OPTIONS="):
        return word + preload
    return word


def counterparts(checkouts: Sequence[str], root: Path, rule: str) -> list[str]:
    """Return what stands in `root` for a path or glob of the other checkouts, such as the copy of a hidden file."""
    found = []
    above, reaches_down, below = rule.partition("/**/")
    for checkout in map(Path, checkouts):
        if checkout == root:
            continue
        if reaches_down and checkout.is_relative_to(os.path.realpath(above or "/")):
            found.append(f"{root}/**/{below}")
            continue
        # The rule may name the checkout through a link, and may itself name a link.
        path = Path(os.path.realpath(os.path.dirname(rule)), os.path.basename(rule))
        if checkout not in path.parents:
            continue
        twin = root / path.relative_to(checkout)
        is_glob = any(character in str(path.relative_to(checkout)) for character in "*?[")
        # What the copy only links to is covered by the rule itself.
        if is_glob or (twin.exists() and twin.resolve().is_relative_to(root)):
            found.append(str(twin))
    return list(dict.fromkeys(found))
