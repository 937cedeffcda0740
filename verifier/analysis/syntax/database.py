"""Reads what a file says of a database's tables, for the tools that keep migrations."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from verifier.analysis.syntax.modules.model import line_of
from verifier.analysis.syntax.tree import canonical, field, find, parse, parts, text, unwrap

Statements = Iterator[tuple[str, int]]
"""These are the parts of a schema, without their layout, each with its line."""


@dataclass(frozen=True)
class MigrationTool:
    schemas: str
    """This regular expression finds the paths that may hold a schema."""
    migrations: str
    """This one finds the paths of migrations."""
    read: Callable[[str, str], Statements]
    folder: str = ""
    """If this is set, each part of the project keeps its own migrations in a folder of this name."""


def _django(path: str, source: str) -> Statements:
    is_schema = re.compile(r"(Field|ForeignKey)\(|^(unique_together|indexes|constraints|db_table) *=")
    for model in find(parse(path, source), "class_definition"):
        if not re.search(r"(Form|Serializer|FilterSet)\b", text(field(model, "superclasses"))):
            yield from _assignments(model, is_schema)


def _sqlalchemy(path: str, source: str) -> Statements:
    is_schema = re.compile(r"\b(Column|mapped_column|Table)\(|: *Mapped\[|^__table(name|_args)__")
    if "table=True" not in source and not is_schema.search(source):
        return
    root = parse(path, source)
    classes = list(find(root, "class_definition"))
    # In SQLModel, each annotation of a table's class and of its bases is a column.
    headers = [text(field(model, "name")) + text(field(model, "superclasses")) for model in classes]
    tables = {word for header in headers if "table=True" in header for word in re.findall(r"\w+", header)}
    yield from _assignments(root, is_schema)
    for model in classes:
        yield from _assignments(model, re.compile(r"^\w+ *:") if text(field(model, "name")) in tables else is_schema)


def _assignments(owner: Node, is_schema: re.Pattern[str]) -> Statements:
    for node in map(unwrap, parts(field(owner, "body") or owner)):
        if (
            node.type == "assignment"
            and is_schema.search(text(node))
            and not re.search(r"[rR]elationship\(", text(node))
        ):
            yield f"{text(field(owner, 'name'))} {canonical(node)}", line_of(node)


def _drizzle(path: str, source: str) -> Statements:
    if "drizzle-orm" in source:
        for call in find(parse(path, source), "call_expression"):
            if re.fullmatch(r"(pg|mysql|sqlite)(Table|Enum)", text(field(call, "function"))):
                yield canonical(call), line_of(call)


def _prisma(path: str, source: str) -> Statements:
    block = ""
    models = set(re.findall(r"(?m)^model (\w+)", source))
    for number, line in enumerate(source.split("\n"), 1):
        words = line.partition("//")[0].split()
        if words[-1:] == ["{"]:
            block = words[1] if words[0] in ("model", "enum") else ""
        elif block and words and words != ["}"]:
            # The far side of a relation has no column.
            is_relation = len(words) > 1 and words[1].rstrip("[]?") in models and "fields:" not in line
            if not is_relation:
                yield block + "".join(words), number


def _rails(path: str, source: str) -> Statements:
    table = ""
    for number, line in enumerate(map(str.strip, source.split("\n")), 1):
        if line.startswith("create_table"):
            table = line.partition(",")[0]
        if line.startswith(("create_table", "t.", "add_")):
            yield table + line, number


MIGRATION_TOOLS = (
    MigrationTool(r"(^|/)models(/.+)?\.py$", r"(^|/)migrations/\d{4}_\w+\.py$", _django, "migrations/"),
    MigrationTool(r"\.py$", r"(^|/)(alembic|migrations?)\w*/versions/.+\.py$", _sqlalchemy),
    MigrationTool(r"\.prisma$", r"(^|/)migrations/.+/migration\.sql$", _prisma),
    MigrationTool(r"\.[cm]?[jt]s$", r"(^|/)(drizzle|migrations)/.*\.sql$", _drizzle),
    MigrationTool(r"(^|/)db/schema\.rb$", r"(^|/)db/migrate/.+\.rb$", _rails),
)
