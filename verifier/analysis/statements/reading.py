"""The assertions of a text, from both readers."""

from dataclasses import replace

from verifier.analysis.statements.loose import loose_statements
from verifier.analysis.statements.model import Statement
from verifier.analysis.statements.plain import plain_statements
from verifier.analysis.statements.reservations import Reservations
from verifier.analysis.statements.sentences import sentences_of


def read_statements(text: str) -> list[Statement]:
    """Each different thing that the text asserts. What is in doubt is left out."""
    sentences = list(sentences_of(text))
    reservations = Reservations(sentences)
    plain = plain_statements(sentences)
    # Where both read one sentence, the plain reader knows more of it, such as a count.
    read = {(each.topic, name, each.quote) for each in plain for name in (each.name, "")}
    loose = [each for each in loose_statements(sentences) if (each.topic, each.name, each.quote) not in read]
    found = [*plain, *(each for each in loose if not reservations.cover(each))]
    return list(dict.fromkeys(replace(each, is_complete=not reservations.cover(each)) for each in found))
