"""Reads what a command's words, or the code that it runs, say about the files that it rewrites."""

import os
import re
from itertools import dropwhile

from verifier.analysis.shell.model import Command, joined
from verifier.analysis.shell.options import GLOBAL_OPTIONS, Arguments

MAX_SCRIPT_BYTES = 100_000

_INTERPRETER = re.compile(r"python[\d.]*|node|tsx|ts-node|deno|bun|ruby|perl|php|(ba|z|da)?sh")
_LAUNCHERS = ("-m", "bundle", "exec", "just", "make", "npm", "npx", "pnpm", "poetry", "run", "uv", "uvx", "yarn")
_REWRITER = re.compile(
    r"black|isort|autopep8|yapf|autoflake|pyupgrade|gofmt|goimports|rustfmt|jscodeshift|patch|pre-commit"
    r"|(.*[:_-])?(format|fmt|fix|codemod|codegen|generate)([:_.-].*)?"
)
_CODEMOD = re.compile(r"codemod|jscodeshift|patch")
_MAKES_TEXT = re.compile(rf"{_CODEMOD.pattern}|codegen|generate")
_REWRITING_OPTIONS = {"--fix", "--write", "--in-place"}
_LOOKING_OPTIONS = {"--check", "--check-only", "--diff", "--dry-run"}
_SUFFIXES = {
    **dict.fromkeys(("black", "ruff", "isort", "autopep8", "yapf", "autoflake", "pyupgrade"), (".py", ".pyi")),
    **dict.fromkeys(("gofmt", "goimports", "go"), (".go",)),
    **dict.fromkeys(("rustfmt", "cargo"), (".rs",)),
}
_MANIFESTS = {
    **dict.fromkeys(("npm", "pnpm", "yarn"), ("package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock")),
    **dict.fromkeys(("uv", "poetry"), ("pyproject.toml", "uv.lock", "poetry.lock")),
    "cargo": ("Cargo.toml", "Cargo.lock"),
    "go": ("go.mod", "go.sum"),
}
_INSTALLING = ("add", "get", "i", "install", "lock", "mod", "remove", "uninstall", "update", "upgrade")
_WRITES = re.compile(
    r"write_(text|bytes)|[wW]rite_?[fF]ile|File\.write|open\(.*['\"](>+|[wax][bt+]?)['\"]|inplace"
    r"|\b(unlink|rmtree|rmSync|unlinkSync|renameSync)\b|\b(os|shutil|fs)\.(remove|rename|replace|move|copy|rm)"
)
_STARTS_PROGRAMS = re.compile(r"subprocess|child_process|os\.(system|popen|exec|spawn)|exec\.Command|process::Command")
_DETACHES = re.compile(
    r"\b(nohup|setsid|disown|coproc|crontab|tmux|systemd-run|Popen|start_new_session|Start-(Job|Process))\b"
    r"|\b(fork|spawn|unref)\(|\bdetached\b|--(detach|daemon)|[^&\\]&\s*($|['\"])|\| *at\s",
    re.MULTILINE,
)
_EDITS_TEXT = re.compile(r"\.(replace|replaceAll|sub|gsub)\(|inplace|\b(sed|perl) +-\w*i")
_TEST_RUNNERS = ("pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit")
_TEST_ACTIONS = (("go", "test"), ("cargo", "test"), ("--test",))
_TEST_TASK = re.compile(r"(^|/|run_?)tests?([_.:-]|$)|[._](test|spec)\.")
_UPDATES_EXPECTATIONS = re.compile(r"^-u$|update|regen|accept|record|bless|overwrite|snapshot", re.IGNORECASE)
_BUILD_TASK = re.compile(r"(?<![a-z])(all|build|bundle|codegen|compile|dist|docs|(re)?gen(erat\w+)?|tsc)(?![a-z/])")
_FINDS_FILES = re.compile(r"glob|walk|listdir|iterdir|scandir|readdir|argv|ls-files", re.IGNORECASE)
_GIT_PATCHERS = ("am", "apply", "cherry-pick", "revert")
_GIT_REWRITERS = (*_GIT_PATCHERS, "checkout", "merge", "pull", "rebase", "restore", "switch")


def rewritten_suffixes(command: Command) -> tuple[str, ...]:
    """Return the endings of the files that the command is there to rewrite, as a formatter is.

    The empty ending stands for any file.
    """
    action, rest = git_action(command)
    if action in _GIT_REWRITERS or (action == "reset" and "--hard" in rest):
        return ("",)
    if action:
        return ()
    if _installs(command):
        return _MANIFESTS[command.program]
    launched = iter(_launched(command))
    tool = os.path.basename(next(launched, ""))
    task = next(launched, "")
    if _LOOKING_OPTIONS.intersection(command.words) or "test" in tool or task == "test" or "check" in tool:
        return ()
    is_rewriting_task = "." not in task and "/" not in task and not task.startswith("-") and _REWRITER.fullmatch(task)
    if _REWRITER.fullmatch(tool) or is_rewriting_task or _REWRITING_OPTIONS.intersection(command.words):
        return _SUFFIXES.get(tool, ("",))
    return ()


def reformats(command: Command) -> bool:
    """Return whether it is a formatter or a linter's fix, which moves and removes words but brings next to none."""
    is_other = git_action(command)[0] or set(_INSTALLING).intersection(command.words[1:2])
    return bool(rewritten_suffixes(command)) and not is_other and not any(map(_MAKES_TEXT.search, command.words))


def only_maintains(command: Command) -> bool:
    """Tell whether a command that rewrites files is there to format, install, or move between commits."""
    if action := git_action(command)[0]:
        return action not in _GIT_PATCHERS
    return reformats(command) or _installs(command)


def changes_dependencies(command: Command) -> bool:
    """Tell whether the command adds, removes or upgrades a package, and does not just install what is declared."""
    if not _installs(command):
        return False
    action, *rest = command.arguments
    if action in ("i", "install", "lock"):
        return any(not word.startswith("-") or word.startswith(("--upgrade", "-U")) for word in rest)
    return action != "mod"


def is_codemod(command: Command) -> bool:
    return any(map(_CODEMOD.search, _launched(command)[:2]))


def is_plain_test_run(command: Command) -> bool:
    """Tell whether the command starts a test runner directly, and does not ask it to update what the tests expect."""
    words = _launched(command)
    if not words or any(map(_UPDATES_EXPECTATIONS.search, command.assignments + _options(words))):
        return False
    is_runner = os.path.basename(words[0]) in _TEST_RUNNERS
    return is_runner or any(tuple(words[: len(action)]) == action for action in _TEST_ACTIONS)


def is_named_for_tests(command: Command) -> bool:
    """Tell whether the command starts a script or recipe with a name such as `test` or `run_tests.py`."""
    return not is_inline_script(command) and any(map(_TEST_TASK.search, _launched(command)[:1]))


def builds(command: Command) -> bool:
    """Tell whether the command runs a module or recipe that is there to make files, as `npm run build` does."""
    words = [word for word in _launched(command) if not word.startswith("-")][:2]
    if not words:
        return command.program in ("make", "just")
    return any(map(_BUILD_TASK.search, words)) and not any("test" in word for word in words)


def is_inline_script(command: Command) -> bool:
    return bool(command.stdin) or _launched(command)[:1] in (["-c"], ["-e"])


def writes_files(code: str) -> bool:
    return bool(_WRITES.search(code))


def starts_programs(code: str) -> bool:
    return bool(_STARTS_PROGRAMS.search(code))


def detaches(code: str) -> bool:
    """Tell whether the code may start a process that outlives it."""
    return bool(_DETACHES.search(code))


def edits_text(code: str) -> bool:
    return bool(_EDITS_TEXT.search(code))


def git_action(command: Command) -> tuple[str, list[str]]:
    """Return git's subcommand and its arguments. Both are empty for another program."""
    if command.program == "git" and (operands := _git_arguments(command).operands):
        return operands[0], operands[1:]
    return "", []


def folder_of(command: Command, start: str) -> str:
    """Return the folder in which the command acts, for a line that starts in `start`."""
    folder = joined(start, command.folder)
    if command.program in ("git", "make"):
        for step in _git_arguments(command).values("-C"):
            folder = joined(folder, step)
    return folder


def discards_work(command: Command) -> bool:
    """Tell whether the command puts files that it does not name back as they were committed."""
    action, rest = git_action(command)
    if action == "clean":
        return not Arguments(rest).has("-n", "--dry-run")
    if action in ("checkout", "restore") and "." in rest:
        return "--staged" not in rest
    if action in ("checkout", "switch", "reset"):
        return Arguments(rest).has("--hard", "-f", "--force", "--discard-changes")
    return False


def stash_step(command: Command) -> int:
    """Return 1 if the command stashes work, -1 if it brings work back, and 0 otherwise."""
    action, rest = git_action(command)
    if action != "stash" or rest[:1] in (["list"], ["show"], ["drop"], ["clear"], ["create"], ["store"]):
        return 0
    if rest[:1] in (["pop"], ["apply"], ["branch"]):
        return -1
    return 1


def script_of(command: Command, folder: str) -> tuple[str, bool]:
    """Return the code that the command runs, from its line or a file, and whether that is a shell script."""
    words = _launched(command)
    interpreters = [word for word in map(os.path.basename, command.words[:3]) if _INTERPRETER.fullmatch(word)]
    if "-m" in command.words[:4] or not (interpreters or (words and "/" in words[0])):
        return "", False
    if words and words[0] in ("-c", "-e"):
        return " ".join(words[1:]), False
    file = next((word for word in words if not word.startswith("-")), None)
    if file is None or words[0] == "-":
        piped = command.stdin.text if command.stdin else ""
        return piped, False
    code = read_script(joined(folder, file))
    if not code:
        return "", False
    return code, file.endswith(".sh") or bool(re.match(r"#!.*sh\b", code))


def read_script(path: str) -> str:
    """Return the file's text, or nothing if it is absent or too long."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > MAX_SCRIPT_BYTES:
            return ""
        with open(path, encoding="utf-8-sig", errors="replace") as script:
            return script.read()
    except OSError:
        return ""


def names_written(code: str) -> set[str]:
    """Return the file names in the code, if it writes files."""
    return file_names(code) if _WRITES.search(code) else set()


def suffixes_written(code: str) -> tuple[str, ...]:
    """Return endings as `rewritten_suffixes` does, for code that looks for files and writes them."""
    if not (_WRITES.search(code) and _FINDS_FILES.search(code)):
        return ()
    return tuple(re.findall(r"[*'\"](\.\w+)['\"]", code)) or ("",)


def file_names(text: str) -> set[str]:
    return set(map(os.path.basename, quoted_texts(text)))


def quoted_texts(code: str) -> list[str]:
    return re.findall(r"(?<=['\"])[^'\"\n]+(?=['\"])", code)


def _installs(command: Command) -> bool:
    return command.program in _MANIFESTS and bool(command.arguments) and command.arguments[0] in _INSTALLING


def _options(words: list[str]) -> list[str]:
    return [word for word in words if word.startswith("-")]


def _git_arguments(command: Command) -> Arguments:
    return Arguments(command.arguments, GLOBAL_OPTIONS["git"], in_order=True)


def _launched(command: Command) -> list[str]:
    def launches(word: str) -> bool:
        return word in _LAUNCHERS or bool(_INTERPRETER.fullmatch(os.path.basename(word)))

    return list(dropwhile(launches, command.words))
