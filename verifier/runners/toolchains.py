"""Names what runners and their build tools read and leave behind.

Snapshots need these names, so this module imports nothing and is loaded on a hook's path.
"""

CACHE_FOLDERS = (".gradle", ".hypothesis", ".mypy_cache", ".nox", ".pytest_cache", ".ruff_cache", ".tox")
LINTER_CACHES = (".mypy_cache",)
"""These hold in any checkout, since their tool compares each file's content. Without one it is many times slower."""
NODE_CACHE_FOLDERS = {".cache", ".tmp", ".vite", ".vite-temp", ".vitest"}
"""These are in `node_modules`."""
BUILD_FOLDERS = {"target": ("Cargo.toml", "pom.xml")}
"""A tool fills each folder again by itself, if one of these files is beside it."""
ONE_AT_A_TIME = ("cargo", "gradle", "gradlew", "mvn", "mvnw", "dotnet", "swift", "mix", "sbt", "ctest", "golangci-lint")
"""These lock a build folder or a cache, and on a copy they would build everything again."""
GENERATED_LOCK_FILES = {"Cargo.lock"}
"""A run of the tests writes these if there is none."""

PYTHON_PROGRAMS = r"\b(python[\d.]*|pytest)(\s|$)"
PYTHON_RUN_MARK = ".pytest_cache"
"""This folder in a fresh copy shows that Python ran there."""

BUILD_FOLDER_VARIABLES = {"CARGO_TARGET_DIR": "target", "CARGO_BUILD_BUILD_DIR": "target"}
"""Cargo trusts file times, so in a folder that checkouts share it would run one's build for another."""

INSTALLER_INPUTS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "**/requirements/*.txt", "constraints*.txt"),
    *("Pipfile", "environment.y*ml", ".python-version", "*.lock", "*.lockb", "pylock*.toml"),
    *("package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-*.yaml", ".npmrc", ".yarnrc*"),
    *("Cargo.toml", "go.mod", "go.sum", "go.work", "pom.xml", "*.gradle", "*.gradle.kts", "Gemfile", "Makefile"),
    "composer.json",
)
"""Package installers read these files by default."""
