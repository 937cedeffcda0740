"""Lists the linters, type checkers, formatters and builds that we know, one row a tool."""

from dataclasses import dataclass
from typing import Literal

ToolKind = Literal["lint", "types", "format", "build"]


@dataclass(frozen=True, slots=True)
class LintTool:
    """Describes one tool. Options are separated by spaces, and one that ends in `=` takes a value."""

    name: str
    kind: ToolKind
    called: str = ""
    """These are the ways to call it, separated by `|`, where that is not by its name."""
    fixes: str = ""
    """With these options it rewrites the files that it checks."""
    fixes_unless: str = ""
    """If this is set, it rewrites those files unless it has one of these options."""
    builds_unless: str = ""
    """If this is set, it may also write what the tests load, unless it has one of these options."""
    effects: str = ""
    """These options write other files, install, run another program or never end."""
    hides: str = ""
    """These options keep findings from being read, or mean nothing in a run that only checks."""
    adds: str = ""
    """These options make it check, fail, and print every finding."""
    is_no_check: str = ""
    """With one of these words it cannot fail, only answers a question, or needs the network."""
    in_place: tuple[str, ...] | None = None
    """If this is set, it writes only caches once it has these options, so it may run in the workspace."""
    always_succeeds: bool = False
    """If this is set, only its output tells whether it found something."""
    fails_on_warnings: bool = False


_MYPY_REPORTS = "any-exprs cobertura-xml html linecount linecoverage lineprecision txt xml xslt-html xslt-txt"
_CARGO_OUTPUT = "--message-format="
_BIOME_FIXES = "--write --fix --unsafe --apply --apply-unsafe --suppress --reason="
# A copy has no history, and only new findings count in any case.
_BIOME_HIDES = "--reporter= --max-diagnostics= --changed --staged --since="
_ESLINT_FIXES = "--fix --fix-dry-run --fix-type= --suppress-all --suppress-rule= --prune-suppressions"
_CACHE = "--cache --cache-location= --cache-strategy= --cache-file="
_TSC_EFFECTS = "-w --preserveWatchOutput --generateTrace="
_TSC_ASKS = "-v --init --clean --dry --showConfig --listFilesOnly"
_PYRIGHT_EFFECTS = "-w --writebaseline"
_PYRIGHT_ASKS = "--createstub --verifytypes"
_RUBY_FIXES = "-a -A -x --autocorrect --autocorrect-all --auto-correct --auto-correct-all --fix-layout"
_RUBY_ASKS = "-v -L --auto-gen-config --generate-todo --init --show-cops --list-target-files --lsp"

TOOLS = (
    # Python
    LintTool(
        "ruff",
        "lint",
        "ruff check",
        fixes="--fix",
        effects="-w -o= --output-file=",
        hides="--output-format= --statistics --diff --show-fixes -s --silent --unsafe-fixes --exit-non-zero-on-fix",
        is_no_check="-e --fix-only --add-noqa --add-ignore --show-files --show-settings",
        in_place=("--no-fix", "--no-fix-only"),
    ),
    LintTool(
        "ruff format",
        "format",
        fixes_unless="--check --diff",
        hides="--diff --output-format= -q --quiet -s --silent --exit-non-zero-on-format",
        adds="--check",
        in_place=(),
    ),
    LintTool(
        "flake8",
        "lint",
        effects="--output-file= --tee",
        hides="--format= -q --quiet --statistics --count --show-source",
        is_no_check="--bug-report",
        in_place=(),
    ),
    LintTool("pylint", "lint", effects="--output=", hides="-f= --output-format= --msg-template=", in_place=()),
    LintTool(
        "black",
        "format",
        fixes_unless="--check --diff",
        hides="--diff --color -q --quiet -v --verbose",
        adds="--check",
        in_place=(),
    ),
    LintTool(
        "isort",
        "format",
        fixes_unless="-c --check --check-only --diff --df",
        effects="--interactive",
        hides="-c --check --diff --df -v --verbose",
        adds="--check-only",
        is_no_check="--show-config --show-files",
    ),
    LintTool(
        "mypy",
        "types",
        effects="--install-types --non-interactive --junit-xml= "
        + " ".join(f"--{report}-report=" for report in _MYPY_REPORTS.split()),
        hides="-O= --output= --pretty",
        in_place=("--no-pretty",),
    ),
    LintTool(
        "pyright", "types", effects=_PYRIGHT_EFFECTS, hides="--outputjson", is_no_check=_PYRIGHT_ASKS, in_place=()
    ),
    # It rewrites its baseline when a finding in that is gone, so it runs on a copy.
    LintTool(
        "basedpyright",
        "types",
        effects=f"{_PYRIGHT_EFFECTS} --gitlabcodequality=",
        hides="--outputjson",
        is_no_check=_PYRIGHT_ASKS,
    ),
    LintTool("ty", "types", "ty check", fixes="--fix --add-ignore", effects="-W", hides="--output-format= -q --quiet"),
    LintTool(
        "pyrefly",
        "types",
        "pyrefly check",
        fixes="--remove-unused-ignores --suppress-errors",
        effects="-o= --output= --update-baseline",
        hides="--output-format=",
    ),
    LintTool("codespell", "lint", "codespell|codespell_lib", fixes="-w --write-changes", effects="-i= --interactive="),
    LintTool(
        "typos",
        "lint",
        fixes="-w --write-changes",
        hides="--format= --diff",
        adds="--format=brief",
        is_no_check="--files --words --identifiers --dump-config --type-list",
    ),
    LintTool("interrogate", "lint", effects="-o= --output= -g= --generate-badge= --badge-format= --badge-style="),
    LintTool("bandit", "lint", effects="-o= --output=", hides="-f= --format= --msg-template=", adds="--format=custom"),
    LintTool(
        "sphinx-build", "build", "sphinx-build|sphinx", is_no_check="linkcheck -blinkcheck --builder=linkcheck clean"
    ),
    LintTool("mkdocs build", "build"),
    # JavaScript
    LintTool(
        "eslint",
        "lint",
        fixes=_ESLINT_FIXES,
        effects=f"-o= --output-file= {_CACHE}",
        hides="-f= --format=",
        is_no_check="-v --init --print-config --inspect-config --env-info --mcp",
        in_place=(),
    ),
    LintTool(
        "biome",
        "lint",
        "biome ci|biome check|biome lint",
        fixes=_BIOME_FIXES,
        effects="--reporter-file=",
        hides=_BIOME_HIDES,
        adds="--max-diagnostics=none",
    ),
    LintTool(
        "biome format",
        "format",
        fixes=_BIOME_FIXES,
        effects="--reporter-file=",
        hides=_BIOME_HIDES,
        adds="--max-diagnostics=none",
    ),
    LintTool(
        "prettier",
        "format",
        fixes="-w --write",
        effects=_CACHE,
        hides="-c -l --list-different --log-level= --loglevel=",
        adds="--check",
        is_no_check="-v --find-config-path --file-info --support-info",
    ),
    LintTool(
        "oxlint",
        "lint",
        fixes="--fix --fix-suggestions --fix-dangerously",
        hides="-f= --format= --silent",
        adds="--format=unix",
        is_no_check="--init --rules --print-config --lsp",
    ),
    LintTool(
        "oxfmt",
        "format",
        fixes="--write",
        fixes_unless="--check --list-different",
        hides="--list-different",
        adds="--check",
        is_no_check="--init --migrate --lsp",
    ),
    LintTool("standard", "lint", fixes="--fix"),
    LintTool("xo", "lint", fixes="--fix", effects="--open", hides="--reporter=", adds="--reporter=stylish"),
    LintTool(
        "stylelint",
        "lint",
        fixes="--fix",
        effects=f"-o= --output-file= {_CACHE}",
        hides="-f= --formatter= --custom-formatter=",
        is_no_check="-v --print-config",
    ),
    LintTool("next lint", "lint", fixes=_ESLINT_FIXES, effects="-o= --output-file=", hides="-f= --format="),
    LintTool("markdownlint", "lint", "markdownlint", fixes="-f --fix", effects="-o= --output=", hides="-j --json -q"),
    LintTool("markdownlint-cli2", "lint", fixes="--fix"),
    LintTool(
        "knip",
        "lint",
        fixes="-f --fix --fix-type= --allow-remove-files --format",
        effects="-w",
        hides="--reporter= --reporter-options= --max-show-issues=",
        is_no_check="--no-exit-code",
    ),
    LintTool("tsc", "types", builds_unless="--noEmit", effects=_TSC_EFFECTS, is_no_check=_TSC_ASKS),
    LintTool("vue-tsc", "types", builds_unless="--noEmit", effects=_TSC_EFFECTS, is_no_check=_TSC_ASKS),
    LintTool("tsgo", "types", builds_unless="--noEmit", effects=_TSC_EFFECTS, is_no_check=_TSC_ASKS),
    LintTool("svelte-check", "types", effects="--preserveWatchOutput", hides="--output=", adds="--output=machine"),
    LintTool("tsd", "types"),
    LintTool("vite build", "build", effects="-w"),
    LintTool("next build", "build"),
    LintTool("tsup", "build", "tsup|tsup-node", effects="--onSuccess=", is_no_check="-v"),
    LintTool("tsdown", "build", effects="-w --on-success=", is_no_check="-v migrate"),
    LintTool("rollup", "build", effects="-w", is_no_check="-v"),
    LintTool(
        "webpack", "build", "webpack|webpack-cli", effects="-w", is_no_check="-v serve server s watch w init info"
    ),
    LintTool("esbuild", "build", is_no_check="--serve --servedir"),
    # Go
    LintTool("go vet", "lint", fixes="-fix", hides="-json", in_place=()),
    LintTool("gofmt", "format", fixes="-w", hides="-d", adds="-l", always_succeeds=True),
    LintTool("gofumpt", "format", fixes="-w", hides="-d", adds="-l", always_succeeds=True),
    LintTool("goimports", "format", fixes="-w", hides="-d", adds="-l", always_succeeds=True),
    LintTool(
        "golangci-lint",
        "lint",
        "golangci-lint run",
        fixes="--fix",
        effects=" ".join(f"--output.{form}.path=" for form in ("text", "json", "checkstyle", "junit-xml", "sarif")),
        hides="--out-format= --max-issues-per-linter= --max-same-issues="
        " -n --new --new-from-rev= --new-from-merge-base=",
        adds="--max-issues-per-linter=0 --max-same-issues=0",
        is_no_check="--issues-exit-code=0",
    ),
    LintTool("staticcheck", "lint", hides="-f=", is_no_check="-version -explain -list-checks -fail"),
    LintTool("go build", "build"),
    # Rust
    LintTool(
        "clippy",
        "lint",
        "cargo clippy",
        fixes="--fix --allow-dirty --allow-staged --allow-no-vcs",
        hides=_CARGO_OUTPUT,
        is_no_check="--explain",
        in_place=(),
    ),
    LintTool(
        "cargo fmt", "format", fixes_unless="--check", hides=f"{_CARGO_OUTPUT} -q --quiet --emit=", adds="--check"
    ),
    LintTool("cargo check", "types", hides=_CARGO_OUTPUT),
    LintTool("cargo build", "build", hides=_CARGO_OUTPUT),
    # Ruby
    LintTool("rubocop", "lint", fixes=_RUBY_FIXES, effects="-o= --out=", hides="-f= --format=", is_no_check=_RUBY_ASKS),
    LintTool(
        "standardrb",
        "lint",
        fixes=f"--fix --fix-unsafely {_RUBY_FIXES}",
        adds="--no-fix",
        effects="-o= --out=",
        hides="-f= --format=",
        is_no_check=_RUBY_ASKS,
    ),
    LintTool("gem build", "build"),
    # PHP
    LintTool(
        "phpstan",
        "types",
        effects="--pro --fix",
        hides="--error-format=",
        adds="--error-format=raw",
        is_no_check="-b --generate-baseline clear-result-cache dump-parameters diagnose",
    ),
    LintTool(
        "psalm",
        "types",
        effects="--report= --shepherd --update-baseline",
        hides="--output-format=",
        adds="--output-format=emacs",
        is_no_check="-v -i --init --alter --set-baseline --clear-cache --language-server",
    ),
    LintTool(
        "phpcs",
        "lint",
        effects="--report-file=",
        hides="--report=",
        adds="--report=emacs",
        is_no_check="-i -e --config-set",
    ),
    LintTool(
        "php-cs-fixer",
        "format",
        "php-cs-fixer fix",
        fixes_unless="--dry-run",
        hides="--diff --format= -v --verbose -q --quiet --stop-on-violation",
        adds="--dry-run",
    ),
    LintTool("php-cs-fixer", "format", "php-cs-fixer check", hides="--diff --format= -v --verbose -q --quiet"),
    # Others
    LintTool("shellcheck", "lint", hides="-f= --format=", adds="--format=gcc", in_place=(), fails_on_warnings=True),
    LintTool(
        "clang-format",
        "format",
        fixes="-i",
        hides="-n -Werror --output-replacements-xml -output-replacements-xml",
        adds="--dry-run --Werror",
        is_no_check="--dump-config -dump-config",
    ),
)
