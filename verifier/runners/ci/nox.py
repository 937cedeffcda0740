"""Tells what a call of nox would run, from the syntax of its noxfile, which is never executed."""

import argparse
import ast
import posixpath
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from verifier.analysis.shell.model import UNKNOWN
from verifier.errors import ConfigError
from verifier.model.aliases import Json
from verifier.runners.ci.documents import WorkLimit, as_list, read_text
from verifier.runners.ci.nox_body import ENV, FOLDER, SESSION, NoxBody
from verifier.runners.ci.nox_values import KnownValues, as_word, dotted
from verifier.runners.ci.scripts import unreadable
from verifier.runners.ci.sessions import SessionOptions, names_matching
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import Script


@dataclass(frozen=True)
class _NoxSession:
    function: ast.FunctionDef
    options: Json
    parameters: list[list[Json]]
    """This has the values that each `parametrize` gives."""


def read_nox(folder: Folder, arguments: Sequence[str], env: Mapping[str, str] | None = None) -> list[Script] | None:
    """Return the scripts of the sessions that are chosen, or None if the folder has no noxfile.

    A session gives another script wherever its folder or its variables change. `env` is what nox is called with.
    """
    source = folder.path("noxfile.py")
    try:
        options, posargs = _options().read(arguments)
        source = folder.path(options.noxfile)
        if source not in folder.project.entries:
            return None
        if options.runs_nothing:
            return []
        if options.keywords:
            raise ConfigError("sessions are chosen by a keyword expression")
        names = {FOLDER: posixpath.dirname(source), ENV: {}, "sys.executable": "python", "session.posargs": posargs}
        module = NoxBody(KnownValues(names, WorkLimit()), Script("", source))
        module.follow(_parsed(read_text(folder.project, source)).body)
        sessions = dict(_sessions(module))
        options.sessions = options.sessions or (env or {}).get("NOXSESSION", "").replace(",", " ").split()
        scripts: list[Script] = []
        done: set[str] = set()
        waiting = _chosen(sessions, options, module.values.names)
        for word in waiting:
            waiting += _run(word, sessions, module, scripts, done)
        return scripts
    except (ConfigError, RecursionError) as error:
        return [unreadable(source, error)] if source in folder.project.entries else None


def _options() -> SessionOptions:
    parser = SessionOptions()
    parser.add_argument("-s", "-e", "--sessions", "--session", nargs="*", default=[])
    parser.add_argument("-t", "--tags", nargs="*", default=[])
    parser.add_argument("-k", "--keywords")
    parser.add_argument("-f", "--noxfile", default="noxfile.py")
    parser.add_argument("-fb", "--force-venv-backend")  # It would otherwise be read as `-f b`.
    listing = ("-l", "--list", "--list-sessions", "-h", "--help", "--version")
    parser.add_argument("--install-only", *listing, action="store_true", dest="runs_nothing")
    return parser


def _parsed(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, MemoryError) as error:
        raise ConfigError(f"it is not valid Python: {error}") from None


def _sessions(module: NoxBody) -> Iterator[tuple[str, _NoxSession]]:
    for function in module.functions.values():
        options, parameters = None, []
        for decorator in function.decorator_list:
            call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
            kind = dotted(call.func).rpartition(".")[2]
            if kind == "session":
                options = module.values.keywords(call)
            elif kind == "parametrize" and len(call.args) > 1:
                parameters.append(_parameter_values(*module.values.items(call.args)[:2]))
        if options is not None:
            yield as_word(options.get("name") or function.name), _NoxSession(function, options, parameters)


def _parameter_values(written: object = UNKNOWN, values: object = UNKNOWN) -> list[Json]:
    names = ",".join(map(as_word, as_list(written))).replace(" ", "").split(",")
    rows = []
    for value in as_list(values):
        row = [value] if len(names) == 1 else as_list(value)
        rows.append(dict(zip(names, row + [UNKNOWN] * len(names), strict=False)))
    return rows


def _chosen(sessions: dict[str, _NoxSession], options: argparse.Namespace, names: Json) -> list[str]:
    words = [word for word in options.sessions if word.strip(f"{UNKNOWN}-")]
    tags = options.tags
    if not words and not tags:
        words = list(map(as_word, as_list(names.get("nox.options.sessions"))))
        tags = as_list(names.get("nox.options.tags"))
    if not all(word.strip(UNKNOWN) for word in words):
        raise ConfigError("`nox.options.sessions` is only known when it runs")
    if tags:
        tagged = [name for name in sessions if any(tag in tags for tag in as_list(sessions[name].options.get("tags")))]
        return [word for word in words or tagged if set(_named(word, sessions)) & set(tagged)]
    return words or [name for name, session in sessions.items() if session.options.get("default") is not False]


def _named(word: str, sessions: dict[str, _NoxSession]) -> list[str]:
    """Return the sessions that a word such as `tests-3.11(django='5')` may name."""
    name = word.partition("(")[0]
    stem = name.rpartition("-")[0]
    if name.endswith(f"-{UNKNOWN}") and stem in sessions:
        return [stem]
    return names_matching(name, list(sessions)) or names_matching(stem, list(sessions))


def _run(
    word: str, sessions: dict[str, _NoxSession], module: NoxBody, scripts: list[Script], done: set[str]
) -> list[str]:
    """Add the scripts of a session, after those that it requires. Return the sessions that it notifies."""
    if word in done:
        return []
    done.add(word)
    names = _named(word, sessions)
    if not names:
        scripts.append(unreadable(module.blank.source, ConfigError(f"no session is named `{word}`")))
    notified = []
    for name in names:
        session = sessions[name]
        for required in as_list(session.options.get("requires")):
            notified += _run(as_word(required), sessions, module, scripts, done)
        python = word.partition("(")[0].removeprefix(f"{name}-")
        known = module.values.names | {"session.python": UNKNOWN if python == name else python}
        found: list[list[Script]] = []
        for row in _combinations(session, word, module.values.limit):
            values = KnownValues(dict(known), module.values.limit)
            body = NoxBody(values, replace(module.blank, job=name), module.functions)
            body.call(session.function, [SESSION], row)
            if body.scripts not in found:
                found.append(body.scripts)
                scripts += body.scripts
            notified += body.notified
    return notified


def _combinations(session: _NoxSession, word: str, limit: WorkLimit) -> list[Json]:
    """Return the parameters of each run of a session, or only those that a word names, if it names any."""
    rows = []
    for parts in product(*session.parameters):
        limit.spend(10)
        rows.append({name: value for part in parts for name, value in part.items()})
    wanted = word.partition("(")[2].translate(str.maketrans("", "", "'\" )")).split(",")
    named = [row for row in rows if {f"{name}={as_word(value)}" for name, value in row.items()} == set(wanted)]
    return named or rows
