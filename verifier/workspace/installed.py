"""Records the packages that are installed at an agent's start, which no snapshot holds."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TypedDict
from zlib import crc32

from verifier.store.files import decode, encode, read_bytes, write_bytes
from verifier.workspace.ignored import digest_of
from verifier.workspace.objects import refresh

MAX_IGNORED_ENTRIES = 1000
_ENVIRONMENT_VARIABLES = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT")


class Installed(TypedDict):
    root: str
    ignored: list[str]
    """These are the topmost ignored files and folders under `root`."""
    packages: dict[str, dict[str, str]]
    """This maps each folder of packages, by its real path, to the name and version of each package in it."""


def record_installed(root: str, store: str, ignored: list[str], session: Mapping[str, str]) -> str:
    """Write the record, and return its name."""
    nearest = sorted(ignored, key=lambda entry: entry.count("/"))[:MAX_IGNORED_ENTRIES]
    packages = {folder: packages_in(folder) for folder in package_folders(root, ignored, session)}
    content = encode({"root": root, "ignored": nearest, "packages": packages})
    name = digest_of(content)
    if not refresh(f"{store}/installed/{name}"):
        os.makedirs(f"{store}/installed", 0o700, exist_ok=True)
        write_bytes(f"{store}/installed/{name}", content, mode=0o600)
    return name


def read_installed(store: str, name: str | None) -> Installed:
    """Return a record. One that was never made, or is gone, is empty."""
    if name:
        with suppress(ValueError, KeyError):
            record = decode(read_bytes(f"{store}/installed/{name}") or b"")
            return {"root": record["root"], "ignored": record["ignored"], "packages": record["packages"]}
    return {"root": "", "ignored": [], "packages": {}}


def package_folders(root: str, ignored: list[str], session: Mapping[str, str]) -> set[str]:
    """Return the folders of packages in the workspace, above it, and in the active Python environment."""
    places = [f"{root}/{entry}" for entry in ignored]
    places += (os.path.join(root, session[name]) for name in _ENVIRONMENT_VARIABLES if session.get(name))
    on_path = (folder for folder in os.get_exec_path(session) if os.path.exists(f"{folder}/python3"))
    places.append(os.path.dirname(next(on_path, "")))
    above = root
    while above != os.path.dirname(above):
        places += (f"{above}/node_modules", f"{above}/.venv")
        above = os.path.dirname(above)
    return {os.path.realpath(folder) for place in filter(os.path.isdir, places) for folder in _folders_at(place)}


def packages_in(folder: str) -> dict[str, str]:
    """Return the version of each package. For one of Node's, a checksum of its manifest stands in."""
    if is_python_folder(folder):
        found = (name.rpartition(".")[0] for name in _names(folder) if name.endswith((".dist-info", ".egg-info")))
        return {package_name(name): version for name, _, version in (stem.partition("-") for stem in found)}
    if folder.endswith("/vendor"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            listed = decode(read_bytes(f"{folder}/composer/installed.json") or b"")["packages"]
            return {package["name"]: package["version"] for package in listed}
        return {}
    return {name: _node_version(f"{folder}/{name}") for name in _node_packages(folder)}


def is_python_folder(folder: str) -> bool:
    return folder.endswith("-packages")


def package_name(spelling: str) -> str:
    """Return the one spelling of a Python package's name."""
    return spelling.lower().replace("_", "-").replace(".", "-")


def _folders_at(place: str) -> Iterator[str]:
    if place.endswith("/node_modules") or os.path.exists(f"{place}/composer/installed.json"):
        yield place
        # Here pnpm links what the project's packages depend on.
        if os.path.isdir(hoisted := f"{place}/.pnpm/node_modules"):
            yield hoisted
    elif os.path.exists(f"{place}/bin/python3") or os.path.exists(f"{place}/pyvenv.cfg"):
        sites = (f"{place}/lib/{name}/site-packages" for name in _names(f"{place}/lib") if name.startswith("py"))
        yield from filter(os.path.isdir, sites)


def _node_packages(folder: str) -> Iterator[str]:
    for name in _names(folder):
        if name.startswith("@"):
            yield from (f"{name}/{inner}" for inner in _names(f"{folder}/{name}") if not inner.startswith("."))
        elif not name.startswith("."):
            yield name


def _node_version(package: str) -> str:
    try:
        # A link to a part of the project leads to that part in a copy too.
        if os.path.islink(package) and "/node_modules/" not in os.path.realpath(package):
            return "link"
        with open(f"{package}/package.json", "rb", buffering=0) as manifest:
            return f"{crc32(manifest.read()):08x}"
    except OSError:
        return ""


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
