"""Lets whoever asked for some work end the programs that it runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

from verifier.errors import Cancelled

_SIGNALS: ContextVar[tuple[Event, ...]] = ContextVar("cancellation", default=())


@contextmanager
def cancelled_by(signal: Event) -> Iterator[None]:
    """End the programs that this block runs once `signal` is set. A new thread needs a copy of the context."""
    token = _SIGNALS.set((*_SIGNALS.get(), signal))
    try:
        yield
    finally:
        _SIGNALS.reset(token)


def raise_if_cancelled() -> None:
    if any(signal.is_set() for signal in _SIGNALS.get()):
        raise Cancelled("it was stopped before it ended")
