"""Runs a pool member: a Celery worker with one task, which accepts only tickets signed with the pool's key."""

import logging
import os
import secrets
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from celery import bootsteps, signals
from celery.worker import strategy
from redis import AuthenticationError, RedisError

from verifier.errors import ConfigError
from verifier.execution.remote.broker import Broker
from verifier.execution.remote.delivery import Delivery
from verifier.execution.remote.queueing import TASK, Application, job_of
from verifier.execution.remote.settings import Pool, without_credentials
from verifier.execution.remote.slot import Slot

_NO_WORKFLOW = {"callbacks": None, "errbacks": None, "chain": None, "chord": None}

logger = logging.getLogger(__name__)


def serve(pool: Pool, name: str, folder: Path, slots: int) -> int:
    """Run until a signal stops the member, and return the exit status."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    broker, environment = Broker(pool), without_credentials(os.environ)
    _check_broker(broker)
    for variable in os.environ.keys() - environment.keys():
        del os.environ[variable]
    app = _MemberApplication(pool, name, folder.resolve(), environment)
    app.steps["consumer"].add(_presence(broker, name))
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    worker = app.Worker(hostname=f"verifier@{name}", pool_cls="prefork", concurrency=slots, quiet=True, **alone)
    worker.start()
    return int(worker.exitcode or 0)


class _MemberApplication(Application):
    """Adds the task to the application. Under `spawn`, the default on macOS, each slot's process builds it again."""

    def __init__(self, pool: Pool, name: str, folder: Path, environment: dict[str, str]) -> None:
        super().__init__(pool)
        self._arguments = (pool, name, folder, environment)
        broker = Broker(pool)
        own_slot = cache(lambda: Slot(folder, name, environment))

        def run(task: Any, ticket: str) -> None:
            # Celery has the slot ignore Ctrl-C. Programs would inherit that, but they do not inherit a handler.
            signal.signal(signal.SIGINT, lambda *_: None)
            if job := job_of(pool, ticket):
                # kombu's tag for the message, which postpone_redelivery needs.
                Delivery(broker, name, job, task.request.properties["delivery_tag"]).work(own_slot())

        self.task(run, name=TASK, bind=True, shared=False, lazy=False, Strategy=staticmethod(_ticket_filter(pool)))
        self.finalize()
        for built_in in set(self.tasks) - {TASK}:
            self.tasks.unregister(built_in)
        signals.setup_logging.connect(_set_up_logging)
        signals.worker_process_init.connect(_exit_with_parent)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments


def _check_broker(broker: Broker) -> None:
    """Fail at once on a wrong password or an old server. A broker that is not up yet is left for Celery to retry."""
    try:
        if problem := broker.version_problem():
            raise ConfigError(problem)
        broker.members()
    except AuthenticationError:
        raise ConfigError(f"the broker {broker.pool.address} refuses the user name or password") from None
    except RedisError:
        pass


def _ticket_filter(pool: Pool) -> Callable[..., Any]:
    """Return a Celery task strategy that rejects everything except a plain, signed ticket.

    Celery acts on a message's callbacks and headers before the task runs, and no public hook can reject it first.
    So this wraps `celery.worker.strategy`. test_a_member_takes_nothing_but_plain_signed_tickets covers it.
    """

    def start(task: Any, app: Any, consumer: Any, **options: Any) -> Callable[..., Any]:
        handle = strategy.default(task, app, consumer, **options)

        def receive(message: Any, body: Any, *details: Any) -> Any:
            match message.payload:
                case [[ticket], keywords, workflow] if (
                    keywords == {} and workflow == _NO_WORKFLOW and job_of(pool, ticket)
                ):
                    message.headers = {"task": TASK, "id": secrets.token_hex(16)}
                    return handle(message, body, *details)
            logger.warning("dropped a message that is not a ticket sealed with the pool's key")
            return message.reject()

        return receive

    return start


def _presence(broker: Broker, name: str) -> type:
    member, lease = {"name": name, "id": secrets.token_hex(8)}, broker.pool.settings.lease_seconds

    def announce(seconds: float) -> None:
        with suppress(RedisError):
            broker.announce(member, seconds)

    class Presence(bootsteps.StartStopStep):  # type: ignore[misc]
        requires = ("celery.worker.consumer.tasks:Tasks",)
        timer: Any = None

        def start(self, consumer: Any) -> None:
            announce(lease)
            self.timer = consumer.timer.call_repeatedly(min(lease / 5, 1), announce, (lease,))
            logger.info("%s has joined the pool at %s", name, broker.pool.address)

        def stop(self, consumer: Any) -> None:
            if self.timer:
                self.timer.cancel()
                self.timer = None
                announce(0)

        shutdown = stop

    return Presence


def _set_up_logging(**_: object) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.WARNING)
    logging.getLogger("verifier").setLevel(logging.INFO)


def _exit_with_parent(**_: object) -> None:
    """Exit when the parent dies, even by SIGKILL. The slot's programs are then killed too."""
    member = os.getppid()

    def watch() -> None:
        while os.getppid() == member:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
