"""Finds the SQL that a command hands to a database client."""

from __future__ import annotations

import os

from verifier.analysis.shell.model import MAX_LINE, UNKNOWN, Command, joined
from verifier.analysis.shell.options import Arguments

ADMINISTRATORS = ("createdb", "dropdb", "createuser", "dropuser", "pg_restore", "mysqlimport")
"""These programs change a database without taking SQL."""

_EMBEDDED = {"sqlite3": "sqlite", "sqlite": "sqlite", "duckdb": "duckdb"}
_EMBEDDED_VALUED = ("-separator", "-newline", "-nullvalue", "-vfs", "-mmap", "-maxsize", "-escape")
_MYSQL = ("mysql", "-e --execute --init-command", "", "-u -h -P -D -S")
# The dialect, and the options that take SQL, a file of it, and any other value.
_SERVER_CLIENTS = {
    "psql": ("postgres", "-c --command", "-f --file", "-d -h -p -U -v -P -F -R -o -L -T"),
    "pgcli": ("postgres", "", "", "-d -h -p -U"),
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "mycli": _MYSQL,
    "litecli": ("sqlite", "-e --execute", "", "-D"),
    "sqlcmd": ("tsql", "-Q -q --query", "-i --input-file", "-S -U -P -d -o -s -v"),
    "clickhouse": ("clickhouse", "-q --query", "--queries-file", "-h -u -d"),
    "clickhouse-client": ("clickhouse", "-q --query", "--queries-file", "-h -u -d"),
}
CLIENTS = (*_EMBEDDED, *_SERVER_CLIENTS)


def dialect(command: Command) -> str:
    return _EMBEDDED.get(command.program) or _SERVER_CLIENTS[command.program][0]


def scripts(command: Command, start: str | None) -> list[str]:
    """Return each piece of SQL that a database client is given.

    Files of SQL are read from the absolute folder `start`. If that is None, their content is unknown.
    """
    if command.program in _EMBEDDED:
        texts, files = _embedded_sql(command.arguments)
    else:
        texts, files = _server_client_sql(command)
    paths = [joined(command.folder, file) for file in files if file != "-"]
    reads_stdin = not texts or "-" in files or any(option in command.arguments for option in ("-cmd", "--cmd"))
    reads_stdin |= any(word.startswith("--init-command") for word in command.arguments)
    client_start = None if command.remote else start
    texts += [_content(client_start, path) for path in paths]
    if command.stdin and reads_stdin:
        texts += [command.stdin.text, *(_content(start, path) for path in command.stdin.files)]
    return [text for text in texts if text.strip()]


def _embedded_sql(words: list[str]) -> tuple[list[str], list[str]]:
    operands: list[str] = []
    texts: list[str] = []
    files: list[str] = []
    rest = iter(words)
    for word in rest:
        option = word[1:] if word.startswith("--") else word
        if option in ("-cmd", "-c", "-s"):
            texts.append(next(rest, ""))
        elif option in ("-init", "-f"):
            files.append(next(rest, ""))
        elif option in _EMBEDDED_VALUED:
            next(rest, "")
        elif not word.startswith("-") or "\n" in word:
            operands.append(word)
    return texts + operands[1:], files


def _server_client_sql(command: Command) -> tuple[list[str], list[str]]:
    _, sql, file, other = _SERVER_CLIENTS[command.program]
    arguments = Arguments(command.arguments, f"{sql} {file} {other}", attached="-p")
    return arguments.values(*sql.split()), arguments.values(*file.split())


def _content(start: str | None, path: str) -> str:
    if path == "/dev/null":
        return ""
    path = joined(start or UNKNOWN, path)
    if start is None or not os.path.isfile(path):
        return UNKNOWN
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_LINE + 1)
    except OSError:
        return UNKNOWN
