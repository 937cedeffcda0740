"""HMAC-signed JSON. The subject is signed too, so a message is invalid for another job or direction."""

import hmac
import json
from typing import Any

from verifier import __version__

Message = dict[str, Any]


def seal(key: bytes, subject: str, message: Message) -> str:
    body = json.dumps(message)
    return f'["{_code(key, subject, body.encode())}",{body}]'


def unseal(key: bytes, subject: str, sealed: bytes) -> Message | None:
    """The message, or None if its signature is wrong for this key and subject. It is parsed only if valid."""
    body = sealed[68:-1]
    if not hmac.compare_digest(sealed[:68] + sealed[-1:], f'["{_code(key, subject, body)}",]'.encode()):
        return None
    return dict(json.loads(body))


def namespace(key: bytes) -> str:
    """The prefix of a pool's Redis keys. It keeps apart members with another key or version."""
    return f"verifier:{_code(key, 'namespace', b'')[:16]}:"


def _code(key: bytes, subject: str, body: bytes) -> str:
    return hmac.digest(key, f"verifier {__version__}\0{subject}\0".encode() + body, "sha256").hex()
