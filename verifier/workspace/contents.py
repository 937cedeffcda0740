"""Reads the content of files whose git object is not what the working tree held: filtered files and large ones."""

import os
import stat
from collections.abc import Mapping
from io import BytesIO
from typing import BinaryIO

from verifier.workspace import large_files
from verifier.workspace.checkout import Checkout
from verifier.workspace.git import Entry, Git, fields, records

FILTER_ATTRIBUTES = ("filter", "ident", "working-tree-encoding")


class Contents:
    """This gives the content of some entries of one tree. Paths are relative to the workspace."""

    def __init__(self, checkout: Checkout, entries: Mapping[str, Entry]) -> None:
        self._checkout = checkout
        files = {path: name for path, (mode, name) in entries.items() if mode.startswith("100")}
        self.unstored = unstored(checkout, files)
        self.filtered = _filtered(checkout, files) - self.unstored
        self.paths = self.unstored | self.filtered
        self._names = {path: files[path] for path in self.paths}
        self._present = {path for path in self.paths if _is_readable(f"{checkout.root}/{path}")}
        self._sources = self._exact_sources()
        self.lost = sorted(self.unstored - self._sources.keys())
        """These are large files of which this version is neither kept nor in the workspace."""

    def open(self, path: str) -> BinaryIO | None:
        """Open the file's content. A lost file gives the version that the workspace has now, or None if it has none."""
        if path in self._sources:
            return open(self._sources[path], "rb")
        if path in self.filtered:
            place = self._checkout.prefix + path
            return BytesIO(self._checkout.git("cat-file", "--filters", f"--path={place}", self._names[path]))
        if path in self._present:
            return open(f"{self._checkout.root}/{path}", "rb")
        return None

    def versions(self, git: Git, entries: Mapping[str, Entry]) -> dict[str, str]:
        """Return for each regular file a text that stands for its mode and bytes. `git` has the tree as its index.

        A file whose bytes are not certain, such as a filter's output, gets a new text each time.
        """
        settings = os.fsdecode(git("config", "--get-regexp", r"^core\.(autocrlf|eol)$", check=False))
        versions = {path: mode + name + settings for path, (mode, name) in entries.items() if mode.startswith("100")}
        words = fields(git("check-attr", "--cached", "-z", "--all", "--stdin", stdin=records(versions)))
        for path, attribute, value in zip(words[::3], words[1::3], words[2::3], strict=True):
            versions[path] += f" {attribute}={value}"
            if attribute == "filter" and value != "unset" and path not in self.paths:
                versions[path] += os.urandom(8).hex()
        for path in self.paths:
            if path in self._sources:
                versions[path] += f" {self._sources[path]} {os.stat(self._sources[path]).st_ctime_ns}"
            else:
                versions[path] += os.urandom(8).hex()
        return versions

    def _exact_sources(self) -> dict[str, str]:
        """Return the file on disk that holds each path's exact content, where there is one.

        The working file is preferred to a smudge filter, which may not undo all that the clean filter did.
        """
        checkout = self._checkout
        kept = large_files.kept_copies(checkout.store)
        sources = {path: kept[name] for path, name in self._names.items() if name in kept}
        candidates = {checkout.prefix + path for path in self._present - sources.keys()}
        for place, (_, name) in large_files.hash_files(checkout, candidates).items():
            path = place.removeprefix(checkout.prefix)
            if name == self._names[path]:
                sources[path] = f"{checkout.root}/{path}"
        return sources


def unstored(checkout: Checkout, files: Mapping[str, str]) -> set[str]:
    """Return the large files that have no object, in the store or in the repository. `files` gives each path's hash."""
    large = large_files.registered(checkout.store).intersection(files.values())
    if not large:
        return set()
    answers = checkout.git("cat-file", "--batch-check", stdin="".join(f"{name}\n" for name in large).encode())
    missing = {line.split()[0] for line in answers.decode().splitlines() if line.endswith(" missing")}
    return {path for path, name in files.items() if name in missing}


def _filtered(checkout: Checkout, files: Mapping[str, str]) -> set[str]:
    if not files:
        return set()
    places = records(checkout.prefix + path for path in files)
    words = fields(checkout.git("check-attr", "-z", "--all", "--stdin", stdin=places))
    return {
        place.removeprefix(checkout.prefix)
        for place, attribute, value in zip(words[::3], words[1::3], words[2::3], strict=True)
        if attribute in FILTER_ATTRIBUTES and value != "unset"
    }


def _is_readable(place: str) -> bool:
    """Tell whether this is a readable, regular file with no link on the way to it."""
    is_direct = os.access(place, os.R_OK) and os.path.realpath(place) == place
    return is_direct and stat.S_ISREG(os.lstat(place).st_mode)
