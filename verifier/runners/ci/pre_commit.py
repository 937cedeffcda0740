"""Reads the hooks of pre-commit as commands. pre-commit itself is never run, since it installs environments."""

import posixpath
import re
import shlex
from dataclasses import replace

from pydantic import BaseModel, ConfigDict, ValidationError

from verifier.errors import ConfigError
from verifier.model.aliases import Json
from verifier.runners.ci.documents import read_yaml
from verifier.runners.ci.scripts import unreadable
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import Script
from verifier.runners.linting.calls import tool_call

CONFIG = ".pre-commit-config.yaml"

_STAGES = {"commit", "pre-commit", "push", "pre-push"}
_NO_COMMAND = ("fail", "pygrep", "docker", "docker_image")
_RULE_RUNNERS = ("make", "just", "npm", "sh", "bash")
_PACKAGE_MANAGERS = ("pnpm", "yarn", "bun")
_PYTHON: Json = {"types": ["python"]}
_WITH_STUBS: Json = {"types_or": ["python", "pyi"]}
_WITH_NOTEBOOKS: Json = {"types_or": ["python", "pyi", "jupyter"]}
_TEXT: Json = {"types": ["text"]}
_ALL_OF_GO: Json = {"types": ["go"], "pass_filenames": False}
_ALL_OF_RUST: Json = {"types": ["rust"], "pass_filenames": False}
_BIOME = "--files-ignore-unknown=true --no-errors-on-unmatched"
# What each hook's own repository says of it. A project's keys replace these.
_KNOWN: dict[str, Json] = {
    "ruff": {"entry": "ruff check --force-exclude", **_WITH_NOTEBOOKS},
    "ruff-check": {"entry": "ruff check --force-exclude", **_WITH_NOTEBOOKS},
    "ruff-format": {"entry": "ruff format --check --force-exclude", **_WITH_NOTEBOOKS},
    "black": {"entry": "black --check", **_WITH_STUBS},
    "black-jupyter": {"entry": "black --check", **_WITH_NOTEBOOKS},
    "isort": {"entry": "isort --check-only", "args": ["--filter-files"], "types_or": ["cython", "pyi", "python"]},
    "flake8": {"entry": "flake8", **_PYTHON},
    "pylint": {"entry": "pylint", **_PYTHON},
    # The hook's environment has none of the project's packages, whose types would make mypy stricter.
    "mypy": {
        "entry": "mypy --no-site-packages",
        "args": ["--ignore-missing-imports", "--scripts-are-modules"],
        **_WITH_STUBS,
    },
    "pyright": {"entry": "pyright", **_WITH_STUBS},
    "basedpyright": {"entry": "basedpyright", **_WITH_STUBS},
    "bandit": {"entry": "bandit", **_PYTHON},
    "interrogate": {"entry": "interrogate", **_PYTHON},
    "codespell": {"entry": "codespell", **_TEXT},
    "typos": {"entry": "typos", "args": ["--force-exclude"], **_TEXT},
    "prettier": {"entry": "prettier --check --ignore-unknown", **_TEXT},
    "eslint": {"entry": "eslint", "types": ["javascript"]},
    "oxlint": {"entry": "oxlint", "types_or": ["javascript", "jsx", "ts", "tsx"]},
    "stylelint": {"entry": "stylelint --allow-empty-input", "types_or": ["css", "scss", "sass", "less"]},
    "biome-ci": {"entry": f"biome ci {_BIOME}", **_TEXT},
    "biome-check": {"entry": f"biome check {_BIOME}", **_TEXT},
    "biome-format": {"entry": f"biome format {_BIOME}", **_TEXT},
    "biome-lint": {"entry": f"biome lint {_BIOME}", **_TEXT},
    "markdownlint": {"entry": "markdownlint", "types": ["markdown"]},
    "markdownlint-fix": {"entry": "markdownlint", "types": ["markdown"]},
    "markdownlint-cli2": {"entry": "markdownlint-cli2", "types": ["markdown"]},
    "shellcheck": {"entry": "shellcheck", "types": ["shell"]},
    "clang-format": {"entry": "clang-format --dry-run --Werror", "types_or": ["c", "c++", "cuda"]},
    "rubocop": {"entry": "rubocop", "args": ["--force-exclusion"], "types": ["ruby"]},
    "go-fmt": {"entry": "gofmt -l", "types": ["go"]},
    "go-vet": {"entry": "go vet ./...", **_ALL_OF_GO},
    "golangci-lint": {"entry": "golangci-lint run", **_ALL_OF_GO},
    "golangci-lint-full": {"entry": "golangci-lint run", **_ALL_OF_GO},
    "fmt": {"entry": "cargo fmt --check", **_ALL_OF_RUST},
    "cargo-check": {"entry": "cargo check", **_ALL_OF_RUST},
    "clippy": {"entry": "cargo clippy", "args": ["--", "-D", "warnings"], **_ALL_OF_RUST},
}


class _HookScope(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    files: str = ""
    exclude: str = ""


class _PreCommitHook(_HookScope):
    id: str
    entry: str = ""
    args: list[str] = []
    language: str = ""
    stages: list[str] = []
    types: list[str] = []
    types_or: list[str] = []
    exclude_types: list[str] = []
    pass_filenames: bool = True
    always_run: bool = False
    additional_dependencies: list[str] = []


class _HookRepository(BaseModel):
    repo: str
    hooks: list[_PreCommitHook]


class _PreCommitConfig(_HookScope):
    repos: list[_HookRepository]
    default_stages: list[str] = []


def read_pre_commit(top: Folder) -> list[Script]:
    """Return a script for each hook, or one that is left out if the file cannot be read."""
    if not top.holds(CONFIG):
        return []
    try:
        config = _PreCommitConfig.model_validate(read_yaml(top.project, CONFIG))
        return [_script(hook, source.repo, config) for source in config.repos for hook in source.hooks]
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'])) or 'its top'}: {first['msg']}"
        return [unreadable(CONFIG, ConfigError(cause))]
    except (ConfigError, RecursionError) as error:
        return [unreadable(CONFIG, error)]


def _script(written: _PreCommitHook, repository: str, config: _PreCommitConfig) -> Script:
    hook = written
    if repository != "local" and written.id in _KNOWN:
        hook = _PreCommitHook.model_validate(_KNOWN[written.id] | written.model_dump(exclude_unset=True))
    # Hooks do not build for each other, so each is a job.
    script = Script(shlex.join(["pre-commit", "run", hook.id]), CONFIG, job=hook.id)
    if repository != "local" and hook.id not in _KNOWN:
        return replace(script, left_out_because=f"pre-commit installs this hook from {repository}")
    if hook.language in _NO_COMMAND or not hook.entry.strip():
        return replace(script, left_out_because="only pre-commit can run this hook")
    try:
        words = [*shlex.split(hook.entry), *hook.args]
        for pattern in (config.files, config.exclude, hook.files, hook.exclude):
            re.compile(pattern)
    except (ValueError, re.error) as error:
        return replace(script, left_out_because=f"its entry or one of its patterns cannot be read: {error}")
    if hook.language in ("script", "unsupported_script") and "/" not in words[0]:
        words[0] = f"./{words[0]}"
    script = replace(script, text=shlex.join(words), files=_files(hook, config, words))
    stages = hook.stages or config.default_stages
    if stages and _STAGES.isdisjoint(stages):
        return replace(script, left_out_because=f"the hook runs only at {', '.join(stages)}")
    if repository != "local" and hook.id == "mypy" and hook.additional_dependencies:
        return replace(script, left_out_because="its findings depend on the packages that pre-commit installs for it")
    return script


def _files(hook: _PreCommitHook, config: _PreCommitConfig, words: list[str]) -> Json:
    """Return the `files` key of the hook's check."""
    passes_names = hook.pass_filenames and not _starts_a_script(words)
    keys = {
        "include": list(filter(None, [config.files, hook.files])),
        "exclude": list(filter(None, [config.exclude, hook.exclude])),
        "types": [name for name in hook.types if name != "file"],
        "types_or": hook.types_or,
        "exclude_types": hook.exclude_types,
    }
    filters = {key: value for key, value in keys.items() if value}
    if not passes_names and (hook.always_run or not filters):
        return {}
    return {**filters, "pass_names": passes_names}


def _starts_a_script(words: list[str]) -> bool:
    """Tell whether the entry is a script. Its lines are checked one by one, and have their own paths."""
    program = posixpath.basename(words[0])
    if program in _PACKAGE_MANAGERS:
        return not any(tool_call(words[start:]) for start in (1, 2))
    return program in _RULE_RUNNERS or program.endswith(".sh")
