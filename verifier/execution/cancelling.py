"""Lets whoever asked for some work end the programs that it runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Protocol

from verifier.errors import Cancelled


class Signal(Protocol):
    """A `threading.Event` is one."""

    def is_set(self) -> bool: ...


@dataclass(frozen=True)
class _PutOff:
    signals: tuple[Signal, ...]
    is_ready: Callable[[], bool]

    def is_set(self) -> bool:
        return any(signal.is_set() for signal in self.signals) and self.is_ready()


_SIGNALS: ContextVar[tuple[Signal, ...]] = ContextVar("cancellation", default=())


@contextmanager
def cancelled_by(signal: Signal) -> Iterator[None]:
    """End the programs that this block runs once `signal` is set. A new thread needs a copy of the context."""
    token = _SIGNALS.set((*_SIGNALS.get(), signal))
    try:
        yield
    finally:
        _SIGNALS.reset(token)


@contextmanager
def not_cancelled_before(is_ready: Callable[[], bool]) -> Iterator[None]:
    """Let the programs of this block go on, though they are cancelled, until `is_ready` says that they may end."""
    token = _SIGNALS.set((_PutOff(_SIGNALS.get(), is_ready),))
    try:
        yield
    finally:
        _SIGNALS.reset(token)


def raise_if_cancelled() -> None:
    if any(signal.is_set() for signal in _SIGNALS.get()):
        raise Cancelled("it was stopped before it ended")
