"""Keeps setuptools from taking our folders for packages. It refuses to build a project in which it finds several."""

import tomllib
from pathlib import Path

from verifier.errors import ConfigError
from verifier.store.files import read_bytes
from verifier.store.user_files import as_text

_EXPLICIT_KEYS = {"packages", "py-modules", "package-dir", "ext-modules"}
_NOT_SHIPPED = {"test", "tests", "doc", "docs", "example", "examples", "scripts", "tools", "benchmarks"}


def pin_discovery(root: Path) -> list[str]:
    """Name in pyproject.toml what setuptools finds by itself today, and return lines that say so."""
    file = root / "pyproject.toml"
    try:
        text = as_text(read_bytes(str(file)) or b"", file.name)
        content = tomllib.loads(text)
    except (ConfigError, tomllib.TOMLDecodeError):  # setuptools cannot build it either.
        return []
    backend = content.get("build-system", {}).get("build-backend", "")
    settings = content.get("tool", {}).get("setuptools", {})
    has_other_setup = any((root / name).exists() for name in ("src", "setup.py", "setup.cfg"))
    if not backend.startswith("setuptools") or has_other_setup or not _EXPLICIT_KEYS.isdisjoint(settings):
        return []
    name = str(content.get("project", {}).get("name", "")).replace("-", "_").lower()
    packages = [path.parent.name for path in root.glob("[!._]*/__init__.py") if path.parent.name not in _NOT_SHIPPED]
    if len(packages) == 1:
        table = f'[tool.setuptools.packages.find]\ninclude = ["{packages[0]}", "{packages[0]}.*"]\n'
    elif not packages and not settings and name.isidentifier() and (root / f"{name}.py").is_file():
        table = f'[tool.setuptools]\npy-modules = ["{name}"]\n'
    else:
        return ["setuptools will take verifier's folders for packages. Name your own in pyproject.toml"]
    line_end = "\r\n" if "\r\n" in text else "\n"
    with file.open("a", encoding="utf-8", newline=line_end) as opened:
        opened.write(f"\n{table}")
    return ["Named your package in pyproject.toml, since setuptools would take verifier's folders for packages too"]
