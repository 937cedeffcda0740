"""Tells what a call of tox would run, without building its environments."""

import argparse
import posixpath
from collections.abc import Mapping, Sequence

from verifier.analysis.shell.model import UNKNOWN
from verifier.errors import ConfigError
from verifier.runners.ci.scripts import TOP, distinct, unreadable
from verifier.runners.ci.sessions import SessionOptions, names_matching, session_script
from verifier.runners.ci.tox_settings import ToxSettings, expand_names, find_settings_file, load_settings
from verifier.runners.ci.tox_values import ToxEnvironment
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import Script

_OTHER_COMMANDS = {"list", "l", "config", "c", "devenv", "d", "depends", "de", "exec", "e", "quickstart", "q", "schema"}
_INSTALLS = {"install", "sync", "ci", "pip-sync"}


def read_tox(folder: Folder, arguments: Sequence[str], env: Mapping[str, str] | None = None) -> list[Script] | None:
    """Return a script for each environment that is chosen, or None if the folder has no tox settings.

    `env` has the variables that tox is called with. They are not repeated in the scripts.
    """
    name = find_settings_file(folder)
    try:
        options, posargs = _options().read(arguments)
        if options.conf:
            name = options.conf
            if inner := folder.project.folder(folder.path(name)):
                name = posixpath.join(name, find_settings_file(inner) or "tox.ini")
        if name is None:
            return None
        if options.runs_nothing or _OTHER_COMMANDS & set(arguments[:1]):
            return []
        settings, source = load_settings(folder, name), folder.path(name)
        root = folder.project.folder(posixpath.dirname(source)) or folder
        scripts = []
        for chosen in dict.fromkeys(_chosen(settings, options, env or {})):
            scripts.append(_script(ToxEnvironment(chosen, settings, root, posargs, env or {}), source))
        return distinct(script for script in scripts if script.text)
    except (ConfigError, RecursionError) as error:
        return [unreadable(folder.path(name), error)] if name else None


def _options() -> SessionOptions:
    parser = SessionOptions()
    parser.add_argument("-e", action="append", default=[], dest="names")
    parser.add_argument("-f", action="append", default=[], nargs="+", dest="factors")
    parser.add_argument("-m", action="extend", default=[], nargs="+", dest="labels")
    parser.add_argument("-c", "--conf")
    listing = ("-l", "-a", "-h", "--help", "--version", "--listenvs", "--listenvs-all", "--showconfig")
    parser.add_argument("-n", "--notest", *listing, action="store_true", dest="runs_nothing")
    return parser


def _chosen(settings: ToxSettings, options: argparse.Namespace, env: Mapping[str, str]) -> list[str]:
    known, defaults = settings.names, settings.default_names or ["py"]
    chosen = [name for label in options.labels for name in settings.labelled(label)]
    for words in options.factors:
        for condition in expand_names("-".join(words), settings.limit):
            candidates = known if condition.strip(f"{UNKNOWN}-") else defaults
            chosen += [name for name in candidates if _has_factors(name, condition)]
    if options.factors or (options.labels and UNKNOWN not in "".join(options.labels)):
        return chosen
    written = ",".join(options.names) or env.get("TOXENV") or env.get("TOX_ENV", "")
    for word in expand_names(written, settings.limit) or [UNKNOWN]:
        if word == "ALL":
            chosen += known
        elif not word.strip(f"{UNKNOWN}-"):
            chosen += defaults
        else:
            chosen += names_matching(word, known) or [word]
    return chosen


def _has_factors(name: str, condition: str) -> bool:
    factors = name.split("-")
    return all(bool(names_matching(word.lstrip("!"), factors)) != word.startswith("!") for word in condition.split("-"))


def _script(environment: ToxEnvironment, source: str) -> Script:
    commands = [words for words in environment.commands("commands_pre") if not _INSTALLS & set(words)]
    commands = [words for words in commands + environment.commands("commands") if not words[0].startswith("-")]
    folder = environment.text("change_dir")
    if not folder.startswith(TOP):
        folder = environment.folder.path(folder)
    reason = None
    if environment.text("ignore_outcome").lower() == "true":
        reason = "it is allowed to fail"
    elif environment.text("platform").startswith("win"):
        reason = "it runs only on Windows"
    script = Script("", source, folder, environment.variables(), environment.name, reason)
    return session_script(script, commands)
