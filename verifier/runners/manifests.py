"""Tells whether what a file imports comes with its language, or from a package that the project declares."""

import json
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from verifier.analysis.syntax.layout import is_vendored
from verifier.analysis.syntax.modules.index import folders_above
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import language_of
from verifier.workspace.installed import package_name

_MANIFESTS = {
    "python": re.compile(
        r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|pixi\.toml|tox\.ini|noxfile\.py|environment[^/]*\.ya?ml"
        r"|[^/]*requirements[^/]*(/[^/]+)?\.(txt|in))$"
    ),
    "javascript": re.compile(r"(^|/)package\.json$"),
    "go": re.compile(r"(^|/)go\.mod$"),
}
_DECLARES = re.compile(r"^\[(project|tool\.poetry|dependency-groups|packages|dependencies)|install_requires", re.M)
_PYTHON_ENTRY = re.compile(r"""(?:^[ \t-]*|["']|(?:deps|requires) *= *|egg=)([A-Za-z][\w.-]*)""", re.MULTILINE)
_INLINE_SCRIPT = re.compile(r"^# /// script$", re.MULTILINE)
_GO_ENTRY = re.compile(r"^(?:module|require|replace)?[ \t]+\"?([\w.~-]+(?:/[\w.~-]+)*)", re.MULTILINE)
_NODE_PACKAGE = re.compile(r"(@\w[\w.-]*/)?\w[\w.-]*(?=/|$)")
_SETS_ALIASES = re.compile(
    r"(^|/)([^/]*\.(config|conf)\.\w+|[tj]sconfig[^/]*\.json|deno\.jsonc?|\.babelrc|[^/]*\.d\.ts)$"
)

# Other versions of Python have some of these, and the rest are there wherever tests are run.
_WITH_PYTHON = sys.stdlib_module_names | {
    *("annotationlib", "compression", "distutils", "imp", "tomllib", "__main__", "_typeshed"),
    *("pip", "pkg_resources", "setuptools", "pytest", "_pytest", "nox"),
}
_WITH_NODE = {
    *("assert", "async_hooks", "buffer", "child_process", "cluster", "console", "constants", "crypto", "dgram"),
    *("diagnostics_channel", "dns", "domain", "events", "fs", "http", "http2", "https", "inspector", "module", "net"),
    *("os", "path", "perf_hooks", "process", "punycode", "querystring", "readline", "repl", "stream", "string_decoder"),
    *("timers", "tls", "trace_events", "tty", "url", "util", "v8", "vm", "wasi", "worker_threads", "zlib", "bun"),
    *("@jest/globals", "k6", "vscode"),
}
_IMPORTED_AS = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "biopython": "bio",
    "djangorestframework": "rest_framework",
    "grpcio": "grpc",
    "matplotlib": "mpl_toolkits",
    "mysqlclient": "mysqldb",
    "opencv-python": "cv2",
    "opencv-python-headless": "cv2",
    "pillow": "pil",
    "protobuf": "google",
    "pycryptodome": "crypto",
    "pymongo": "bson",
    "pymupdf": "fitz",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
    "dnspython": "dns",
    "gitpython": "git",
    "pywin32": "win32api",
}
"""These are the usual packages whose import name cannot be told from their own, for when none is installed."""


def is_manifest(path: str) -> bool:
    return any(pattern.search(path) for pattern in _MANIFESTS.values()) and not is_vendored(path)


def imported_package(path: str, module: str) -> str:
    """Return the package that an import in this file needs, or nothing if the import is relative, or an alias."""
    if path.endswith(".py"):
        return module.partition(".")[0]
    if path.endswith(".go"):
        return module if "." in module.partition("/")[0] else ""
    found = _NODE_PACKAGE.match(module)
    return found[0] if found else ""


def import_names(package: str) -> set[str]:
    """Return, in lower case, the names under which a Python package is probably imported."""
    words = package_name(package).split("-")
    names = {"_".join(words[start:end]) for start in (0, 1) for end in range(start + 1, len(words) + 1)}
    names |= {name.replace("_", "") for name in names} | {name.removeprefix("py") for name in names}
    return (names | {_IMPORTED_AS.get(package_name(package), "")}) - {""}


class Manifests:
    """Reads the manifests of one snapshot. `environments` are folders of installed packages."""

    def __init__(self, sources: Sources, environments: Collection[str]) -> None:
        self._sources, self.environments = sources, environments
        self._provided: dict[tuple[str, str], set[str]] = {}

    def govern(self, path: str) -> bool:
        """Tell whether a manifest above this file lists its part's packages. A script may list its own."""
        if _INLINE_SCRIPT.search(self._sources.text(path)):
            return False
        for manifest in self._above(path):
            if not manifest.endswith((".toml", ".cfg", ".ini", ".py")) or _DECLARES.search(self._texts[manifest]):
                return True
        return False

    def provide(self, path: str, module: str) -> bool:
        package = imported_package(path, module)
        if path.endswith(".py"):
            if package in _WITH_PYTHON or package.lower() in self._provided_to(path):
                return True
            return not self._installers.get(package, set()).isdisjoint(self._provided_to(path))
        if path.endswith(".go"):
            return any(prefix.rstrip("/") in self._provided_to(path) for prefix in folders_above(f"{module}/"))
        types = f"@types/{package.removeprefix('@').replace('/', '__')}"
        return package in _WITH_NODE or not self._provided_to(path).isdisjoint((package, types))

    def may_be_alias(self, package: str) -> bool:
        return not self._aliases.isdisjoint((package, package.partition("/")[0]))

    def names_in(self, manifest: str) -> set[str]:
        """Return the packages that a manifest names. Python's take many forms, so other words come with them."""
        text = self._texts.get(manifest, "")
        if _MANIFESTS["go"].search(manifest):
            return set(_GO_ENTRY.findall(text))
        if _MANIFESTS["python"].search(manifest):
            return set(map(package_name, _PYTHON_ENTRY.findall(re.sub(r"(?m)(^|\s)#.*", "", text))))
        with suppress(ValueError, AttributeError, TypeError, RecursionError):
            settings = json.loads(text)
            sections = (value for key, value in settings.items() if key.lower().endswith("dependencies") and value)
            return set().union(*sections)
        return set()

    def _above(self, path: str) -> Iterator[str]:
        pattern = _MANIFESTS[language_of(path) or ""]
        for folder in folders_above(path):
            yield from filter(pattern.search, self._by_folder.get(folder, ()))

    def _provided_to(self, path: str) -> set[str]:
        key = (language_of(path) or "", next(folders_above(path)))
        if key not in self._provided:
            names = set().union(*map(self.names_in, self._above(path)))
            if path.endswith(".py"):
                names = names.union(*map(import_names, names))
            self._provided[key] = names | self.own_packages
        return self._provided[key]

    @cached_property
    def _texts(self) -> dict[str, str]:
        return self._sources.load(filter(is_manifest, self._sources.paths))

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        """Return the manifests that hold for each folder. A file of requirements may be one folder further down."""
        found: dict[str, list[str]] = {}
        for path in self._texts:
            for folder in list(folders_above(path))[: 2 if path.endswith((".txt", ".in")) else 1]:
                found.setdefault(folder, []).append(path)
        return found

    @cached_property
    def own_packages(self) -> set[str]:
        """Return the names of the repository's own packages and modules, which a workspace links to each other."""
        own = re.compile(r'"name"\s*:\s*"([^"]+)"|^module\s+(\S+)', re.MULTILINE)
        return {found[1] or found[2] for text in self._texts.values() if (found := own.search(text))}

    @cached_property
    def _aliases(self) -> set[str]:
        """Return the names that the settings of a bundler or a compiler may give to the project's own files."""
        key = re.compile(r"""(?:find: *|declare module )["']([^"'*]+)|(?<![@\w/.-])([@\w/.-]+?)(?:/\*)?["']?\s*:""")
        texts = self._sources.load(filter(_SETS_ALIASES.search, self._sources.paths)).values()
        return {found[1] or found[2] for text in texts for found in key.finditer(text)}

    @cached_property
    def _installers(self) -> dict[str, set[str]]:
        """Return the installed Python packages that have each top-level module."""
        found: dict[str, set[str]] = {}
        for folder in self.environments:
            for record in Path(folder).glob("*.dist-info/RECORD"):
                with suppress(OSError):
                    for module in set(re.findall(r"(?m)^\w+", record.read_text(encoding="utf-8", errors="replace"))):
                        found.setdefault(module, set()).add(package_name(record.parent.name.partition("-")[0]))
        return found
