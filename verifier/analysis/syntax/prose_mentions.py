"""Tells whether a line of code or settings may lead to a file of prose. In doubt, it does."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

COLLECTS_PROSE = (
    *("sybil", "mktestdocs", "phmdoctest", "pytest_examples", "doctest-glob", "doctest-rst", "doctest_rst"),
    *("pytest-markdown", "pytest_markdown", "markdown-docs", "codeblocks", "markdown-doctest", "plugin-doctest"),
)
"""Where these are installed, a runner finds tests in prose that nothing names."""
LINTS_PROSE = ("eslint/markdown", "plugin-markdown", "plugin-mdx", "antfu/eslint-config")
DOCS_TOOLS = (
    *("sphinx", "mkdocs", "mdbook", "docusaurus", "vitepress", "markdownlint", "remark", "prettier", "codespell"),
    *("cspell", "doc8", "rstcheck", "vale", "twine", "readme_renderer", "ls-files"),
)
"""A test or a test script that runs one of these may read any prose."""
LISTERS = (
    *("glob", "rglob", "iterdir", "listdir", "scandir", "walk"),
    *("readdir", "readdirSync", "ReadDir", "WalkDir", "Walk"),
)

_FROM_THE_TOP = re.compile(
    r"""(?i)["']\.\.?/?["']|["']\*\*|root|repo\b|\bcwd\b|\(\)\.\w+\(|\(\)|parents\[|parent\.parent"""
)
_PATH = re.compile(r"(?:[\w.*?/:$%@\\-]|\{[^{}\s]*\}|[{}])+")
_JOINED = re.compile(r"""(?:(?:Path|[jJ]oin|resolve)\(\s*(?P<first>[\w.]+|["'][^"']*["']),|(?P<left>\w+) */) *["']$""")
_WRITTEN_PATH = re.compile(r"""(?:(?:os\.path\.abspath|Path)\()?["']([\w./-]+)["']\)?;?""")
_TEMPORARY = re.compile(r"(?i)(^|_)te?mp(_|dir|path|$)")


class ProseMentions:
    """`packages` are folders that hold a whole package, whose names say nothing of its prose."""

    def __init__(self, path: str, packages: Collection[str] = ()) -> None:
        self._file = PurePosixPath(path)
        self._folders = {folder.name for folder in self._file.parents if str(folder) not in packages} - {""}
        self._suffix = self._file.suffix[1:]

    @property
    def words(self) -> set[str]:
        """Return the words of which a line must hold one, to name the file, its kind or its folder."""
        return {self._file.stem, self._suffix, *self._folders} - {""}

    def by_name(self, line: str, above: str = "") -> bool:
        """Tell whether a line has the file's name, or a glob for it. `above` is the source before the line."""
        # These are `\.md` and `.(md|mdx)`, in a regular expression or a glob.
        if self._suffix and re.search(rf"((?<!\w)\\\.|\.[@+]?\((\?:)?([\w?]+\|)*){self._suffix}x?\b", line):
            return True
        line = re.sub(r"""/["'] +["']""", "/", line)
        for token in _PATH.finditer(line):
            folder, _, name = token[0].replace("\\.", ".").replace("\\", "/").rstrip(":/").rpartition("/")
            if "://" in token[0] or not self._may_be(name, is_quoted=line[: token.start()].endswith(("'", '"', "`"))):
                continue
            if self._may_be_in(folder or _joined_to(line[: token.start()], above)):
                return True
        return False

    def by_folder(self, line: str) -> bool:
        """Tell whether a line has a path that ends in one of its folders, or has a pattern after one."""
        for folder in map(re.escape, self._folders):
            path = rf"""(^|[\s="'`/]){folder}(/?["'`]|/\S*[*${{%]|/?(\s|$))"""
            if any("://" not in word and re.search(path, word) for word in line.split()):
                return True
        return False

    def by_listing(self, line: str) -> bool:
        """Tell whether a line may go through all the files of the project."""
        is_for_one_kind = re.search(r"\*\.\w", line)
        return bool(
            re.search(rf"\b({'|'.join(LISTERS)})\(", line) and _FROM_THE_TOP.search(line) and not is_for_one_kind
        )

    def _may_be(self, name: str, *, is_quoted: bool) -> bool:
        file = self._file
        if name.rpartition(":")[2].lower() == file.name.lower() or (is_quoted and name == self._suffix):
            return True
        if name == file.stem:
            return is_quoted and name.isupper()
        # What is filled in as the code runs may be anything.
        glob = re.sub(r"\$?\{[^{}]*\}|\$\w+|%s|^(?=\.\w+\$?$)|^.*\}", "*", name).removesuffix("$")
        is_about_it = file.stem in glob or (self._suffix and re.search(rf"[.{{,]{self._suffix}\b", name))
        return bool(is_about_it) and "*" in glob and fnmatchcase(file.name, glob)

    def _may_be_in(self, folder: str) -> bool:
        last = folder.rpartition("/")[2]
        written = re.split(r"[}*?]", last)[-1]
        if not written.strip(".") or re.search("[$%]", written):
            return True
        return self._file.parent.name.endswith(written.rpartition(":")[2])


def _joined_to(before: str, above: str) -> str:
    """Return the folder that a name is joined to, as far as the source shows it."""
    joined = _JOINED.search(before)
    base = (joined["first"] or joined["left"]) if joined else ""
    if base.startswith(("'", '"')):
        return base[1:-1]
    if _TEMPORARY.search(base):
        return base
    function = re.split(r"\n(?=\S)|\bdef ", above)[-1]
    # An assertion that has held says more than the call that gave the value.
    asserted = re.findall(rf"assert {re.escape(base)} == (.*)", function)
    values = asserted or re.findall(rf"\b{re.escape(base)} = (.*)", function)
    literal = _WRITTEN_PATH.fullmatch(values[0]) if base and len(values) == 1 else None
    return literal[1] if literal else ""
