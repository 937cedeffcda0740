"""Keeps the pool's state in Redis, apart from Celery's queue: live members, job holders and message lists."""

import re
import time
from typing import Any

from redis import Redis, ResponseError
from redis.backoff import NoBackoff
from redis.retry import Retry

from verifier.execution.remote.settings import Pool
from verifier.execution.remote.signing import Message, namespace, sign, verify

UNCLAIMED = "unclaimed"
FINISHED = "over"
UNACKED_INDEX = "unacked_index"
_UNREAD_SECONDS = 600
_OLDEST_SERVER = (6, 2)  # for SET with GET


def socket_seconds(pool: Pool) -> float:
    return max(pool.settings.wait_seconds, 2)


class Broker:
    """Talks to the pool's Redis server. Every method raises RedisError when the server cannot be reached."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._prefix = namespace(pool.key)
        seconds = socket_seconds(pool)
        self._redis: Any = Redis.from_url(
            pool.url, socket_timeout=seconds, socket_connect_timeout=seconds, retry=Retry(NoBackoff(), 0)
        )

    def close(self) -> None:
        self._redis.close()

    def version_problem(self) -> str | None:
        """Return why the server is too old, if it is."""
        try:
            version = str(self._redis.info("server").get("redis_version", ""))
        except ResponseError:  # A hosted server may forbid INFO.
            return None
        numbers = tuple(map(int, re.findall(r"\d+", version)))
        if numbers and numbers < _OLDEST_SERVER:
            return (
                f"the broker {self.pool.address} runs Redis {version}, and the pool needs Redis 6.2 or later, or Valkey"
            )
        return None

    def announce(self, member: Message, seconds: float) -> None:
        """Register a member as alive for `seconds`, by the server's clock."""
        now, members = self._now(), f"{self._prefix}members"
        steps = self._redis.pipeline().zadd(members, {sign(self.pool.key, "member", member): now + seconds})
        steps.zremrangebyscore(members, 0, now).execute()

    def members(self) -> list[str]:
        entries = self._redis.zrangebyscore(f"{self._prefix}members", self._now(), "+inf")
        return sorted(member["name"] for entry in entries if (member := verify(self.pool.key, "member", entry)))

    def mark(self, job: str, holder: str) -> bool:
        """Record, with an expiry, which delivery holds the job. Tell whether an earlier record existed."""
        signed = sign(self.pool.key, f"holder {job}", {"holder": holder})
        seconds = 4 * self.pool.settings.lease_seconds
        return self._redis.set(f"{self._prefix}holder:{job}", signed, ex=seconds, get=True) is not None

    def holder(self, job: str) -> str | None:
        mark = verify(self.pool.key, f"holder {job}", self._redis.get(f"{self._prefix}holder:{job}") or b"")
        return mark["holder"] if mark else None

    def postpone_redelivery(self, delivery_tag: str) -> None:
        """Restart a message's visibility timeout, so that a long job is not delivered twice.

        Neither Celery nor kombu has a call for this, so it updates kombu's internal sorted set of delivery times.
        test_a_run_longer_than_the_visibility_timeout_is_made_once fails if that set changes.
        """
        self._redis.zadd(self._prefix + UNACKED_INDEX, {delivery_tag: time.time()}, xx=True)

    def send(self, mailbox: str, message: Message) -> None:
        name = self._prefix + mailbox
        self._redis.pipeline().rpush(name, sign(self.pool.key, mailbox, message)).expire(
            name, _UNREAD_SECONDS
        ).execute()

    def receive(self, mailbox: str, seconds: float) -> Message | None:
        """Return the next message, or None on a timeout or if the message is not signed for this mailbox."""
        found = self._redis.blpop([self._prefix + mailbox], seconds)
        return verify(self.pool.key, mailbox, found[1]) if found else None

    def _now(self) -> float:
        seconds, microseconds = self._redis.time()
        return float(seconds + microseconds / 1e6)


def reports(job: str) -> str:
    """Return the mailbox for messages from members to the machine that submitted the job."""
    return f"reports:{job}"


def answers(job: str, delivery: str) -> str:
    """Return the mailbox for replies to a member. `delivery` is random, so an old reply cannot be replayed."""
    return f"answers:{job}:{delivery}"
