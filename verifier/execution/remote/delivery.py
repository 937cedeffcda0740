"""Takes a job on a member: claims it, sends heartbeats while it runs, and reports the result."""

import logging
import secrets
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from redis import RedisError

from verifier.errors import CannotJudge, NotInstalled
from verifier.execution.remote.broker import FINISHED, Broker, answers, reports
from verifier.execution.remote.job import RemoteJob
from verifier.execution.remote.signing import Message
from verifier.execution.remote.slot import Slot

_POLL_SECONDS = 0.5
_CANCEL = signal.SIGUSR2

logger = logging.getLogger(__name__)


class _Cancelled(BaseException):
    """The submitter no longer wants this delivery's result."""


class Delivery:
    def __init__(self, broker: Broker, member: str, job: str, tag: str) -> None:
        self._broker, self._member, self._job, self._tag = broker, member, job, tag
        self._lease = broker.pool.settings.lease_seconds
        self._id = secrets.token_hex(16)
        self._numbers, self._sending = count(1), threading.Lock()
        self._granted = self._cancellable = False

    def work(self, slot: Slot) -> None:
        """Claim the job, and run it if it is granted. Call this in the main thread, where a signal can interrupt it."""
        try:
            if self._broker.holder(self._job) in (None, FINISHED):
                return
            claim = self._send("claim", member=self._member, lease=self._lease)
            with self._sending_heartbeats():
                if job := self._await_reply(claim)["job"]:
                    self._granted = True
                    self._run(RemoteJob.from_message(job), slot)
        except _Cancelled:
            logger.info("dropped a job that is no longer awaited from this member")
        except RedisError as error:
            logger.warning("dropped a job, because the broker cannot be used: %s", error)

    def _run(self, job: RemoteJob, slot: Slot) -> None:
        try:
            result = slot.run(job, lambda objects: self._await_reply(self._send("want", objects=objects)))
        except RedisError:
            raise
        except CannotJudge as error:
            logger.info("could not run %s: %s", job.program.name, error)
            self._send_outcome("error", error=str(error), not_installed=isinstance(error, NotInstalled))
        except Exception as error:
            logger.exception("crashed")
            self._send_outcome("error", error=f"verifier crashed: {error!r}")
        else:
            logger.info("%s exited with status %d", job.program.name, result.execution.exit_status)
            self._send_outcome("result", result=result.to_message())

    def _send_outcome(self, kind: str, **details: object) -> None:
        # Retry, so that a short broker outage does not waste a long run. A long outage cancels the delivery.
        while True:
            with suppress(RedisError):
                self._send(kind, **details)
                self._cancellable = False
                return
            time.sleep(_POLL_SECONDS)

    def _send(self, kind: str, **details: object) -> int:
        with self._sending:
            number = next(self._numbers)
            self._broker.send(reports(self._job), {"kind": kind, "delivery": self._id, "number": number, **details})
        return number

    def _await_reply(self, number: int) -> Message:
        deadline = time.monotonic() + 4 * self._lease
        while time.monotonic() < deadline:
            answer = self._broker.receive(answers(self._job, self._id), _POLL_SECONDS)
            if answer and answer["number"] == number:
                return answer
        raise _Cancelled

    @contextmanager
    def _sending_heartbeats(self) -> Iterator[None]:
        done = threading.Event()
        heartbeat = threading.Thread(target=self._heartbeat_loop, args=(done,), daemon=True)
        signal.signal(_CANCEL, self._cancel)
        self._cancellable = True
        try:
            heartbeat.start()
            yield
        finally:
            self._cancellable = False
            done.set()
            heartbeat.join()

    def _cancel(self, *_: object) -> None:
        if self._cancellable:
            self._cancellable = False
            raise _Cancelled

    def _heartbeat_loop(self, done: threading.Event) -> None:
        awaited = time.monotonic()
        while not done.wait(min(self._lease / 5, 1)):
            holder, granted = None, self._granted
            with suppress(RedisError):
                self._broker.postpone_redelivery(self._tag)
                self._send("alive")
                holder = self._broker.holder(self._job)
            if holder == self._id or (holder and not granted):
                awaited = time.monotonic()
            is_reassigned = granted and holder not in (None, self._id)
            if is_reassigned or holder == FINISHED or time.monotonic() - awaited > 4 * self._lease:
                signal.pthread_kill(threading.main_thread().ident or 0, _CANCEL)
                return
