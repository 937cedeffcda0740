"""Tells whether SQL only reads.

This works on sqlglot's tokens. Its parser refuses some valid queries, and an honest read must not depend on that.
"""

from __future__ import annotations

from verifier.analysis.shell.model import UNKNOWN, Unreadable

MAX_SQL = 100_000

_QUERIES = ("select", "with", "values", "table", "from", "pivot", "unpivot", "(")
_INSPECTIONS = ("show", "describe", "desc", "summarize", "status", "check", "checksum")
_SESSION = ("use", "begin", "start", "commit", "rollback", "end", "go", "reset", "declare", "fetch", "close", "attach")
# After one of those, these words name the server's state and not the session's.
_SERVER = ("prepared", "replica", "slave", "master", "binary", "persist", "group_replication")
_CHANGES = ("insert", "update", "delete", "merge", "drop", "alter", "create", "truncate", "exec", "execute", "grant")
_FUNCTIONS = ("setval", "nextval", "writefile", "load_extension", "dblink_exec", "lo_import", "lo_export", "lo_unlink")
_SIGNALS = ("pg_terminate_backend", "pg_cancel_backend")
_SUSPECT = (*_CHANGES, *_FUNCTIONS, *_SIGNALS, "into", ";", "\\", "/*", UNKNOWN)
_PRAGMA_ACTIONS = ("optimize", "wal_checkpoint", "incremental_vacuum")
_PRAGMA_QUERIES = ("_info", "_xinfo", "_list", "_check")
_PRAGMA_SESSION = ("query_only", "busy_timeout", "foreign_keys", "cache_size", "case_sensitive_like", "temp_store")
# The clients' own commands: `.tables`, `\dt`. Any other may run SQL or programs that we cannot see.
_CLIENT_READS = """
    a bail c changes conninfo connect databases dbinfo dump echo eqp exit explain fullschema g gx h header headers help
    indexes indices l list maxrows mode nullvalue print pset q quit schema separator set sf show stats sv t table tables
    timeout timer timing version width x z
"""
_CLIENT_WRITES = ("import", "restore", "clone")


def first_write(script: str, dialect: str) -> str | None:
    """Return the first words of the first statement that is not a read.

    If there is no such statement but one is in doubt, raise Unreadable.
    """
    if len(script) > MAX_SQL:
        raise Unreadable(f"its SQL is longer than {MAX_SQL} characters")
    plain = script.lower().strip().removesuffix(";")
    if plain.startswith(("select ", "select\n")) and not any(word in plain for word in _SUSPECT):
        return None  # Importing sqlglot takes several times as long as a hook.
    if dialect == "mysql" and ("/*!" in script or "/*M!" in script):
        raise Unreadable("its SQL has a comment that MySQL executes")
    statements = _statements(script, dialect)
    writing = [_writes(words, dialect) for words in statements]
    if True in writing:
        return " ".join(statements[writing.index(True)][:3]).upper()
    if None in writing:
        raise Unreadable("what its SQL does cannot be known before it runs")
    return None


def _tokens(script: str, dialect: str) -> list[tuple[str, int]]:
    """Return the words in lower case, each with its line. Quoted text becomes a lone quote."""
    from sqlglot import Dialect, TokenType
    from sqlglot.errors import SqlglotError

    try:
        # A line that starts with SHOW or EXPLAIN would come as one string, unless something stands before it.
        tokens = Dialect.get_or_raise(dialect).tokenize("? " + script.replace(";", ";? "))
    except SqlglotError:
        raise Unreadable("its SQL cannot be read") from None
    words = []
    for token in tokens:
        kind = token.token_type
        quoted = kind == TokenType.IDENTIFIER or kind.name.endswith("STRING")
        if kind == TokenType.PLACEHOLDER:
            continue
        if quoted:
            words.append(("'", token.line))
        else:
            words += [(word, token.line) for word in token.text.lower().split()]
    return words


def _statements(script: str, dialect: str) -> list[list[str]]:
    statements: list[list[str]] = [[]]
    command_line = None
    for word, line in _tokens(script, dialect):
        if command_line not in (None, line):
            statements.append([])
            command_line = None
        if word == "\\" or (word == "." and not statements[-1]):
            statements.append([word])
            command_line = line
        elif word == ";":
            statements.append([])
            command_line = None
        else:
            statements[-1].append(word)
            if statements[-1] == ["use"]:  # It needs no semicolon.
                command_line = line
            elif dialect == "mysql" and statements[-1] == ["\\", "g"]:
                statements.append([])
                command_line = None
    return [words for words in statements if words]


def _writes(words: list[str], dialect: str) -> bool | None:
    first = words[0]
    second = words[1] if len(words) > 1 else ""
    if first in (".", "\\"):
        return _client_writes(words)
    if UNKNOWN in first or first in (":", "source"):
        return None
    if first == "explain":
        start = next((at for at, word in enumerate(words) if word in (*_QUERIES[:-1], *_CHANGES)), len(words))
        executes = "analyze" in words[:start] or "analyse" in words[:start]
        return executes and start < len(words) and _writes(words[start:], dialect)
    if first == "pragma":
        has_schema = second != "." and words[2:3] == ["."] and len(words) > 3
        name = words[3] if has_schema else second
        sets = "=" in words or "(" in words
        return name in _PRAGMA_ACTIONS or (sets and not name.endswith(_PRAGMA_QUERIES) and name not in _PRAGMA_SESSION)
    if first == "set":
        return any(word in ("global", "persist", "persist_only", "password") for word in words[1:4])
    if first == "copy":
        return "stdout" not in words or _query_writes(words, dialect)
    if first in _SESSION and (second in _SERVER or (first == "attach" and dialect == "clickhouse")):
        return True
    if first in (*_QUERIES, *_INSPECTIONS, *_SESSION):
        return _query_writes(words, dialect)
    return True


def _query_writes(words: list[str], dialect: str) -> bool:
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        # T-SQL needs no semicolon between statements.
        starts = before in ("(", ")", "begin", "go") or (dialect == "tsql" and before != "for")
        if word in _CHANGES and starts and after not in ("(", ")", ",", "."):
            return True
        if (word == "into" and not after.startswith("@")) or (word in _FUNCTIONS + _SIGNALS and after == "("):
            return True
    return False


def _client_writes(words: list[str]) -> bool | None:
    name = "".join(words[1:2])
    if name == "copy":
        return "to" not in words or _query_writes(words, "postgres")
    if name in _CLIENT_READS.split() or (words[0] == "\\" and name.startswith("d")):
        return False
    if name in _CLIENT_WRITES:
        return True
    return None
