"""Signs JSON with an HMAC. The subject is signed too, so a message is invalid for another job or direction."""

import hmac
import json
from typing import Any

from verifier import __version__

Message = dict[str, Any]


def sign(key: bytes, subject: str, message: Message) -> str:
    body = json.dumps(message)
    return f'["{_signature(key, subject, body.encode())}",{body}]'


def verify(key: bytes, subject: str, signed: bytes) -> Message | None:
    """Return the message, or None if its signature is wrong for this key and subject. It is parsed only if valid."""
    body = signed[68:-1]
    if not hmac.compare_digest(signed[:68] + signed[-1:], f'["{_signature(key, subject, body)}",]'.encode()):
        return None
    return dict(json.loads(body))


def namespace(key: bytes) -> str:
    """Return the prefix of a pool's Redis keys. It keeps apart members with another key or version."""
    return f"verifier:{_signature(key, 'namespace', b'')[:16]}:"


def _signature(key: bytes, subject: str, body: bytes) -> str:
    return hmac.digest(key, f"verifier {__version__}\0{subject}\0".encode() + body, "sha256").hex()
