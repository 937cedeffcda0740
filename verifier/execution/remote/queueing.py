"""Sets up the Celery application. Its one task carries a ticket: the signed id of a job, and no command."""

import threading
from functools import cache
from typing import Any

from celery import Celery

from verifier.execution.remote.broker import UNACKED_INDEX, socket_seconds
from verifier.execution.remote.settings import Pool
from verifier.execution.remote.signing import namespace, sign, verify

TASK = "verifier.run"
QUEUE = "jobs"

_building = threading.Lock()


class Application(Celery):  # type: ignore[misc]
    """Ignores the project's own CELERY_* and Django variables, which would override these settings."""

    def __init__(self, pool: Pool) -> None:
        super().__init__("verifier", loader="celery.loaders.app:AppLoader", fixups=[], set_as_current=False)
        self._url, self.backend_cls = pool.url, "disabled"
        self.conf.update(_settings(pool))

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(self._url, **options)

    def connection_for_write(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_write(self._url, **options)


@cache
def application(pool: Pool) -> Celery:
    return Application(pool)


def _settings(pool: Pool) -> dict[str, object]:
    return {
        "broker_transport_options": _transport_options(pool),
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        "accept_content": ["json"],
        "task_serializer": "json",
        "task_default_queue": QUEUE,
        "task_ignore_result": True,
        "task_acks_late": True,
        "task_reject_on_worker_lost": True,
        "worker_prefetch_multiplier": 1,
        "worker_enable_remote_control": False,
        "worker_cancel_long_running_tasks_on_connection_loss": False,
        "worker_hijack_root_logger": False,
        "worker_redirect_stdouts": False,
    }


def send_ticket(pool: Pool, job: str) -> None:
    ticket = sign(pool.key, "ticket", {"job": job})
    with _building:  # Celery initialises these lazily, and that is not thread-safe.
        app = application(pool)
        _ = app.amqp.router, app.backend, app.producer_pool
        connection = app.connection_for_write(transport_options={"max_retries": 0})
    with connection:
        app.send_task(TASK, [ticket], connection=connection, retry=False, ignore_result=True)


def job_of(pool: Pool, ticket: object) -> str | None:
    if not isinstance(ticket, str):
        return None
    message = verify(pool.key, "ticket", ticket.encode(errors="replace"))
    return message["job"] if message else None


def _transport_options(pool: Pool) -> dict[str, object]:
    return {
        "global_keyprefix": namespace(pool.key),
        # Short, so that a dead member's job is soon delivered again. A live member keeps postponing it.
        "visibility_timeout": pool.settings.lease_seconds,
        "unacked_index_key": UNACKED_INDEX,
        "unacked_restore_interval": 1,
        "unacked_restore_throttle": 1,
        "unacked_mutex_expire": pool.settings.lease_seconds,
        "socket_timeout": socket_seconds(pool),
        "socket_connect_timeout": socket_seconds(pool),
    }
