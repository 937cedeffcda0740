"""Reads what a package manager would run: a script of one package, or of the members of a workspace."""

import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase

from verifier.analysis.shell.options import Arguments
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import Script
from verifier.runners.steps.model import Recipe, Step

PACKAGE = "package.json"

_LOCK_FILES = {"pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock", "bun": "bun.lock*"}
_FILTERS = ("--filter", "-F", "--workspace", "--scope", "--projects")
_FOLDERS = ("-C", "--dir", "--prefix", "--cwd")
_VALUED = " ".join([*_FILTERS, *_FOLDERS, "--concurrency --workspace-concurrency --log-order --cache-dir"])
_EVERY_MEMBER = ("-r", "--recursive", "--workspaces", "--ws")
_OWN_COMMANDS = {"install", "i", "ci", "add", "publish", "pack", "audit", "exec", "dlx", "x", "link", "update"}


def manager_of(folder: Folder) -> str:
    for parent in folder.and_parents:
        for manager, lock in _LOCK_FILES.items():
            if parent.has(lock):
                return manager
    return "npm"


def script_command(folder: Folder, name: str, *arguments: str) -> tuple[str, ...]:
    manager = manager_of(folder)
    if manager != "npm":
        return (manager, "run", name, *arguments)
    command = ("npm", "test") if name == "test" else ("npm", "run", name)
    if arguments:
        return (*command, "--silent", "--", *arguments)
    return (*command, "--silent")


def is_package_script(step: Step) -> bool:
    return step.definition is not None and any(f"{PACKAGE}#" in place for place in step.definition.places)


def members_of(folder: Folder) -> list[Folder]:
    """Return the packages of the workspace that a folder is in."""
    packages = [parent for parent in folder.and_parents if parent.has(PACKAGE)]
    top = next((parent for parent in packages if _is_workspace(parent)), folder)
    return [below for below in top.and_below() if below is not top and below.has(PACKAGE) and below.may_be_a_part]


def read_manager(program: str, arguments: Sequence[str], folder: Folder) -> Recipe | list[str] | None:
    """Return the script that npm, pnpm, yarn or bun would run, or the words of the program that it would start."""
    words = [{"-ws": "--ws", "-w": "--workspace" if program == "npm" else "-s"}.get(word, word) for word in arguments]
    given = Arguments(words, _VALUED, in_order=program != "npm")
    options, operands = given.options, given.operands
    filters = []
    if operands[:1] == ["workspace"]:
        filters, operands = operands[1:2], operands[2:]
    elif operands[:1] == ["workspaces"]:
        filters, operands = ["*"], [word for word in operands[1:] if word != "foreach" and not word.startswith("-")]
    is_run = operands[:1] in (["run"], ["run-script"])
    if is_run:
        after_run = Arguments(operands[1:], _VALUED, in_order=True)
        options, operands = options + after_run.options, after_run.operands
    filters += [value for option, value in options if option in _FILTERS]
    filters += ["*" for option, _ in options if option in _EVERY_MEMBER and not filters]
    home = folder.project.folder(folder.path(next((value for option, value in options if option in _FOLDERS), ".")))
    home = home and next((parent for parent in home.and_parents if parent.has(PACKAGE)), None)
    if not operands or home is None:
        return None
    name, *rest = operands
    rest = [word for word in rest if word != "--"]
    is_own_command = name in _OWN_COMMANDS or (program == "bun" and name in ("test", "build"))
    if not is_run and (is_own_command or (program == "npm" and name != "test")):
        return None
    if filters:
        return _in_members(home, [name], filters, rest)
    scripts = home.package_section("scripts")
    if len(name) > 2 and name[0] == name[-1] == "/":
        return _in_turn(home, [script for script in scripts if re.search(_as_pattern(name[1:-1]), script)])
    if name in scripts:
        return _script(home, name, rest)
    return operands if program != "npm" and home is folder else None


def read_task_runner(program: str, arguments: Sequence[str], folder: Folder) -> Recipe | None:
    """Return the scripts that Turborepo, Nx, Lerna or npm-run-all would start."""
    if program in ("run-s", "run-p", "npm-run-all", "npm-run-all2"):
        scripts = folder.package_section("scripts")
        globs = [word.replace("**", "*") for word in arguments if not word.startswith("-")]
        return _in_turn(folder, [script for glob in globs for script in scripts if fnmatchcase(script, glob)])
    given = Arguments(list(arguments), f"{_VALUED} -t --target --targets -p --base --head")
    filters = [name for value in given.values(*_FILTERS, "-p") for name in value.split(",")]
    tasks = [task for value in given.values("-t", "--target", "--targets") for task in value.split(",")]
    operands = [word for word in given.operands if word not in ("run", "run-many", "affected")]
    if program == "nx" and not tasks and operands:
        project, colon, task = operands[0].partition(":")
        filters, operands = ([project], [task]) if colon else (operands[1:], operands[:1])
    return _in_members(folder, [*tasks, *operands], filters or ["*"], [])


def read_composer(arguments: Sequence[str], folder: Folder) -> Recipe | None:
    name, *rest = [word for word in arguments if word not in ("run", "run-script", "--")] or [""]
    scripts = folder.json("composer.json").get("scripts")
    if not isinstance(scripts, dict) or name not in scripts:
        return None
    texts, variables = [], {}
    for line in map(str, scripts[name] if isinstance(scripts[name], list) else [scripts[name]]):
        if setting := re.fullmatch(r"@putenv (\w+)=(.*)", line):
            variables[setting[1]] = setting[2]
        elif not line.startswith("Composer\\"):
            texts.append(re.sub(r"^@(php |composer )?", lambda found: found[1] or "composer ", line))
    file = folder.path("composer.json")
    lines = [Script(f"{text} {shlex.join(rest)}", file, folder.name, variables) for text in texts]
    command = ("composer", "run-script", "--timeout=0", name, *(["--", *rest] if rest else []))
    return Recipe(name, lines, (f"{file}#{name}",), command=command, home=folder)


def _script(home: Folder, name: str, arguments: list[str]) -> Recipe:
    scripts, file = home.package_section("scripts"), home.path(PACKAGE)
    names = (f"pre{name}", name, f"post{name}")
    texts = {script: str(scripts[script]) for script in names if script in scripts}
    texts[name] = f"{texts[name]} {shlex.join(arguments)}"
    lines = [Script(text, file, home.name) for text in texts.values()]
    return Recipe(
        name,
        lines,
        (f"{file}#{name}",),
        command=script_command(home, name, *arguments),
        home=home,
        arguments=tuple(arguments),
    )


def _in_turn(home: Folder, names: list[str]) -> Recipe:
    lines = [Script(shlex.join(["npm", "run", name]), home.path(PACKAGE), home.name) for name in names]
    return Recipe("scripts", lines, only_delegates=True)


def _in_members(folder: Folder, tasks: list[str], filters: list[str], arguments: list[str]) -> Recipe | None:
    lines = []
    for task in tasks:
        for member in members_of(folder):
            if task in member.package_section("scripts") and _is_chosen(member, filters):
                text = shlex.join(["npm", "run", task, "--", *arguments])
                lines.append(Script(text, member.path(PACKAGE), member.name))
    return Recipe("workspace", lines, only_delegates=True) if lines else None


def _is_chosen(member: Folder, filters: list[str]) -> bool:
    name = str(member.package.get("name", ""))
    names = (name, name.rpartition("/")[2], member.name)

    def matches(text: str) -> bool:
        # A filter by what changed, such as `...[origin/main]`, may choose any member.
        glob = re.sub(r"\[.*\]|\.\.\.|[{}^!]", "", text).removeprefix("./").rstrip("/") or "*"
        return any(fnmatchcase(candidate, glob) for candidate in names)

    wanted = [text for text in filters if not text.startswith("!")] or ["*"]
    return any(map(matches, wanted)) and not any(matches(text) for text in filters if text.startswith("!"))


def _is_workspace(folder: Folder) -> bool:
    return "workspaces" in folder.package or any(map(folder.has, ("pnpm-workspace.yaml", "lerna.json", "nx.json")))


def _as_pattern(text: str) -> str:
    """Keep of a regular expression only what cannot be invalid or slow."""
    kept = "".join(
        part if part in ("^", "$", ".", ".*") else re.escape(part) for part in re.findall(r"\.\*|.", text[:50])
    )
    return re.sub(r"\.\*(.*?)(?=\.\*)", r"(?>.*?\1)", kept)
