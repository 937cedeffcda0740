"""Lists the parser of each kind of file, and the programs that can be asked to parse it without running it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from verifier.checks.well_formed import parsers

_PYTHON_SCRIPT = """import sys
try:
    compile(getattr(sys.stdin, "buffer", sys.stdin).read(), "-", "exec")
except SyntaxError as error:
    sys.exit("-:%s: %s" % (error.lineno, error.msg))
"""
_TYPESCRIPT_SCRIPT = """const ts = require("typescript")
const options = { fileName: process.argv[1].replace(/\\.d\\./, "."), reportDiagnostics: true }
const found = ts.transpileModule(require("fs").readFileSync(0, "utf8"), options).diagnostics.find((one) => one.file)
if (found) {
  const { line } = found.file.getLineAndCharacterOfPosition(found.start)
  console.log(`-:${line + 1}: ${ts.flattenDiagnosticMessageText(found.messageText, " ")}`)
  process.exitCode = 1
}"""


@dataclass(frozen=True, slots=True)
class ParsingTool:
    """Reads the source from its input, or from `{file}`, and exits with 0 if it parses."""

    argv: tuple[str, ...]
    complaint: str = r"^(?:-|<standard input>):(?P<line>\d+):(?:\d+:)? (?P<message>.+)"
    wanted_version: str | None = None
    """This finds the version that the project asks for, in the name and text of the file or one of `VERSION_FILES`."""


@dataclass(frozen=True, slots=True)
class FileKind:
    names: str
    parser: Callable[[str, str], parsers.Complaint | None] | None
    tools: tuple[ParsingTool, ...] = ()
    """These are asked if the parser complains, or if there is none."""


VERSION_FILES = (
    ".python-version",
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    ".ruby-version",
    "Gemfile",
    "composer.json",
)
_VERSION = r"""["' =:>~^]*(\d+)\.(\d+)"""
_PYTHON = ParsingTool(
    ("python{version}", "-E", "-S", "-c", _PYTHON_SCRIPT),
    wanted_version=rf"(?:\.python-version|requires-python|python_requires|^python |#!.*python){_VERSION}",
)
# Node cannot read JSX, nor a module as a script.
_OTHER_DIALECT = "Unexpected token '(?:<|export)'|Cannot use '?import"
_NODE_SAYS = rf"^\[stdin\]:(?P<line>\d+)(?s:.*)^SyntaxError: (?!{_OTHER_DIALECT})(?P<message>.+)"
_NODE = tuple(ParsingTool(("node", f"--input-type={kind}", "--check"), _NODE_SAYS) for kind in ("module", "commonjs"))
_TYPESCRIPT = ParsingTool(("node", "-e", _TYPESCRIPT_SCRIPT, "{file}"))
_RUSTFMT = ParsingTool(("rustfmt", "--edition=2021"), r"^error.*?: (?P<message>.+)\n *--> <stdin>:(?P<line>\d+)")
_JAVAC = ParsingTool(
    ("javac", "-proc:none", "-XDshould-stop.ifError=PARSE", "-XDshould-stop.ifNoError=PARSE", "{file}"),
    r"\.java:(?P<line>\d+): error: (?!.*(?:preview|not supported))(?P<message>.+)",
)
_BASH = ParsingTool(("bash", "-O", "extglob", "-n"), r"line (?P<line>\d+): (?!warning)(?P<message>.+)")
_RUBY = ParsingTool(
    ("ruby", "-W0", "-c"),
    r"-:(?P<line>\d+): (?P<message>.+)",
    wanted_version=rf"(?:\.ruby-version(?: ruby-)?|^ruby ){_VERSION}",
)
_PHP = ParsingTool(
    ("php", "-n", "-d", "short_open_tag=0", "-l"),
    r"(?:Parse|Fatal) error: +(?P<message>.+) in .+ on line (?P<line>\d+)",
    wanted_version=rf'"php{_VERSION}',
)
_KINDS = (
    FileKind(r"\.py[iw]?$", parsers.python, (_PYTHON,)),
    FileKind(r"\.[cm]?js$", parsers.grammar, (*_NODE, _TYPESCRIPT)),
    FileKind(r"\.(jsx|[cm]?ts|tsx)$", parsers.grammar, (_TYPESCRIPT,)),
    FileKind(r"\.go$", parsers.grammar, (ParsingTool(("gofmt", "-e", "-l")),)),
    FileKind(r"\.rs$", parsers.grammar, (_RUSTFMT,)),
    FileKind(r"\.java$", parsers.grammar, (_JAVAC,)),
    FileKind(r"\.(sh|bash)$", None, (_BASH,)),
    FileKind(r"\.(rb|rake|gemspec)$|(^|/)(Gemfile|Rakefile)$", None, (_RUBY,)),
    FileKind(r"\.php$", None, (_PHP,)),
    FileKind(r"\.(jsonc?|ipynb|webmanifest|code-workspace)$|(^|/)composer\.lock$", parsers.any_json),
    FileKind(r"\.(jsonl|ndjson)$", parsers.json_lines),
    FileKind(r"\.toml$|(^|/)(Pipfile|(uv|poetry)\.lock)$", parsers.toml),
    FileKind(r"\.ya?ml$", parsers.any_yaml),
    FileKind(r"\.(xml|xsd|xslt?|svg|xaml|resx|(cs|fs|vb|vcx)proj)$", parsers.xml),
)
_SCRIPTS = {"python": ".py", "sh": ".sh", "bash": ".sh", "ruby": ".rb", "php": ".php"}


def kind_of(path: str, text: str) -> FileKind | None:
    """Return the file's kind, by its name or its first line."""
    shebang = re.match(r"#! *(?:\S*/env +(?:-S +)?|\S*/)([a-z]+)", text)
    if shebang and (path.endswith(".sh") or "." not in path.rpartition("/")[2]):
        path = _SCRIPTS.get(shebang[1], "")
    elif path.endswith(".ts") and text.startswith("<?xml"):  # Qt keeps translations in these.
        path = ".xml"
    elif path.endswith((".js", ".jsx")) and "@flow" in text:
        return FileKind("", parsers.flow)
    return next((kind for kind in _KINDS if re.search(kind.names, path)), None)
