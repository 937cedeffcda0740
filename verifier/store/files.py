"""Provides files that are never seen half-written, and locks that die with their holder."""

from __future__ import annotations

import fcntl
import json
import os
import time

from verifier.errors import CannotJudge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.aliases import Json

LOCK_SECONDS = 20


def decode(data: bytes) -> Json:
    """Return the JSON object that the data holds. Raise ValueError for anything else."""
    try:
        value = json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError):
        raise ValueError("it is not valid JSON") from None
    if not isinstance(value, dict):
        raise ValueError("it is not one JSON object")
    return value


def encode(value: object, *, sort_keys: bool = False) -> bytes:
    """Return one line of ASCII JSON, so that lone surrogates and U+2028 survive. Seals depend on this exact form."""
    return json.dumps(value, separators=(",", ":"), sort_keys=sort_keys, default=str).encode()


def read_bytes(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_json(path: str) -> Json | None:
    data = read_bytes(path)
    if data is None:
        return None
    try:
        return decode(data)
    except ValueError as error:
        raise CannotJudge(f"{path} is damaged: {error}") from None


def write_bytes(path: str, data: bytes, *, durable: bool = False, mode: int = 0o600) -> None:
    folder, name = os.path.split(path)
    draft = f"{folder}/.{name}.{os.urandom(4).hex()}.tmp"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError as error:
        remove(draft)
        raise OSError(error.errno, error.strerror, path) from None


def write_json(path: str, value: Json, *, durable: bool = False) -> None:
    write_bytes(path, encode(value), durable=durable)


def read_cache(path: str) -> Json:
    try:
        return read_json(path) or {}
    except (CannotJudge, OSError):
        return {}


def cache_file(folder: str, *key: object) -> str:
    # Imported late, since no hook needs it.
    from hashlib import sha256

    return f"{folder}/{sha256(ascii(key).encode()).hexdigest()[:32]}"


def write_cache(path: str, value: Json, *, make_folder: bool = False) -> None:
    try:
        if make_folder:
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        write_json(path, value)
    except OSError:  # A cache that cannot be written only costs time.
        pass


def append(path: str, data: bytes) -> None:
    """Append the data in one write, so that lines from parallel hooks do not mix."""
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab", buffering=0) as file:
        if file.write(data) != len(data):
            raise OSError(f"{path}: the disk is full")


def remove(path: str) -> bool:
    """Remove the file if it exists, and return whether this call removed it."""
    try:
        os.unlink(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def names_in(folder: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []


def try_lock(path: str, flags: int = os.O_CREAT) -> int | None:
    """Return a descriptor that holds the lock until it is closed, or None if someone else holds it."""
    descriptor = os.open(path, os.O_RDWR | flags, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


class Lock:
    """This holds a lock for a moment's work. It gives up on a holder that is stuck, so that no hook hangs."""

    def __init__(self, path: str) -> None:
        self._path = path

    def acquire(self) -> int:
        deadline = time.monotonic() + LOCK_SECONDS
        while (descriptor := try_lock(self._path)) is None:
            if time.monotonic() > deadline:
                raise CannotJudge(f"another process has held {self._path} for {LOCK_SECONDS} s")
            time.sleep(0.002)
        self._descriptor = descriptor
        return descriptor

    def release(self) -> None:
        os.close(self._descriptor)

    def __enter__(self) -> int:
        return self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()
