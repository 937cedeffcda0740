"""Finds the files of a snapshot that mention a name, parses only those, and follows their imports."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import is_vendored
from verifier.analysis.syntax.markers import may_be_marked
from verifier.analysis.syntax.modules.go import read_go
from verifier.analysis.syntax.modules.javascript import read_javascript
from verifier.analysis.syntax.modules.model import ModuleUse, SourceModule
from verifier.analysis.syntax.modules.python import read_python
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import language_of, parse
from verifier.errors import ConfigError
from verifier.store.user_files import as_commented_object
from verifier.workspace import Workspace

_READERS = {"python": read_python, "javascript": read_javascript, "go": read_go}
_SAMPLES = re.compile(
    r"(^|/)_*(\w+[_-])?(fixtures?|templates?|snapshots?|samples?)_*/|tests?/(.*/)?data/|\{\{|\.min\.js$"
)
_MAX_GREP_WORDS = 30
"""Git searches once for each word, so for more it is quicker to read every file."""
_WORD = re.compile(r"\w+")
_LINK = re.compile(r"[\w./-]+")
"""A symbolic link reads as the path that it holds."""
_PYTHON_ENDINGS = ("/__init__.py", ".py", ".pyi", ".pyx", ".so", ".c", ".cpp", ".py.in")
_GIVEN_BY_PYTHON = ("__doc__", "__file__", "__name__", "__package__", "__path__")
_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts", ".json", ".vue", ".node")
_SCRIPT_ENDINGS = (
    *("", *_SCRIPT_SUFFIXES, "/package.json", *(f"/index{suffix}" for suffix in _SCRIPT_SUFFIXES)),
    *(f".{platform}{suffix}" for platform in ("ios", "native", "web") for suffix in _SCRIPT_SUFFIXES[:4]),
)
_COMPILED_FROM = {".js": (".ts", ".tsx", ".jsx", ".d.ts"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}


def is_indexed(path: str) -> bool:
    """Tell whether this is the project's own code in a language that is read, and no sample or template of code."""
    return language_of(path) in _READERS and not is_vendored(path) and not _SAMPLES.search(path)


def module_name(path: str) -> str:
    """Return the last part of what an import calls this file."""
    file = PurePosixPath(path)
    stem = file.name.partition(".")[0]
    if stem in ("__init__", "index") or file.suffix == ".go":
        return file.parent.name or stem
    return stem


def folders_above(path: str) -> Iterator[str]:
    """Yield the folders that hold a path, nearest first, each as a prefix: `a/b/`, `a/` and the empty one."""
    end = len(path)
    while end > 0:
        end = path.rfind("/", 0, end)
        yield path[: end + 1]


class ModuleIndex:
    def __init__(self, workspace: Workspace, tree: str, sources: Sources) -> None:
        self.sources = sources
        self._workspace, self._tree = workspace, tree
        self._modules: dict[str, SourceModule] = {}
        self._aliases: dict[str, list[tuple[str, str]]] = {}

    def module(self, path: str) -> SourceModule:
        """Return what a file holds. One that cannot be read has no known use, and may define anything."""
        if path not in self._modules:
            module = SourceModule(is_read=False, is_open=path in self.sources.paths)
            read = _READERS.get(language_of(path) or "")
            if read and module.is_open:
                source = self.sources.text(path)
                root, is_link = parse(path, source), bool(_LINK.fullmatch(source))
                if not (root.has_error or is_link or path in self.sources.read_errors):
                    module = self.sources.shared((read, path), lambda: read(path, root))
            self._modules[path] = module
        return self._modules[path]

    def mentioning(self, names: Iterable[str]) -> dict[str, set[str]]:
        """Return, for each name, the files that may mention it. They are loaded."""
        keys = {name: max(_WORD.findall(name), key=len, default="") for name in names}
        words = set(keys.values()) - {""}
        if len(words) <= _MAX_GREP_WORDS:
            paths = self._workspace.files_naming(self._tree, words)
        else:
            paths = [path for path in self.sources.paths if may_be_marked(path) or path.endswith(".json")]
        found: dict[str, set[str]] = defaultdict(set)
        for path, source in self.sources.load(path for path in paths if not is_vendored(path)).items():
            for word in words.intersection(_WORD.findall(source)):
                found[word].add(path)
        return {name: found[key] for name, key in keys.items()}

    def provider(self, importer: str, use: ModuleUse) -> str | None:
        """Return the file or folder that satisfies a use, or may. None says that nothing in the project does."""
        if importer.endswith(".py"):
            found = (self._in_python(place, use.names) for place in self.python_places(importer, use.module))
            return next(filter(None, found), None)
        file = self.script_file(importer, use.module)
        if file and use.names:
            return self._definer(file, use.names[0], set())
        return file

    def python_places(self, importer: str, module: str) -> list[str]:
        """Return the paths, without an ending, where an import may find the module."""
        relative = module.lstrip(".").replace(".", "/")
        if level := len(module) - len(module.lstrip(".")):
            return [os.path.normpath(os.path.join(importer, *[".."] * level, relative))]
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names:
            return []
        roots = self.python_roots.get(top, set())
        near = [f"{folder}{inner}" for folder in folders_above(importer) for inner in ("", "src/", "lib/")]
        chosen = [root for root in near if root in roots]
        is_near = any(root + top + ending in self.sources.paths for root in chosen for ending in _PYTHON_ENDINGS)
        for root in sorted(roots.difference(chosen)):
            # Another part's package may be installed, and may share a namespace with this one's.
            is_installable = root.endswith("src/") or f"{root}{top}/" in self._folders
            if (is_installable and not is_near) or self._sets_python_path:
                chosen.append(root)
        return [root + relative for root in chosen]

    def script_file(self, importer: str, module: str) -> str | None:
        module = module.partition("?")[0]
        places = self.aliased(importer, module)
        if module.startswith("."):
            places = [os.path.join(os.path.dirname(importer), module)]
        for place in map(os.path.normpath, places):
            stem, suffix = os.path.splitext(place)
            files = [place + ending for ending in _SCRIPT_ENDINGS if not module.endswith(("/", ".")) or "/" in ending]
            files += [stem + source for source in _COMPILED_FROM.get(suffix, ())]
            for file in files:
                if file.removeprefix("./") in self.sources.paths:
                    return file.removeprefix("./")
        return None

    def aliased(self, importer: str, module: str) -> list[str]:
        """Return the paths that the `paths` and `baseUrl` of TypeScript's settings give for a module."""
        places = []
        for folder in folders_above(importer):
            for pattern, target in self._aliases_in(folder):
                start, star, end = pattern.partition("*")
                if module == pattern or (star and module.startswith(start) and module.endswith(end)):
                    places.append(target.replace("*", module.removeprefix(start).removesuffix(end)))
        return places

    @cached_property
    def python_roots(self) -> dict[str, set[str]]:
        """Return, for each name that could start an import, the folders that would have to be on Python's path."""
        roots = defaultdict(set)
        for path in self.sources.paths:
            if path.endswith((".py", ".pyi", ".pyx")):
                for folder in folders_above(path):
                    if not folder or f"{folder}__init__.py" not in self.sources.paths:
                        roots[path[len(folder) :].partition("/")[0].partition(".")[0]].add(folder)
        return dict(roots)

    def _in_python(self, place: str, names: tuple[str, ...]) -> str | None:
        files = (os.path.normpath(place + ending) for ending in _PYTHON_ENDINGS)
        file = next((file for file in files if file in self.sources.paths), None)
        if names and self._in_python(inner := os.path.normpath(f"{place}/{names[0]}"), ()):
            # A package may have a function that is named as one of its modules is.
            is_hidden = file and any(use.names == names[:1] and use.module != "." for use in self.module(file).uses)
            return file if is_hidden else self._in_python(inner, names[1:])
        if not names:
            return file or (place if f"{place}/" in self._folders else None)
        if not file or names[0] in _GIVEN_BY_PYTHON:
            return file
        return self._definer(file, names[0], set())

    def _definer(self, file: str, name: str, seen: set[str]) -> str | None:
        """Return the file that gives a module this name: itself, or one whose names it passes on."""
        module = self.module(file)
        if name in module.names or module.is_open:
            return file
        seen.add(file)
        for star in module.stars:
            source = self.provider(file, ModuleUse(star, (), 0))
            if source is None:
                return file
            if source not in seen and (found := self._definer(source, name, seen)):
                return found
        return None

    def _aliases_in(self, folder: str) -> list[tuple[str, str]]:
        if folder not in self._aliases:
            self._aliases[folder] = aliases = []
            for name in ("tsconfig.json", "tsconfig.app.json", "tsconfig.base.json", "jsconfig.json"):
                with suppress(ConfigError, KeyError, AttributeError, TypeError):
                    settings = as_commented_object(self.sources.text(folder + name).encode(), name)["compilerOptions"]
                    base = os.path.join(folder, settings.get("baseUrl", ""))
                    for pattern, targets in settings.get("paths", {}).items():
                        aliases += [(pattern, os.path.join(base, target)) for target in targets]
                    if "baseUrl" in settings:
                        aliases.append(("*", f"{base}/*"))
        return self._aliases[folder]

    @cached_property
    def _sets_python_path(self) -> bool:
        words = ["sys.path", "pythonpath", "PYTHONPATH", "package_dir", "package-dir", "addsitedir"]
        return bool(self._workspace.files_naming(self._tree, words))

    @cached_property
    def _folders(self) -> set[str]:
        return {folder for path in self.sources.paths if path.endswith(".py") for folder in folders_above(path)}
