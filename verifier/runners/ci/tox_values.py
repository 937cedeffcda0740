"""Gives the commands and variables of one tox environment, with their substitutions made."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from verifier.analysis.shell.model import UNKNOWN
from verifier.errors import ConfigError
from verifier.runners.ci.documents import as_list, as_mapping, as_texts, read_text
from verifier.runners.ci.scripts import TOP
from verifier.runners.ci.sessions import SCRATCH
from verifier.runners.ci.tox_settings import ToxSettings, assignments, current_key, lines_for
from verifier.runners.detection.folders import Folder

# These stand for text that must come through later substitutions and the splitting of words unchanged.
_OPEN, _CLOSE, _BIN, _ROOT = "\ue002", "\ue003", "\ue004", "\ue005"
_INNERMOST = re.compile(r"\{([^{}]*)\}")
_REFERENCE = re.compile(r"\{\[([^\[\]{}]+)\]([\w-]+)\}")
# Every environment gets the same folders, so that those with the same commands give the same script.
_CONSTANTS = {
    **dict.fromkeys(("toxinidir", "toxroot"), _ROOT),
    **dict.fromkeys(("envpython", "basepython"), "python"),
    **dict.fromkeys(("toxworkdir", "workdir"), f"{_ROOT}/{SCRATCH}"),
    **dict.fromkeys(("envtmpdir", "tempdir", "envdir", "envlogdir"), f"{_ROOT}/{SCRATCH}/tmp"),
    "envbindir": _BIN,
    "/": "/",
    ":": ":",
}


@dataclass
class ToxEnvironment:
    name: str
    settings: ToxSettings
    folder: Folder
    posargs: list[str]
    outer_env: Mapping[str, str]
    _being_filled: list[str] = field(default_factory=list)

    def text(self, key: str) -> str:
        return self._finished(" ".join(self._words(self._setting(key))))

    def commands(self, key: str) -> list[list[str]]:
        written = self._setting(key)
        if isinstance(written, str):
            commands = [_split(line) for line in self._filled(written).splitlines()]
        else:
            commands = [self._words(command) for command in self._items(written)]
        return [list(map(self._finished, words)) for words in commands if words]

    def variables(self) -> dict[str, str]:
        found = {name: self._finished(self._variable(name, "")) for name in self._assigned}
        # One that only passes on a variable that is not set would hide the value that it has when the check runs.
        return {name: value for name, value in found.items() if value or not self._assigned[name]}

    def _setting(self, key: str) -> object:
        return self._selected(self.settings.setting(self.name, key))

    def _selected(self, written: object) -> object:
        """Keep the lines of an INI value that are for this environment, and bring in those of other sections."""
        if self.settings.is_toml or not isinstance(written, str):
            return written
        lines = lines_for(self.name, self.settings.limit.spend_on(written), self.settings.limit)
        return _REFERENCE.sub(lambda found: str(self._selected(self._referred(found[1], found[2]))), lines)

    def _referred(self, section: str, key: str) -> object:
        if section.startswith("testenv:"):
            value = self.settings.setting(section.removeprefix("testenv:"), key)
        else:
            value = self.settings.sections.get(section, {}).get(current_key(key))
        return UNKNOWN if value is None else value

    @cached_property
    def _assigned(self) -> dict[str, Any]:
        written = self._setting("set_env")
        if isinstance(written, str):
            tables = [assignments(re.sub(r"^file\|", "file=", line)) for line in written.splitlines()]
        else:
            tables = [as_mapping(table, "set_env") for table in self._items(written)]
        found: dict[str, Any] = {}
        for table in tables:
            found |= table
            if "file" in table:
                path = self.folder.path(re.sub(r"^\{tox_?(inidir|root)\}(/|\{/\})", "", str(found.pop("file"))))
                if path in self.folder.project.entries:
                    found |= assignments(self.settings.limit.spend_on(read_text(self.folder.project, path)))
        return found

    def _variable(self, name: str, default: str) -> str:
        if name not in self._assigned or name in self._being_filled:
            return self.outer_env.get(name, default)
        self._being_filled.append(name)
        value = " ".join(self._words(self._assigned[name]))
        self._being_filled.pop()
        return value

    def _items(self, written: object) -> list[Any]:
        """Return the items of a TOML value, with each `replace` table replaced."""
        self.settings.limit.spend()
        if isinstance(written, dict) and "replace" in written:
            return self._items(self._replacement(written))
        items: list[Any] = []
        for item in as_list(written):
            if isinstance(item, dict) and "replace" in item:
                replaced = self._items(item)
                is_one_command = item["replace"] == "ref" and len(replaced) > 1 and not item.get("extend")
                items += [replaced] if is_one_command and isinstance(replaced[0], str) else replaced
            else:
                items.append(item)
        self.settings.limit.spend(len(items))
        return items

    def _replacement(self, table: dict[str, Any]) -> object:
        match table:
            case {"replace": "posargs"}:
                return self.posargs or table.get("default")
            case {"replace": "env", "name": str(name)}:
                return self._variable(name, "") or table.get("default")
            case {"replace": "ref", "env": str(name), "key": str(key)}:
                return self._referred(f"testenv:{name}", key)
            case {"replace": "ref", "of": [*_, "env_run_base", str(key)]}:
                return self._referred("testenv", key)
            case {"replace": "ref", "of": [*_, "env", str(name), str(key)]}:
                return self._referred(f"testenv:{name}", key)
        return UNKNOWN

    def _words(self, written: object) -> list[str]:
        words = []
        for word in as_texts(self._items(written), "commands"):
            if re.fullmatch(r"\{posargs(:.*)?\}", word):
                words += _split(self._filled(word))
            else:
                words.append(self._filled(word))
        return words

    def _filled(self, text: str) -> str:
        text = text.replace("\\{", _OPEN).replace("\\}", _CLOSE)
        count = 1
        while count:
            self.settings.limit.spend_on(text)
            text, count = _INNERMOST.subn(lambda found: self.settings.limit.spend_on(self._substitute(found[1])), text)
        return text

    def _substitute(self, inside: str) -> str:
        kind, _, rest = inside.partition(":")
        plain = inside.replace("_", "")
        if kind == "posargs":
            return shlex.join(self.posargs).replace("{", _OPEN).replace("}", _CLOSE) or rest
        if kind == "env":
            name, _, default = rest.partition(":")
            return self._variable(name, default)
        if kind == "tty":
            return rest.partition(":")[2]
        if plain == "envname":
            return self.name
        if plain in _CONSTANTS:
            return _CONSTANTS[plain]
        if inside.isidentifier() or inside.startswith("["):
            return UNKNOWN
        return f"{_OPEN}{inside}{_CLOSE}"

    def _finished(self, word: str) -> str:
        root = TOP if self.folder.name == "." else f"{TOP}/{self.folder.name}"
        word = word.replace(f"{_BIN}/", "").replace(_BIN, UNKNOWN).replace(_ROOT, root)
        return word.replace(_OPEN, "{").replace(_CLOSE, "}")


def _split(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as error:
        raise ConfigError(f"{error} in `{line[:80]}`") from None
