"""What pytest's ini, toml and cfg files leave out."""

import configparser
import re
import tomllib
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

from verifier.analysis.syntax.constants import truth
from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.selection.rule import ExclusionRule, folder_of, options, within, words
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import parse, parts

Settings = dict[str, list[str]]

# In a folder, pytest reads only the first of these that has a section for it.
_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_VALUED = {"-k", "-m", "-o", "--override-ini", "--deselect", "--ignore", "--ignore-glob", "-p", "-c", "-W", "-n", "-r"}
_RUNS_NOTHING = {"--co", "--collect-only", "--collectonly", "--setup-only", "--setup-plan", "--fixtures", "--markers"}
_RUNS_NOTHING |= {"--version", "--help", "-h"}
_DEFAULT_FILES = ["test_*.py", "*_test.py"]
_DEFAULT_UNSEARCHED = ["*.egg", ".*", "_darcs", "build", "CVS", "dist", "venv"]


def rules(sources: Sources) -> Iterator[ExclusionRule]:
    texts = sources.named(*_FILES)
    chosen: dict[str, tuple[str, Settings]] = {}
    for path in sorted(texts, key=lambda path: _FILES.index(PurePosixPath(path).name)):
        if (settings := _settings(path, texts[path])) is not None:
            chosen.setdefault(folder_of(path), (path, settings))
    for path, settings in chosen.values():
        yield from _from_options(path, settings, sources)
        yield from _from_settings(path, settings, sources)
    configured = {folder: settings for folder, (_, settings) in chosen.items()}
    overrides = sorted(folder for folder, settings in configured.items() if "python_files" in settings)
    cause = "the name or place of its file, which pytest does not collect"
    yield ExclusionRule(
        "", "python", cause, lambda path: _excluded_by_default(path, configured, sources), version=str(overrides)
    )


def _excluded_by_default(path: str, configured: dict[str, Settings], sources: Sources) -> bool:
    """Whether pytest's defaults leave this file out."""
    above = [settings for folder, settings in configured.items() if path.startswith(folder)]
    if not any("norecursedirs" in each for each in above) and _in_folder(_DEFAULT_UNSEARCHED, path):
        return True
    if any("python_files" in each for each in above) or _named(_DEFAULT_FILES, path):
        return False
    by_unittest = not above and _named(["test*.py"], path) and "TestCase" in sources.text(path)
    return not by_unittest


def _settings(path: str, source: str) -> Settings | None:
    name = PurePosixPath(path).name
    section: Any
    try:
        if name.endswith(".toml"):
            document = tomllib.loads(source)
            section = (document.get("tool", {}) if name == "pyproject.toml" else document).get("pytest")
            section = section and section.get("ini_options", section)
        else:
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(source)
            section = dict(parser).get("tool:pytest" if name == "setup.cfg" else "pytest")
    except (tomllib.TOMLDecodeError, configparser.Error, AttributeError):
        return None  # pytest refuses to start, which hides nothing.
    if section is None:
        return {} if "pytest" in name else None
    return {
        key: list(map(str, value)) if isinstance(value, list) else words(str(value)) for key, value in section.items()
    }


def _from_options(path: str, settings: Settings, sources: Sources) -> Iterator[ExclusionRule]:
    given = settings.get("addopts", [])
    for name, value in options(given, _VALUED):
        if name in ("-o", "--override-ini"):
            settings[value.partition("=")[0]] = words(value.partition("=")[2])
        elif rule := _from_option(path, name, value):
            yield rule
    # What follows an option that we do not know may be its value, as with `--cov src`.
    alone = [word for before, word in zip(["", *given], given, strict=False) if not _may_take_value(before)]
    if targets := [word for word in alone if _exists(word.partition("::")[0], path, sources)]:
        setting = f"addopts = {' '.join(targets)}"
        yield ExclusionRule(
            path, "python", setting, drops=lambda test: not any(_is_at(each, path, test) for each in targets)
        )


def _may_take_value(word: str) -> bool:
    is_flag = re.fullmatch(r"-[qvxsl]+|-r\w+|--(strict.*|verbose|quiet|no-.*|doctest-modules)", word)
    return word.startswith("-") and "=" not in word and not is_flag


def _from_option(path: str, name: str, value: str) -> ExclusionRule | None:
    setting = f"{name} {value}".strip()
    if name in _RUNS_NOTHING or setting in ("-p no:python", "-p no:runner"):
        return ExclusionRule(path, "python", setting)
    if name == "--ignore":
        return ExclusionRule(path, "python", setting, lambda file: within(value, file))
    if name == "--ignore-glob":
        return ExclusionRule(
            path, "python", setting, lambda file: fnmatchcase(file, value) or fnmatchcase(f"/{file}", value)
        )
    if name == "--deselect":
        prefix = folder_of(path) + value.removeprefix("./").partition("[")[0]
        return ExclusionRule(path, "python", setting, drops=lambda test: test.label.startswith(prefix))
    if name == "-k" and value:
        return ExclusionRule(
            path, "python", setting, drops=lambda test: not _holds(value, lambda word: _mentions(test, word))
        )
    if name == "-m" and value:
        return ExclusionRule(
            path, "python", setting, drops=lambda test: not _holds(value, lambda word: word in test.marks)
        )
    return None


def _from_settings(path: str, settings: Settings, sources: Sources) -> Iterator[ExclusionRule]:
    def setting_text(key: str) -> str:
        return f"{key} = {' '.join(settings[key])}"

    # With no test path that exists, pytest searches the whole folder.
    if roots := [root for root in settings.get("testpaths", []) if _exists(root, path, sources)]:
        yield ExclusionRule(
            path, "python", setting_text("testpaths"), lambda file: not any(within(root, file) for root in roots)
        )
    if folders := settings.get("norecursedirs"):
        yield ExclusionRule(path, "python", setting_text("norecursedirs"), lambda file: _in_folder(folders, file))
    if files := settings.get("python_files"):
        yield ExclusionRule(path, "python", setting_text("python_files"), lambda file: not _named(files, file))
    if functions := settings.get("python_functions"):
        yield ExclusionRule(
            path, "python", setting_text("python_functions"), drops=lambda test: _misnamed(functions, test.names[-1:])
        )
    if classes := settings.get("python_classes"):
        yield ExclusionRule(
            path, "python", setting_text("python_classes"), drops=lambda test: _misnamed(classes, test.names[:-1])
        )


def _exists(target: str, config: str, sources: Sources) -> bool:
    folder = folder_of(config)
    return any(within(target, path.removeprefix(folder)) for path in sources.test_paths if path.startswith(folder))


def _is_at(target: str, config: str, test: Test) -> bool:
    file, *names = target.split("::")
    return within(file, test.path.removeprefix(folder_of(config))) and list(test.names[: len(names)]) == names


def _named(patterns: list[str], path: str) -> bool:
    return any(
        fnmatchcase(f"/{path}" if "/" in each else PurePosixPath(path).name, _anywhere(each)) for each in patterns
    )


def _anywhere(pattern: str) -> str:
    return f"*/{pattern}" if "/" in pattern else pattern


def _in_folder(patterns: list[str], path: str) -> bool:
    return any(_named(patterns, str(folder)) for folder in PurePosixPath(path).parents[:-1])


def _misnamed(patterns: list[str], names: tuple[str, ...]) -> bool:
    return not all(any(name.startswith(each) or fnmatchcase(name, each) for each in patterns) for name in names)


def _mentions(test: Test, word: str) -> bool:
    return any(word.lower() in name.lower() for name in (*test.path.split("/"), *test.names, *test.marks))


def _holds(expression: str, has: Callable[[str], bool]) -> bool:
    """The value of a `-k` or `-m` expression."""

    def decide(word: re.Match[str]) -> str:
        return word[0] if word[0] in ("and", "or", "not") else str(has(word[0].partition("[")[0]))

    statements = parts(parse(".expression.py", re.sub(r"[^\s()]+", decide, expression.strip())))
    return not statements or truth(statements[0]) is not False
