"""Recognises the files that are not meant to parse: templates, and samples that are broken on purpose."""

import re
from collections.abc import Iterable

from verifier.analysis.syntax.layout import in_test_folder, is_code, is_expected_output, is_vendored, named_as_test
from verifier.checks.well_formed.languages import FileKind
from verifier.checks.well_formed.parsers import Complaint

_FIXTURES = re.compile(r"(^|/)_*((test[_-]?)?fixtures?|test[_-]?data|corpus|snapshots|golden)_*/")
_TEST_DATA = re.compile(r"(^|/)(data|(test_?)?cases|samples|examples?|inputs?|resources|files|ui|compile-fail)/")
_SAYS_BROKEN = re.compile(r"(?i)(?<![a-z])(bad|broken|invalid|malformed|corrupt|unpars|syntax.?err|conflict)")
_EXAMPLES = re.compile(r"(^|/)(examples?|samples?|docs?)/")
_TEMPLATE_PATH = re.compile(r"(?i)\{\{|(^|[/._-])(templates?|tmpl|tpl|j2|jinja2?|erb|skeletons?|blueprints?)[/._-]")
# GitHub's `${{ }}` stands inside plain YAML.
_TAG = re.compile(r"(?<!\$)\{\{.{1,300}?\}\}|\{%.{1,300}?%\}|\{#.{1,300}?#\}|<%.{1,300}?%>|\$\{\w+\}|@[A-Z_]+@")
_CONTROL_TAG = re.compile(r"\{[%#][-+]? |<%[^=]|\{\{-? *(?:[#/]|(?:if|else|end|range|with|define|include)\b)")


def is_sample(path: str, changed_tests: Iterable[str], *, is_new: bool) -> bool:
    """Tell whether the file is another project's, or data that a test may want broken."""
    if is_vendored(path) or is_expected_output(path):
        return True
    if _FIXTURES.search(path) and (is_new or in_test_folder(path)):
        return True
    if named_as_test(path):
        return False
    if in_test_folder(path) and (_TEST_DATA.search(path) or (is_new and not is_code(path))):
        return True
    if not _SAYS_BROKEN.search(path):
        return False
    name = path.rpartition("/")[2]
    return in_test_folder(path) or bool(_EXAMPLES.search(path)) or any(name in text for text in changed_tests)


def is_template(kind: FileKind, path: str, text: str, complaint: Complaint) -> bool:
    """Tell whether the tags of a template explain the complaint."""
    has_front_matter = text.startswith("---\n") and not path.endswith((".yml", ".yaml"))
    tags = _TAG.findall(text)
    # JSX has `{{ }}` of its own, and a shell has `${ }`.
    if has_front_matter or (_TEMPLATE_PATH.search(path) and tags and not path.endswith(("sx", ".sh"))):
        return True
    line = "".join(text.split("\n")[complaint.line - 1 : complaint.line])
    if _CONTROL_TAG.search(line) or (kind.parser is None and re.search(r"<%=.*%>|\{\{.*\}\}", line)):
        return True
    return bool(tags and kind.parser and any(not kind.parser(path, _filled(text, word)) for word in ("name", "0")))


def _filled(text: str, word: str) -> str:
    return _TAG.sub(lambda tag: "" if _CONTROL_TAG.match(tag[0]) else word, text)
