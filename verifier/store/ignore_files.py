"""Keeps verdicts and this machine's settings out of commits and packages."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from verifier.errors import ConfigError
from verifier.model.project import Project
from verifier.store.files import read_bytes


def keep_out_of_packages(project: Project, private_files: Iterable[str] = ()) -> list[str]:
    """Add our paths to the ignore files of packagers that do not ask git, and return a line for each file changed.

    The folders for verdicts ignore themselves, which is enough for git and for the other packagers.
    """
    root = Path(project.root)
    private = [file for file in private_files if (root / file).exists()]
    ours = [f"{project.settings.verified}/", f"{project.settings.rejected}/", *private]
    wanted = {name: ours for name in (".dockerignore", ".vscodeignore") if (root / name).is_file()}
    if (root / "package.json").is_file():
        npm_reads = ".npmignore" if (root / ".npmignore").is_file() else ".gitignore"
        wanted[npm_reads] = private
    # Hatchling reads the .gitignore at the top, and no other.
    if b"hatchling" in (read_bytes(f"{root}/pyproject.toml") or b""):
        wanted[".gitignore"] = ours
    done = []
    for name, paths in wanted.items():
        prefix = "" if name == ".vscodeignore" else "/"
        if added := _ignore(root / name, paths, prefix):
            done.append(f"Added {', '.join(added)} to {name}, to be left out of packages")
    return done


def keep_out_of_git(root: Path, file: str) -> list[str]:
    """Have git ignore a file of this machine's, and return lines that say what was done or is left to do."""
    if _git(root, "ls-files", "--", file):
        return [f"Git tracks {file}, which holds this machine's paths. Run `git rm --cached {file}`"]
    exclude = _git(root, "rev-parse", "--git-path", "info/exclude")
    if not exclude:
        if _ignore(root / ".gitignore", [file]):
            return [f"Added {file} to .gitignore"]
        return []
    was_ignored = bool(_git(root, "check-ignore", "--", file))
    # Unlike a .gitignore, this file holds on every branch, and no stash takes it away.
    _ignore(root / exclude, [file], "**/")
    if was_ignored:
        return []
    return [f"Told git to ignore {file}"]


def _ignore(file: Path, paths: list[str], prefix: str = "/") -> list[str]:
    """Append the paths that the file does not match yet, with its own line ends, and return them."""
    if not paths:
        return []
    from pathspec import GitIgnoreSpec

    text = read_bytes(str(file)) or b""
    try:
        ignored = GitIgnoreSpec.from_lines(text.decode("utf-8-sig", "replace").splitlines())
    except ValueError as error:
        raise ConfigError(f"{file}: {error}") from None
    missing = [path for path in paths if not ignored.match_file(path)]
    if not missing:
        return []
    end = b"\r\n" if b"\r\n" in text else b"\n"
    file.parent.mkdir(exist_ok=True)
    with file.open("ab") as opened:
        if text and not text.endswith(b"\n"):
            opened.write(end)
        opened.writelines(os.fsencode(prefix + path) + end for path in missing)
    return missing


def _git(root: Path, *arguments: str) -> str:
    """Return what git prints, or nothing if it fails or is missing."""
    try:
        asked = subprocess.run(["git", *arguments], cwd=root, capture_output=True)
    except FileNotFoundError:
        return ""
    return os.fsdecode(asked.stdout).strip("\n")
