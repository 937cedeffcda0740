"""Makes a JSON file of ours pass the project's own format check."""

import json
import os
import re
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verifier.errors import ConfigError
from verifier.hosts.json_text import JsonLayout, render
from verifier.hosts.rows import table
from verifier.model.aliases import Json
from verifier.store.folders import is_work_tree
from verifier.store.user_files import as_commented_object

FORMATTER_SECONDS = 20
_BIOME_FILES = ("biome.json", "biome.jsonc", ".biome.json", ".biome.jsonc")
# Prettier's settings may be JSON, YAML, TOML or JavaScript.
_PRETTIER_SETTING = re.compile(r"""(useTabs|tabWidth|printWidth|endOfLine)["']?\s*[:=]\s*["']?(\w+)""")


@dataclass(frozen=True)
class _Formatter:
    command: tuple[str, ...]
    """The command takes the file's path as one more argument, and its text on stdin."""
    folder: Path
    layout: JsonLayout
    """This is what the formatter's settings ask for, as far as they can be read without it."""


def formatted(path: Path, content: Json) -> bytes:
    """Return the bytes to write at `path`. A file that is there keeps its indentation and line ends."""
    path = Path(os.path.abspath(path))
    old = _text(path)
    formatter = _biome(path) or _prettier(path)
    layout = formatter.layout if formatter else _layout(_editor_settings(path))
    text = render(content, layout.as_in(old), old)
    if formatter and (new := _run(formatter, path, text, content)):
        new_layout = layout.as_in(new)
        if new_layout.as_in(old) == new_layout:
            text = new
    return text.encode(errors="backslashreplace")


def _biome(path: Path) -> _Formatter | None:
    config = _nearest(path, *_BIOME_FILES)
    sign = config
    if config is None and _prettier(path) is None:
        sign = _package_with(path, "@biomejs/biome")
    if sign is None:
        return None
    whole = _object(config) if config else {}
    options = table(whole.get("formatter")) | table(table(whole.get("json")).get("formatter"))
    is_included = all(_includes(scope, path.relative_to(sign.parent)) for scope in (table(whole.get("files")), options))
    if options.get("enabled") is False or (not is_included and _prettier(path)):
        return None
    settings = {"indent_style": "tab"}
    if options.get("useEditorconfig"):
        settings |= _editor_settings(path)
        settings.pop("max_line_length", None)  # Biome does not read it.
    names = {
        "indentStyle": "indent_style",
        "indentWidth": "indent_size",
        "lineWidth": "max_line_length",
        "lineEnding": "end_of_line",
    }
    settings |= {name: str(options[key]) for key, name in names.items() if key in options}
    return _Formatter(("biome", "format", "--stdin-file-path"), sign.parent, _layout(settings))


def _includes(scope: Json, file: Path) -> bool:
    """Tell whether Biome's settings include the file.

    It formats a text on stdin even for a path that they leave out.
    """
    from pathspec import GitIgnoreSpec

    try:
        globs = [str(glob).replace("!!", "!") for glob in scope.get("includes", ["**"])]
        return GitIgnoreSpec.from_lines(globs).match_file(file)
    except (TypeError, ValueError):
        return True


def _prettier(path: Path) -> _Formatter | None:
    sign = _nearest(path, ".prettierrc*", "prettier.config.*") or _package_with(path, "prettier")
    if sign is None:
        return None
    options = dict(_PRETTIER_SETTING.findall(_prettier_text(sign).partition("overrides")[0]))
    names = {"tabWidth": "indent_size", "printWidth": "max_line_length", "endOfLine": "end_of_line"}
    settings = _editor_settings(path) | {name: options[key] for key, name in names.items() if key in options}
    if "useTabs" in options:
        settings["indent_style"] = "tab" if options["useTabs"] == "true" else "space"
    return _Formatter(("prettier", "--stdin-filepath"), sign.parent, _layout(settings))


def _prettier_text(file: Path) -> str:
    """Return the part of the file that holds Prettier's settings."""
    if file.name == "package.json":
        return json.dumps(_object(file).get("prettier"))
    return _text(file)


def _editor_settings(path: Path) -> dict[str, str]:
    import editorconfig

    try:
        return dict(editorconfig.get_properties(str(path)))
    except (editorconfig.EditorConfigError, OSError, ValueError):
        return {}


def _layout(settings: dict[str, str]) -> JsonLayout:
    """Return the layout for settings that have the names that .editorconfig gives them."""
    size = _number(settings.get("indent_size"), _number(settings.get("tab_width"), JsonLayout.tab_width))
    indent = "\t" if settings.get("indent_style") == "tab" else " " * size
    newline = "\r\n" if settings.get("end_of_line") == "crlf" else "\n"
    width = _number(settings.get("max_line_length"), JsonLayout.width)
    return JsonLayout(indent=indent, newline=newline, width=width, tab_width=size)


def _number(text: str | None, default: int) -> int:
    if text and text.isdecimal() and len(text) <= 3:
        return int(text)
    return default


def _run(formatter: _Formatter, path: Path, text: str, content: Json) -> str | None:
    """Return None unless the formatter is installed, works, and changes nothing but the layout."""
    name, *options = formatter.command
    installed = _nearest(path, f"node_modules/.bin/{name}") or shutil.which(name)
    if installed is None:
        return None
    command = [str(installed), *options, str(path.relative_to(formatter.folder))]
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        done = subprocess.run(
            command, input=text.encode(), cwd=formatter.folder, capture_output=True, timeout=FORMATTER_SECONDS
        )
        if done.returncode == 0 and json.loads(done.stdout) == content:
            return done.stdout.decode()
    return None


def _folders_above(path: Path) -> list[Path]:
    """Return the file's folder and those above it, up to the top of its repository."""
    folders = []
    for folder in path.parents:
        folders.append(folder)
        if is_work_tree(str(folder)):
            break
    return folders


def _nearest(path: Path, *globs: str) -> Path | None:
    for folder in _folders_above(path):
        for glob in globs:
            if found := sorted(folder.glob(glob)):
                return found[0]
    return None


def _package_with(path: Path, name: str) -> Path | None:
    for folder in _folders_above(path):
        package = _object(folder / "package.json")
        if name in {**package, **table(package.get("dependencies")), **table(package.get("devDependencies"))}:
            return folder / "package.json"
    return None


def _object(path: Path) -> dict[str, Any]:
    """Return the file's object, or an empty one. Another tool's broken file is that tool's to report."""
    try:
        return as_commented_object(path.read_bytes(), path.name)
    except (OSError, ConfigError):
        return {}


def _text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig", errors="replace")
    except OSError:
        return ""
