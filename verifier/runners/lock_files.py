"""Lists the lock files, each with its manifest and the command that tells, offline, whether they are in step."""

import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from verifier.runners.declared_packages import Declared, declared_packages

OFFLINE = {
    "COREPACK_ENABLE_NETWORK": "0",
    "npm_config_manage_package_manager_versions": "false",
    "npm_config_update_notifier": "false",
    "RUSTUP_AUTO_INSTALL": "0",
    "COMPOSER_DISABLE_NETWORK": "1",
    "POETRY_VIRTUALENVS_CREATE": "false",
    "NO_COLOR": "1",
}
"""These keep the launchers of the tools from fetching another version."""


@dataclass(frozen=True)
class LockFile:
    name: str
    manifest: str
    wanted: Callable[[str], set[Declared]]
    """This reads the packages that the manifest asks for."""
    command: str = ""
    complaint: str = ""
    """This regular expression finds the command saying that they are out of step. Other failures show nothing."""
    records_ranges: bool = True
    """If this is set, any change to what the manifest asks for changes the lock file."""


def _declared(manifest: str, text: str) -> set[Declared]:
    return declared_packages(manifest, text.encode())


def _crates(text: str) -> set[Declared]:
    found: set[Declared] = set()
    with suppress(ValueError, AttributeError, TypeError):
        settings = tomllib.loads(text)
        for table in (settings, *settings.get("target", {}).values()):
            for section in ("dependencies", "dev-dependencies", "build-dependencies"):
                for name, wanted in table.get(section, {}).items():
                    found.add((wanted.get("package", name) if isinstance(wanted, dict) else name, ""))
    return found


def _gems(text: str) -> set[Declared]:
    found = re.findall(r"""(?m)^[ \t]*gem[ (]+["']([\w.-]+)["']((?:, *["'][^"'\n]*["'])*)""", text)
    return {(name, re.sub(r"""["'\s]""", "", wanted)) for name, wanted in found}


def _go_modules(text: str) -> set[Declared]:
    """Return each module with its version, as go.sum names it. One that is replaced needs no sum of its own."""
    replaced = set(re.findall(r"(?m)^(?:replace)?[ \t]+(\S+)(?: v\S+)? +=>", text))
    required = re.findall(r"(?m)^(?:require)?[ \t]+(\S+) (v\S+)", re.sub(r"(?s)exclude \(.*?\)", "", text))
    return {(f"{name} {version}", "") for name, version in required if name not in replaced}


_NODE = ("package.json", partial(_declared, "package.json"))
_PYTHON = ("pyproject.toml", partial(_declared, "pyproject.toml"))
_NPM = ("npm ls --package-lock-only --offline", r"(invalid|missing): ")
# An option comes first, since `pnpm install` would be read as a script of that name where pnpm is missing.
_PNPM = "pnpm --offline install --frozen-lockfile --lockfile-only --ignore-scripts"

LOCK_FILES = (
    LockFile("package-lock.json", *_NODE, *_NPM),
    LockFile("npm-shrinkwrap.json", *_NODE, *_NPM),
    LockFile("pnpm-lock.yaml", *_NODE, _PNPM, "ERR_PNPM_OUTDATED_LOCKFILE"),
    LockFile("yarn.lock", *_NODE),
    LockFile("bun.lock", *_NODE),
    LockFile("uv.lock", *_PYTHON, "uv lock --check --offline", "needs to be updated"),
    LockFile("poetry.lock", *_PYTHON, "poetry check --lock", "changed significantly|not consistent"),
    LockFile("pdm.lock", *_PYTHON),
    LockFile(
        "Cargo.lock",
        "Cargo.toml",
        _crates,
        "cargo metadata --locked --offline --format-version 1",
        "--locked was passed",
        records_ranges=False,
    ),
    LockFile("go.sum", "go.mod", _go_modules, records_ranges=False),
    LockFile("Gemfile.lock", "Gemfile", _gems),
    LockFile(
        "composer.lock",
        "composer.json",
        partial(_declared, "composer.json"),
        "composer validate --no-check-all --no-check-publish --no-plugins --no-scripts",
        "lock file is not up to date",
    ),
)
