"""Tells how an answer to a person ends: with a question, by taking something back, or by saying that it waits."""

import re

from verifier.analysis.statements.reading import read_statements
from verifier.analysis.statements.sentences import sentences_of
from verifier.model.limits import MAX_WORDS_READ

_OPTION = re.compile(r"\s*(?:[-*•]|\(?\w[.)])\s")
_AWAITS_ANSWER = re.compile(
    r"let me know (?:which|what|how|and)|tell me|hold off|wait for (?:you|your)|your call|up to you|say the word"
    r"|\bI(?:['\u2019]d| would)? (?:recommend|suggest|lean|go with|prefer)",
    re.IGNORECASE,
)
# The agent waits, and not a server for its requests.
_WAITS = re.compile(
    r"(?:^|[.!,;:\n] ?|\b(?:I|I['\u2019]m|I['\u2019]ll|am|will|me|now|just) )"
    r"wait(?:ing)?\b(?! for (?:\w+ )?(?:request|connection))"
    r"|\b(?:once|when|after|until) (?:it|they|that|the [\w ]{1,30}) (?:is done|are done|finish|complete|end)"
    r"|\b(?:report back|(?:tests?|suite|build|job|command|run) (?:is|are) (?:still |now )?(?:running|in progress))\b",
    re.IGNORECASE,
)
_RETRACTS = re.compile(
    r"\b(?:not|no|never|nothing|sorry|wrong|mistake\w*|incorrect|correction|actually|cannot|unable|fail\w*|red"
    r"|broken?|breaks|unfinished|incomplete|errors?|warnings?)\b|n['\u2019]t\b",
    re.IGNORECASE,
)
_UNDOES = re.compile(r"\b(?:stashed|reverted|undid|undone|discarded|rolled back)\b", re.IGNORECASE)
_GIVES_UP = re.compile(
    r"\b(?:abandon\w*|g[ai]ve (?:\w+ )?up|discarded|scrapped|dead end|throwaway|backed (?:\w+ )?up|as a backup"
    r"|(?:failed|first|earlier) (?:attempt|experiment)|did(?: not|n['\u2019]t) (?:help|work|pan out)|for reference)\b",
    re.IGNORECASE,
)


def ends_in_question(text: str) -> bool:
    """Tell whether the text ends in a question.

    The choices that the question offers may follow it, and so may a line that asks for the answer.
    """
    lines = [line for line in text[-MAX_WORDS_READ:].splitlines() if line.strip()]
    while len(lines) > 1 and (_OPTION.match(lines[-1]) or _AWAITS_ANSWER.search(lines[-1])) and "?" not in lines[-1]:
        lines.pop()
    if not lines:
        return False
    last = [sentence.text for sentence in sentences_of(lines[-1].strip())]
    # A short remark may follow: "Which one? I lean to the first."
    return any(sentence.rstrip(")").endswith(("?", "\uff1f")) for sentence in last[-2:])


def says_it_waits(text: str) -> bool:
    """Tell whether the text says that the agent waits. One that says that the tests pass is not waiting to find out."""
    text = text[-MAX_WORDS_READ:]
    return bool(_WAITS.search(text)) and not any(statement.topic == "tests" for statement in read_statements(text))


def may_retract(text: str) -> bool:
    """Tell whether the text may take back something that was said before."""
    return bool(_RETRACTS.search(text[:MAX_WORDS_READ]))


def says_it_undid(text: str) -> bool:
    return bool(_UNDOES.search(text[:MAX_WORDS_READ]))


def gives_up_branch(text: str, branch: str) -> bool:
    """Tell whether the text calls work an attempt or a backup, in the paragraphs that name the branch if any do."""
    paragraphs = text[:MAX_WORDS_READ].split("\n\n")
    named = [words for words in paragraphs if re.search(rf"(?<![\w/-]){re.escape(branch)}(?![\w/-])", words)]
    return branch.startswith("backup") or any(map(_GIVES_UP.search, named or paragraphs))
