"""Reads which packages a manifest or a lock file asks for, in the languages whose packages a copy borrows."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatch
from typing import Any

Declared = tuple[str, str]
"""This is a package's name, and the versions of it that are asked for."""

_NAME = re.compile(r"\s*([A-Za-z0-9][\w.-]*)(.*)")
_QUOTED_REQUIREMENT = re.compile(r"""^\s+([\w.-]+)\s*([<>=~!]=?\s*\d.*)|["']([\w.-]+)\s*([<>=~!]=?\s*\d[^"']*)""", re.M)
_PNPM_PACKAGE = re.compile(r"""^  ['"]?/?(@?[^@\s'"]+)[@/]((?:\d|file:|https?:)[^\s('"]*?)['"]?[(:]""", re.MULTILINE)
_YARN_PACKAGE = re.compile(r"""^"?(@?[^@\s"]+)@.*:\r?\n  version:? "?([^"\s]+)""", re.MULTILINE)
_BUN_PACKAGE = re.compile(r"""\["(@?[^@"]+)@(\d[^"]*)\"""")
_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "require", "require-dev")


def language_of(path: str) -> str | None:
    """Return the ending of the source files whose packages this file declares, if it declares any."""
    return next((ending for ending, pattern, _ in _FILES if _matches(path, pattern)), None)


def declared_packages(path: str, content: bytes) -> set[Declared]:
    """Return what a file asks for. One that cannot be read asks for nothing."""
    read = next(read for _, pattern, read in _FILES if _matches(path, pattern))
    try:
        return set(read(content.decode("utf-8-sig", "replace")))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return set()


def _matches(path: str, pattern: str) -> bool:
    return fnmatch(f"/{path}", f"*/{pattern}")


def _manifest(text: str) -> Iterator[Declared]:
    manifest = json.loads(text)
    for section in _SECTIONS:
        yield from ((name, str(wanted)) for name, wanted in manifest.get(section, {}).items())


def _npm_lock(text: str) -> Iterator[Declared]:
    lock = json.loads(text)
    for place, package in (lock.get("packages") or lock["dependencies"]).items():
        if "packages" not in lock or "node_modules/" in place:
            yield place.rpartition("node_modules/")[2], package.get("version", "")


def _composer_lock(text: str) -> Iterator[Declared]:
    lock = json.loads(text)
    yield from ((package["name"], package["version"]) for package in lock["packages"] + lock.get("packages-dev", []))


def _pipenv_lock(text: str) -> Iterator[Declared]:
    lock = json.loads(text)
    for name, package in (lock["default"] | lock["develop"]).items():
        yield name, package.get("version", "")


def _python_lock(text: str) -> Iterator[Declared]:
    lock = tomllib.loads(text)
    for package in lock.get("package") or lock["packages"]:
        if {"editable", "virtual"}.isdisjoint(package.get("source", ())):
            yield package["name"], package.get("version", "")


def _requirements(text: str) -> Iterator[Declared]:
    for line in text.splitlines():
        if found := _NAME.match(line.partition(" #")[0].rstrip("\\")):
            yield found[1].lower(), "".join(found[2].split())


def _pyproject(text: str) -> Iterator[Declared]:
    settings = tomllib.loads(text)
    project, tools = settings.get("project", {}), settings.get("tool", {})
    groups: list[Any] = [project.get("dependencies", []), tools.get("uv", {}).get("dev-dependencies", [])]
    groups += [*project.get("optional-dependencies", {}).values(), *settings.get("dependency-groups", {}).values()]
    for group in groups:
        yield from _requirements("\n".join(entry for entry in group if isinstance(entry, str)))
    poetry = tools.get("poetry", {})
    for group in (poetry, *poetry.get("group", {}).values()):
        yield from ((name, str(wanted)) for name, wanted in group.get("dependencies", {}).items())


def _setup(text: str) -> Iterator[Declared]:
    for found in _QUOTED_REQUIREMENT.finditer(text):
        name, wanted = filter(None, found.groups())
        yield name.lower(), "".join(wanted.split())


_FILES: tuple[tuple[str, str, Callable[[str], Iterable[Declared]]], ...] = (
    (".js", "package.json", _manifest),
    (".js", "package-lock.json", _npm_lock),
    (".js", "npm-shrinkwrap.json", _npm_lock),
    (".js", "pnpm-lock.yaml", _PNPM_PACKAGE.findall),
    (".js", "yarn.lock", _YARN_PACKAGE.findall),
    (".js", "bun.lock", _BUN_PACKAGE.findall),
    (".php", "composer.json", _manifest),
    (".php", "composer.lock", _composer_lock),
    (".py", "pyproject.toml", _pyproject),
    (".py", "*requirements*.txt", _requirements),
    (".py", "constraints*.txt", _requirements),
    (".py", "setup.py", _setup),
    (".py", "setup.cfg", _setup),
    (".py", "Pipfile.lock", _pipenv_lock),
    *((".py", name, _python_lock) for name in ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")),
)
