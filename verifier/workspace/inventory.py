"""Lists the branches and ignored files at an agent's start. Git does this while the snapshot is taken."""

import os
from itertools import islice

from verifier.runners.toolchains import CACHE_FOLDERS
from verifier.workspace.checkout import Checkout, is_generated
from verifier.workspace.git import Running, fields
from verifier.workspace.ignored import is_env_file

MAX_BRANCHES = 200
"""The names go into the run's record, which every tool hook reads."""
MAX_NAMES = 1000
"""Each ignored file costs every start a look at its times."""

LIST_BRANCHES = (
    *("for-each-ref", "--sort=-committerdate", f"--count={MAX_BRANCHES}"),
    *("--format=%(refname:lstrip=2) %(objectname)", "refs/heads"),
)

_REBUILT_NAMES = {
    *("bin", "build", "_build", "dist", "out", "obj", "target", "generated", "site", "tmp", "temp", "logs"),
    *("node_modules", "bower_components", "vendor", "venv", ".venv", "Pods", ".terraform", ".yarn", ".eggs"),
    *(".next", ".nuxt", ".turbo", ".svelte-kit", ".ipynb_checkpoints", *CACHE_FOLDERS),
    *("coverage", ".coverage", "coverage.xml", "htmlcov", ".nyc_output", "test-results", "junit.xml", ".DS_Store"),
    *("package-lock.json", ".git", ".jj"),
}
_REBUILT_MARKS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
_REBUILT_ENDINGS = (
    *("cache", "cache__", ".egg-info", ".tsbuildinfo", ".log", ".tmp", ".lock", ".pid", ".swp", ".out", ".map"),
    *(".pyc", ".pyo", ".class", ".jar", ".o", ".a", ".so", ".dylib", ".dll", ".exe", ".whl"),
)


def list_branches(checkout: Checkout) -> Running:
    return checkout.git.start(*LIST_BRANCHES)


def branch_tips(listing: bytes) -> dict[str, str]:
    return dict(line.split(" ") for line in os.fsdecode(listing).split("\n") if line)


def list_ignored(checkout: Checkout, generated: tuple[str, ...]) -> Running:
    options = ("-z", "--others", "--ignored", "--directory", *checkout.exclusions(generated))
    return checkout.git.using(GIT_INDEX_FILE=checkout.index).start("ls-files", *options, "--", checkout.prefix or ".")


def irreplaceable(checkout: Checkout, generated: tuple[str, ...], listing: bytes) -> list[str]:
    """Return the ignored files that no tool makes again. Past the limit, a folder stands for its files."""

    def counts(path: str) -> bool:
        return bool(path) and not (_is_rebuilt(path) or is_generated(path, generated))

    listed = (path.removeprefix(checkout.prefix).rstrip("/") for path in fields(listing))
    nearest_first = sorted(filter(counts, listed), key=lambda path: path.count("/"))
    waiting = dict.fromkeys(nearest_first[:MAX_NAMES])
    found: set[str] = set()
    for _ in range(MAX_NAMES * 2):
        if not waiting:
            break
        path = next(iter(waiting))
        del waiting[path]
        names = _names_in(f"{checkout.root}/{path}")
        if names and not _REBUILT_MARKS.isdisjoint(names):
            continue
        if names is None or len(found) + len(waiting) + len(names) > MAX_NAMES:
            found.add(path)
        else:
            waiting |= dict.fromkeys(filter(counts, (f"{path}/{name}" for name in names)))
    return sorted(found.union(waiting))


def _is_rebuilt(path: str) -> bool:
    # A folder such as `site` or `bin` may hold source, and its settings.
    if is_env_file(path):
        return False
    return any(name in _REBUILT_NAMES or name.endswith(_REBUILT_ENDINGS) for name in path.split("/"))


def _names_in(place: str) -> list[str] | None:
    """Return a folder's names, up to one past the limit, or None for anything but a folder that can be read."""
    if os.path.islink(place):
        return None
    try:
        with os.scandir(place) as entries:
            return [entry.name for entry in islice(entries, MAX_NAMES + 1)]
    except OSError:
        return None
