"""Combines the assertions that the plain and the loose reader find in a text."""

from dataclasses import replace

from verifier.analysis.statements.loose import loose_statements
from verifier.analysis.statements.model import Statement
from verifier.analysis.statements.plain import plain_statements
from verifier.analysis.statements.reservations import Reservations
from verifier.analysis.statements.sentences import sentences_of


def read_statements(text: str) -> list[Statement]:
    """Return each different thing that the text asserts. What is in doubt is left out."""
    sentences = list(sentences_of(text))
    reservations = Reservations(sentences)
    plain = plain_statements(sentences)
    # Where both read one sentence, the plain reader knows more of it, such as a count.
    read = set()
    for statement in plain:
        read.add((statement.topic, statement.name, statement.quote))
        read.add((statement.topic, "", statement.quote))
    found = list(plain)
    for statement in loose_statements(sentences):
        is_read = (statement.topic, statement.name, statement.quote) in read
        if not is_read and not reservations.cover(statement):
            found.append(statement)
    return list(dict.fromkeys(replace(statement, is_complete=not reservations.cover(statement)) for statement in found))
