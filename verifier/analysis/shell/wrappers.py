"""Knows the programs that run other commands."""

from __future__ import annotations

from verifier.analysis.shell.model import UNKNOWN, Command, Stream, joined
from verifier.analysis.shell.options import GLOBAL_OPTIONS, Arguments

SHELLS = ("bash", "sh", "zsh", "dash", "ksh", "ash", "fish")
_CONTAINER = (
    "-e -u -w -v -p -m -l -h --env --env-file --user --workdir --volume --name --network --net --publish --platform "
    "--index --mount --memory --cpus --label --hostname --link --add-host --pull --entrypoint"
)
_CONDA = "-n -p --name --prefix --cwd"
_TIMEOUT = "-k -s --kill-after --signal"
_UV = "-p -w --python --with --with-editable --with-requirements --index --directory --project --env-file"

# The options that take a value, and how many operands come before the command.
PREFIXES = {
    "builtin": ("", 0),
    "busybox": ("", 0),
    "caffeinate": ("-t -w", 0),
    "chronic": ("", 0),
    "chroot": ("", 1),
    "command": ("", 0),
    "coproc": ("", 0),
    "doas": ("-u", 0),
    "env": ("-u -C -S --unset --chdir --split-string", 0),
    "exec": ("-a", 0),
    "flock": ("-w -E --timeout --conflict-exit-code", 1),
    "gtimeout": (_TIMEOUT, 1),
    "ionice": ("-c -n --class --classdata", 0),
    "nice": ("-n --adjustment", 0),
    "nohup": ("", 0),
    "npx": ("-p -c --package --call", 0),
    "bunx": ("-p --package", 0),
    "runuser": ("-u -g --user --group", 0),
    "setsid": ("", 0),
    "stdbuf": ("-i -o -e", 0),
    "strace": ("-e -o -s", 0),
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir", 0),
    "taskset": ("", 1),
    "time": ("-f -o --format --output", 0),
    "timeout": (_TIMEOUT, 1),
    "unbuffer": ("", 0),
    "uvx": (f"{_UV} --from", 0),
    "xvfb-run": ("-e -f -n -s --server-args", 0),
    "bundle exec": ("", 0),
    "conda run": (_CONDA, 0),
    "direnv exec": ("", 1),
    "hatch run": ("", 0),
    "mamba run": (_CONDA, 0),
    "micromamba run": (_CONDA, 0),
    "pdm run": ("", 0),
    "yarn exec": ("", 0),
    "npm exec": ("-w -c --package --workspace --call", 0),
    "pipenv run": ("", 0),
    "pnpm exec": ("", 0),
    "poetry run": ("", 0),
    "uv run": (f"{_UV} --extra --group --package", 0),
    "docker exec": (_CONTAINER, 1),
    "docker run": (_CONTAINER, 1),
    "docker compose exec": (_CONTAINER, 1),
    "docker compose run": (_CONTAINER, 1),
    "docker-compose exec": (_CONTAINER, 1),
    "docker-compose run": (_CONTAINER, 1),
    "podman exec": (_CONTAINER, 1),
    "podman run": (_CONTAINER, 1),
}
REMOTE = ("docker", "docker-compose", "podman", "kubectl", "ssh")
DETACHING = ("coproc", "setsid", "xargs", "find", "trap", "alias", "watch", "parallel", "git", "script", *REMOTE)
"""The exit status of these wrappers does not prove that the inner command succeeded on this machine."""
_SCRIPT_OPTIONS = {"su": "-c --command", "script": "-c --command", "nix-shell": "--run --command"}
_LAUNCHERS = {name.split()[0] for name in PREFIXES}


def wrapped(command: Command) -> list[Command | str]:
    """Return what the command goes on to run: commands, and scripts that are still to be parsed."""
    program, words = command.program, command.arguments
    if program in SHELLS:
        return _shell(command)
    if program in _LAUNCHERS:
        return _prefixed(command)
    if program == "eval":
        return [" ".join(words)]
    if program in ("source", ".") and words[:1] and words[0].startswith(("/dev/fd/", "/dev/stdin")):
        return [UNKNOWN]
    if program == "trap":
        return [*Arguments(words).operands[:-1][:1]]
    if program == "alias":
        return [f"{word.partition('=')[2]} {UNKNOWN}" for word in words if "=" in word]
    if program in _SCRIPT_OPTIONS:
        return [*Arguments(words, _SCRIPT_OPTIONS[program]).values(*_SCRIPT_OPTIONS[program].split())]
    if program == "git":
        return _git(words)
    if program.startswith("python") and words[:2] == ["-m", "sqlite3"]:
        return [Command(words[1:], command.folder, command.stdin)]
    if program == "mise" and words[:1] in (["exec"], ["x"]) and "--" in words:
        return [Command(words[words.index("--") + 1 :], command.folder, command.stdin)]
    if program == "watch":
        return [" ".join(Arguments(words, "-n --interval", in_order=True).operands)]
    if program == "ssh":
        remote = Arguments(words, "-b -c -D -E -F -i -J -l -L -o -p -R -S -W", in_order=True).operands[1:]
        if remote:
            return [" ".join(remote)]
        return [command.stdin.text] if command.stdin else []
    if program == "kubectl" and "exec" in words and "--" in words:
        return [Command(words[words.index("--") + 1 :], stdin=command.stdin)]
    if program == "parallel":
        job = " ".join(Arguments(words, "-j -n --jobs", in_order=True).operands).partition(":::")[0]
        return [f"{job.replace('{}', UNKNOWN)} {UNKNOWN}"]
    if program == "xargs":
        return _xargs(command)
    if program == "find":
        return _find(command)
    return []


def _git(words: list[str]) -> list[Command | str]:
    subcommand, *rest = Arguments(words, GLOBAL_OPTIONS["git"], in_order=True).operands or [""]
    if subcommand == "submodule" and "foreach" in rest:
        return [" ".join(Arguments(rest[rest.index("foreach") + 1 :], in_order=True).operands)]
    if subcommand == "rebase":
        return [*Arguments(rest, "-x --exec").values("-x", "--exec")]
    return []


def shell_arguments(command: Command) -> Arguments:
    # `+e` switches off what `-e` switches on.
    words = ["-O" if word == "+o" else word for word in command.arguments]
    words = ["-v" if word.startswith("+") else word for word in words]
    return Arguments(words, "-o -O --rcfile --init-file", in_order=True)


def _shell(command: Command) -> list[Command | str]:
    arguments = shell_arguments(command)
    if arguments.has("-n", "--version", "--help"):
        return []
    if arguments.has("-c"):
        return [*arguments.operands[:1]]
    if arguments.operands and not arguments.has("-s") and arguments.operands[0] not in ("-", "/dev/stdin"):
        return [UNKNOWN] if arguments.operands[0].startswith("/dev/fd/") else []
    stdin = command.stdin
    if stdin is None:
        return []
    if stdin.files:
        return [UNKNOWN]
    return [stdin.text]


def _prefixed(command: Command) -> list[Command | str]:
    name, words = command.program, command.arguments
    folders = []
    while name not in PREFIXES:
        outer = Arguments(words, GLOBAL_OPTIONS.get(command.program.removesuffix("-compose"), ""), in_order=True)
        words, folders = outer.operands, outer.values("--directory", "-C")
        if not words or name.count(" ") > 1:
            return []
        name, words = f"{name} {words[0]}", words[1:]
    valued, skipped = PREFIXES[name]
    arguments = Arguments(words, valued, in_order=True)
    words = arguments.operands[skipped:]
    if name == "command" and arguments.has("-v", "-V"):
        return []
    if name in ("npx", "npm exec") and (scripts := arguments.values("-c", "--call")):
        return [*scripts]
    if name == "flock" and words[:1] == ["-c"]:
        return [*words[1:2]]
    words = arguments.values("--entrypoint")[-1:] + words
    if name == "env" and (split := arguments.values("-S", "--split-string")):
        return [" ".join([*split, *words])]
    start = next((at for at, word in enumerate(words) if word not in ("-", "--", "!") and not _assigns(word)), None)
    if start is None:
        return []
    inner = Command(words[start:], command.folder, command.stdin)
    inner.assignments = [word for word in words[:start] if _assigns(word)]
    for folder in folders + arguments.values("--chdir", "--directory", {"env": "-C", "sudo": "-D"}.get(name, "")):
        inner.folder = joined(inner.folder, folder)
    return [inner]


def _assigns(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _xargs(command: Command) -> list[Command | str]:
    valued = "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"
    arguments = Arguments(command.arguments, valued, attached="-i -e -l", in_order=True)
    words, stdin = arguments.operands or ["echo"], command.stdin or Stream(UNKNOWN)
    plain = not stdin.files and not any(quote in stdin.text for quote in "'\"\\")
    splits_on_blanks = not arguments.has("-0", "-a", "-d", "--null", "--arg-file", "--delimiter")
    input_text = stdin.text if plain and splits_on_blanks else UNKNOWN
    if marks := arguments.values("-I", "-i", "--replace"):
        item = input_text.strip()
        if "\n" in item or len(input_text) >= 1000:
            item = UNKNOWN
        return [Command([word.replace(marks[0] or "{}", item) for word in words], command.folder)]
    return [Command([*words, *input_text.split()], command.folder)]


def found_paths(command: Command) -> list[str]:
    """Return the paths that `find` may match."""
    words = [word for word in command.arguments if word not in ("-H", "-L", "-P")]
    end = next((at for at, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))
    return [f"{start}/{UNKNOWN}" for start in words[:end] or ["."]]


def _find(command: Command) -> list[Command | str]:
    commands: list[Command | str] = []
    found = found_paths(command)
    match = found[0] if len(found) == 1 else UNKNOWN
    rest = iter(command.arguments)
    for action in rest:
        if action in ("-exec", "-ok", "-execdir", "-okdir"):
            words: list[str] = []
            for word in rest:
                if word == ";" or (word == "+" and words and UNKNOWN in words[-1]):
                    break
                words.append(word.replace("{}", match))
            folder = UNKNOWN if action.endswith("dir") else command.folder
            commands.append(Command(words, folder))
    return commands
