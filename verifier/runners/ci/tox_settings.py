"""Finds a folder's tox settings, and expands the names of environments."""

import configparser
import re
import tomllib
from dataclasses import dataclass
from itertools import product

from verifier.errors import ConfigError
from verifier.model.aliases import Json
from verifier.runners.ci.documents import WorkLimit, as_list, as_mapping, as_scalar, as_texts, read_text
from verifier.runners.detection.folders import Folder

_FILES = {
    "tox.ini": r"^\[(tox|testenv)\b",
    "setup.cfg": r"^\[tox:tox\]",
    "pyproject.toml": r"^[ \t]*\[+tool\.tox\b",
    "tox.toml": r"\S",
}
_COMMENT = re.compile(r"(?<!\\)#.*")
_CONDITION = re.compile(r"([\w!{}.,*?-][\w!{}.,*? -]*):(?:\s+(.*))?")
_OLD_KEYS = {"envlist": "env_list", "setenv": "set_env", "changedir": "change_dir"}


@dataclass(frozen=True)
class ToxSettings:
    """Holds the settings by the names of INI sections, whichever format they were written in."""

    sections: dict[str, Json]
    is_toml: bool
    limit: WorkLimit

    @property
    def default_names(self) -> list[str]:
        return self._names(self.sections.get("tox", {}).get("env_list"))

    @property
    def names(self) -> list[str]:
        own = [name.removeprefix("testenv:") for name in self.sections if name.startswith("testenv:")]
        return [name for name in dict.fromkeys(self.default_names + own) if not name.startswith(".")]

    def labelled(self, label: str) -> list[str]:
        labels = self.sections.get("tox", {}).get("labels")
        if isinstance(labels, str):
            labels = assignments(labels)
        names = self._names(as_mapping(labels, "labels").get(label))
        return names + [name for name in self.names if label in self._names(self.setting(name, "labels"))]

    def setting(self, name: str, key: str) -> object:
        """Return an environment's setting as it is written, or the one that it inherits."""
        own = self.sections.get(f"testenv:{name}", {})
        bases = [self.sections.get(base, {}) for base in self._names(own.get("base"))]
        sections = [own, *bases, self.sections.get("testenv", {})]
        return next((section[current_key(key)] for section in sections if current_key(key) in section), None)

    def _names(self, written: object) -> list[str]:
        names = []
        for entry in as_list(written):
            if isinstance(entry, dict):
                entry = "-".join(map(_as_braces, as_list(entry.get("product", entry))))
            names += expand_names(as_scalar(entry, "env_list"), self.limit)
        return names


def find_settings_file(folder: Folder) -> str | None:
    return next((name for name, pattern in _FILES.items() if folder.has(name, pattern)), None)


def load_settings(folder: Folder, name: str) -> ToxSettings:
    text = read_text(folder.project, folder.path(name))
    try:
        if not name.endswith(".toml"):
            return _from_ini(text)
        table = tomllib.loads(text)
        if name.endswith("pyproject.toml"):
            table = as_mapping(as_mapping(table.get("tool"), "tool").get("tox"), "tool.tox")
        if "legacy_tox_ini" in table:
            return _from_ini(as_scalar(table["legacy_tox_ini"], "legacy_tox_ini"))
    except (configparser.Error, ValueError) as error:
        raise ConfigError(f"{name} is not valid: {error}") from None
    sections = {"tox": table, "testenv": table.get("env_run_base")}
    sections |= {f"testenv:{name}": own for name, own in as_mapping(table.get("env"), "env").items()}
    return ToxSettings(
        {name: _with_current_keys(as_mapping(own, name)) for name, own in sections.items()}, True, WorkLimit()
    )


def _from_ini(text: str) -> ToxSettings:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    sections: dict[str, Json] = {}
    limit = WorkLimit()
    for title in parser.sections():
        own = _with_current_keys({key: _without_comments(value) for key, value in parser[title].items()})
        titles = ["tox" if title == "tox:tox" else title]
        if title.startswith("testenv:"):
            titles = [f"testenv:{name}" for name in expand_names(title.removeprefix("testenv:"), limit)]
        limit.spend(len(titles) * (1 + len(own)))
        for name in titles:
            # An environment's own section comes before one that it shares.
            earlier = sections.get(name, {})
            sections[name] = earlier | own if name == title else own | earlier
    return ToxSettings(sections, False, limit)


def current_key(key: str) -> str:
    return _OLD_KEYS.get(key, key)


def _with_current_keys(section: Json) -> Json:
    return {current_key(key): value for key, value in section.items()}


def _without_comments(value: str) -> str:
    return "\n".join(_COMMENT.sub("", line).strip() for line in value.splitlines()).replace("\\#", "#")


def assignments(text: str) -> dict[str, str]:
    parts = (line.partition("=") for line in text.splitlines())
    return {name.strip(): value.strip() for name, equals, value in parts if equals and not name.startswith("#")}


def _as_braces(factors: object) -> str:
    """Write one factor of a TOML `product` as INI would."""
    if isinstance(factors, dict):
        return f"{factors.get('prefix', '')}{{{factors.get('start', '')}-{factors.get('stop', '')}}}"
    return "{" + ",".join(as_texts(factors, "product")) + "}"


def expand_names(text: str, limit: WorkLimit) -> list[str]:
    """Return the names that a list such as `py3{9-11}-{a,b}, lint` stands for."""
    names = []
    for entry in re.findall(r"(?:\{[^{}]*\}|[^,\s{}])+", text):
        parts = re.split(r"\{([^{}]*)\}", entry)
        choices = [_alternatives(part, limit) if number % 2 else [part] for number, part in enumerate(parts)]
        for chosen in product(*choices):
            names.append(limit.spend_on("".join(chosen)))
    return names


def _alternatives(text: str, limit: WorkLimit) -> list[str]:
    found: list[str] = []
    for word in "".join(text.split()).split(","):
        if numbers := re.fullmatch(r"([0-9]{0,3})-([0-9]{0,3})", word):
            # An open range ends at a version that tox chooses. Its one written end stands for it.
            ends = [int(number) for number in numbers.groups() if number] or [0]
            limit.spend(max(ends) - min(ends))
            found += map(str, range(min(ends), max(ends) + 1))
        else:
            found.append(word)
    return found


def lines_for(name: str, text: str, limit: WorkLimit) -> str:
    """Return the lines of an INI value whose conditions an environment meets, with continued lines joined."""
    factors = set(name.split("-"))
    kept: list[str] = []
    continues_dropped_line = False
    for line in text.splitlines():
        conditional = _CONDITION.fullmatch(line)
        applies = not continues_dropped_line
        if conditional and not re.search(r"[\w}] +[\w{]", conditional[1]):
            applies = any(_meets(factors, condition) for condition in expand_names(conditional[1], limit))
            line = conditional[2] or ""
        if applies:
            kept.append(line)
        is_inside_kept_line = bool(kept) and kept[-1].endswith("\\")
        continues_dropped_line = not applies and line.endswith("\\") and not is_inside_kept_line
    return "\n".join(kept).replace("\\\n", " ").removesuffix("\\").strip()


def _meets(factors: set[str], condition: str) -> bool:
    return all((factor.lstrip("!") in factors) != factor.startswith("!") for factor in condition.split("-"))
