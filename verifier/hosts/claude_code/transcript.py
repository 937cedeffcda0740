"""Chooses which rows of Claude Code's transcript are read."""

import os
from functools import partial

from verifier.hosts.claude_code.conversation import Conversation
from verifier.hosts.jsonl import TranscriptReader
from verifier.model.transcript import Transcript

# Rows that quote the conversation without being part of it.
_ECHOES = (b'{"type":"api-request', b'{"type":"progress"')


def follow(path: str | os.PathLike[str]) -> TranscriptReader:
    return TranscriptReader(path, partial(Conversation, os.fspath(path)), _may_be_conversation)


def read_transcript(path: str | os.PathLike[str]) -> Transcript:
    return follow(path).catch_up()


def _may_be_conversation(line: bytes) -> bool:
    return b'"message"' in line and not line.startswith(_ECHOES)
