"""Reads which tests a pom.xml tells Surefire to leave out."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.selection.rule import ExclusionRule, folder_of, searches, within
from verifier.analysis.syntax.sources import Sources

_SWITCHES = ("skip", "skipTests", "skipExec", "testFailureIgnore")
_PROPERTIES = {
    "maven.test.skip": "skip",
    "maven.test.skip.exec": "skipExec",
    "maven.test.failure.ignore": "testFailureIgnore",
    "surefire.excludes": "excludes",
    "surefire.includes": "includes",
    **{name: name for name in ("skipTests", "test", "groups", "excludedGroups")},
}
_DEFAULT_NAMES = ["Test*", "*Test", "*Tests", "*TestCase"]


def rules(sources: Sources) -> Iterator[ExclusionRule]:
    poms = {}
    for path, source in sources.named("pom.xml").items():
        try:
            root = ElementTree.fromstring(re.sub(r"^<\?xml.*?\?>", "", source))
        except (ParseError, DefusedXmlException):
            continue  # Maven refuses to start, which hides nothing.
        poms[path] = _settings(root, sources.text(f"{folder_of(path)}.mvn/maven.config"))
        for key, values in poms[path].items():
            if rule := _rule(path, key, values):
                yield rule
    if poms and not any("includes" in settings for settings in poms.values()):
        cause = "the name of its file, which Surefire does not collect"
        yield ExclusionRule(
            "", "java", cause, lambda file: not any(_matches_file(name, file) for name in _DEFAULT_NAMES)
        )


def _settings(root: Element, arguments: str) -> dict[str, list[str]]:
    # A profile counts only if it is active by default.
    projects = [root, *root.findall("{*}profiles/{*}profile/{*}activation[{*}activeByDefault='true']/..")]
    properties: dict[str, str] = {}
    plugins: list[Element] = []
    for project in projects:
        properties |= {_tag(element): element.text or "" for element in project.findall("{*}properties/*")}
        plugins += project.findall("{*}build//{*}plugin")
    properties |= {name: value or "true" for name, value in re.findall(r"-D([\w.]+)=?(\S*)", arguments)}
    found = {_PROPERTIES[name]: value for name, value in properties.items() if name in _PROPERTIES}
    for plugin in plugins:
        if plugin.findtext("{*}artifactId", "").strip() == "maven-surefire-plugin":
            found |= {_tag(option): ",".join(option.itertext()) for option in plugin.findall("{*}configuration/*")}
    filled = {key: re.sub(r"\$\{(.+?)\}", lambda name: properties.get(name[1], ""), found[key]) for key in found}
    return {key: values for key, value in filled.items() if (values := re.findall(r"[^,\s]+", value))}


def _rule(path: str, key: str, values: list[str]) -> ExclusionRule | None:
    setting = f"{key}: {', '.join(values)}"
    if key in _SWITCHES and values == ["true"]:
        return ExclusionRule(path, "java", setting)
    if key in ("groups", "excludedGroups"):
        tags = {value.rpartition(".")[2] for value in values}
        return ExclusionRule(path, "java", setting, drops=lambda test: _is_chosen(tags, test) != (key == "groups"))
    if key == "excludes":
        return ExclusionRule(
            path, "java", setting, drops=lambda test: any(_matches_test(value, test) for value in values)
        )
    if key in ("includes", "test"):
        return ExclusionRule(path, "java", setting, drops=lambda test: not _is_included(values, test))
    return None


def _is_chosen(tags: set[str], test: Test) -> bool:
    wanted = {tag for tag in tags if not tag.startswith("!")}
    unwanted = {tag[1:] for tag in tags if tag.startswith("!")}
    return any(tag in test.marks for tag in wanted) or any(tag not in test.marks for tag in unwanted)


def _is_included(patterns: list[str], test: Test) -> bool:
    wanted = [pattern for pattern in patterns if not pattern.startswith("!")] or ["*"]
    unwanted = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
    is_wanted = any(_matches_test(pattern, test) for pattern in wanted)
    return is_wanted and not any(_matches_test(pattern, test) for pattern in unwanted)


def _matches_test(pattern: str, test: Test) -> bool:
    file, _, methods = pattern.partition("#")
    by_method = any(fnmatchcase(test.names[-1], method or "*") for method in methods.split("+"))
    return by_method and _matches_file(file or "*", test.path)


def _matches_file(pattern: str, path: str) -> bool:
    if expression := re.fullmatch(r"%regex\[(.*)\]", pattern):
        return searches(expression[1], path.removesuffix(".java") + ".class")
    glob = re.sub(r"\.(java|class|\*)$", "", pattern).replace(".", "/")
    return within(f"**/{glob}.java", path)


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]
