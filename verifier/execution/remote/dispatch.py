"""Submits a job: queues a ticket, grants the job to one member at a time, and awaits the result."""

import secrets
import time
from contextlib import closing, suppress
from dataclasses import dataclass

from kombu.exceptions import OperationalError
from redis import AuthenticationError, RedisError

from verifier import __version__
from verifier.errors import CannotJudge, NotInstalled
from verifier.execution.cancelling import raise_if_cancelled
from verifier.execution.remote.broker import FINISHED, UNCLAIMED, Broker, answers, reports
from verifier.execution.remote.job import RemoteJob, RemoteResult
from verifier.execution.remote.object_source import GitObjectSource
from verifier.execution.remote.queueing import send_ticket
from verifier.execution.remote.settings import Pool
from verifier.execution.remote.signing import Message

MAX_GRANTS = 3
TRANSFER_SECONDS = 900
"""This time is allowed for fetching and checking out the snapshot, on top of the programs' timeouts."""
_POLL_SECONDS = 0.25


class Unavailable(CannotJudge):
    """The broker cannot be reached or is too old, or the pool has no member."""


@dataclass
class _Claimant:
    id: str
    member: str
    lease: float
    last_seen: float
    number: int = 0
    """This is the sequence number of its latest message. A message with no higher number is a replay."""


class Dispatch:
    def __init__(self, pool: Pool, job: RemoteJob, object_source: GitObjectSource) -> None:
        self._pool, self._job, self._object_source = pool, job, object_source
        self._id = secrets.token_hex(16)
        self._broker = Broker(pool)
        self._deliveries: dict[str, _Claimant] = {}
        self._claims: list[_Claimant] = []
        self._holder: _Claimant | None = None
        self._granted: list[str] = []
        self._needs_ticket = True
        self._since = self._pool_seen = time.monotonic()

    @property
    def member(self) -> str | None:
        """Return the member that was last granted the job."""
        return self._granted[-1] if self._granted else None

    def result(self) -> RemoteResult:
        with closing(self._broker):
            try:
                return self._await_result()
            finally:
                # If the broker is unreachable, the holder record expires by itself.
                if not self._needs_ticket:
                    with suppress(RedisError):
                        self._broker.mark(self._id, FINISHED)

    def _await_result(self) -> RemoteResult:
        reached = time.monotonic()
        while True:
            raise_if_cancelled()
            try:
                if self._needs_ticket and (problem := self._broker.version_problem()):
                    raise Unavailable(problem)
                self._keep_queued()
                if message := self._broker.receive(reports(self._id), _POLL_SECONDS):
                    if result := self._handle_message(message):
                        return result
                else:
                    self._check_deadlines()
                self._grant_if_free()
                reached = time.monotonic()
            except AuthenticationError:
                raise CannotJudge(f"the broker {self._pool.address} refuses the user name or password") from None
            except (RedisError, OperationalError) as error:
                if time.monotonic() - reached > self._pool.settings.wait_seconds:
                    self._needs_ticket = True
                    raise Unavailable(f"cannot use the broker {self._pool.address}: {error}") from None
                time.sleep(_POLL_SECONDS)
                self._restart_timeouts()

    def _keep_queued(self) -> None:
        if self._holder:
            self._broker.mark(self._id, self._holder.id)
        elif not self._broker.mark(self._id, UNCLAIMED):
            # With no holder record, the broker has lost its data or a member has dropped the ticket as unwanted.
            self._needs_ticket = True
        if self._needs_ticket:
            send_ticket(self._pool, self._id)
            self._needs_ticket = False

    def _handle_message(self, message: Message) -> RemoteResult | None:
        now, kind = time.monotonic(), message["kind"]
        if kind == "claim" and message["delivery"] not in self._deliveries:
            claim = _Claimant(message["delivery"], message["member"], message["lease"], now)
            self._deliveries[claim.id] = claim
            self._claims.append(claim)
        sender = self._deliveries.get(message["delivery"])
        if sender is None or message["number"] <= sender.number:
            return None
        sender.number, sender.last_seen, self._pool_seen = message["number"], now, now
        if sender is not self._holder:
            return None
        if kind == "result":
            return RemoteResult.from_message(message["result"])
        if kind == "error" and message.get("not_installed"):
            raise NotInstalled(f"{message['error']} on {sender.member}")
        if kind == "error":
            raise CannotJudge(f"on {sender.member}: {message['error']}")
        if kind == "want":
            self._answer(sender, message["number"], self._object_source.batch(message["objects"]))
        while self._claims:  # The holder is alive, so these are duplicates.
            self._answer(self._claims.pop(), 1, {"job": None})
        return None

    def _grant_if_free(self) -> None:
        now = time.monotonic()
        if not self._claims or (self._holder and now - self._holder.last_seen < self._holder.lease * 0.75):
            return
        if len(self._granted) == MAX_GRANTS:
            self._answer(self._claims.pop(), 1, {"job": None})
            raise CannotJudge(f"{MAX_GRANTS} members died while they had this check: {', '.join(self._granted)}")
        self._holder = self._claims.pop()
        self._holder.last_seen = self._since = now
        self._granted.append(self._holder.member)
        self._broker.mark(self._id, self._holder.id)
        self._answer(self._holder, 1, {"job": self._job.to_message()})

    def _check_deadlines(self) -> None:
        now, settings = time.monotonic(), self._pool.settings
        if self._holder and now - self._holder.last_seen > 3 * self._holder.lease:
            # Celery has had time to deliver it again, so the ticket may be lost. A spare one does no harm.
            self._holder, self._needs_ticket, self._since = None, True, now
        if self._holder:
            if now - self._since > self._job.seconds + TRANSFER_SECONDS:
                raise CannotJudge(f"{self._holder.member} gave no result within {now - self._since:.0f} s")
        elif self._broker.members():
            self._pool_seen = now
            if now - self._since > settings.queue_seconds:
                raise CannotJudge(f"no member of the pool came free within {settings.queue_seconds:g} s")
        elif now - self._pool_seen > settings.wait_seconds:
            raise Unavailable(
                f"the pool at {self._pool.address} has had no member for {settings.wait_seconds:g} s; start one with"
                f" `verifier worker --remote`, the same key and the same version of verifier ({__version__})"
            )

    def _restart_timeouts(self) -> None:
        """Restart the members' timeouts, since time during a broker outage does not count towards them."""
        self._pool_seen = time.monotonic()
        if self._holder:
            self._holder.last_seen = self._pool_seen

    def _answer(self, delivery: _Claimant, number: int, answer: Message) -> None:
        self._broker.send(answers(self._id, delivery.id), answer | {"number": number})
