"""Combines the assertions that the plain and the loose reader find in a text."""

from dataclasses import replace

from verifier.analysis.statements.actions import branch_near
from verifier.analysis.statements.extent import is_of_a_part
from verifier.analysis.statements.loose import loose_statements
from verifier.analysis.statements.model import Statement
from verifier.analysis.statements.plain import plain_statements
from verifier.analysis.statements.reservations import Reservations
from verifier.analysis.statements.sentences import restored, sentences_of


def read_statements(text: str) -> list[Statement]:
    """Return each different thing that the text asserts. What is in doubt is left out."""
    sentences = list(sentences_of(text))
    reservations = Reservations(sentences)
    found = list(plain_statements(sentences))
    # Where both read one sentence, the plain reader knows more of it, such as a count.
    read = {(index, statement.topic, name) for index, statement in found for name in (statement.name, "")}
    for index, statement in loose_statements(sentences):
        if (index, statement.topic, statement.name) not in read and not reservations.cover(statement):
            found.append((index, replace(statement, is_loose=True)))
    texts = ["", *(sentence.text for sentence in sentences), ""]
    kept = []
    for index, statement in found:
        before, own, after = texts[index : index + 3]
        statement = replace(statement, quote=restored(own), is_complete=not reservations.cover(statement))
        if statement.topic == "committed" and not statement.name:
            statement = replace(statement, name=branch_near(before, own, after))
        if not is_of_a_part(statement, before, sentences[index], after):
            kept.append(statement)
    return list(dict.fromkeys(kept))
