"""Finds out whether the pool of remote workers can be used."""

import os
from collections.abc import Iterator
from contextlib import closing
from typing import Literal

from verifier.errors import ConfigError
from verifier.execution.remote.settings import open_pool
from verifier.model.diagnosis import Diagnosis
from verifier.model.project import Project


def diagnose(project: Project) -> Iterator[Diagnosis]:
    if not project.has_broker(os.environ):
        return
    try:
        pool = open_pool(project.settings.remote, os.environ)
    except ConfigError as error:
        yield Diagnosis("failed", f"The pool cannot be used: {error}.", "Mend that, or name no broker.")
        return
    from redis import RedisError

    from verifier.execution.remote.broker import Broker

    status: Literal["warned", "failed"] = "warned" if pool.settings.fallback else "failed"
    try:
        with closing(Broker(pool)) as broker:
            if outdated := broker.version_problem():
                yield Diagnosis(status, f"The pool cannot be used: {outdated}.", "Upgrade the server.")
                return
            members = broker.members()
        problem = f"The pool at {pool.address} has no member."
        fix = "Run `verifier worker --remote` with the same key and the same version of verifier."
    except RedisError as error:
        members, problem, fix = [], f"The broker {pool.address} cannot be used: {error}", "Start it, or mend its URL."
    if members:
        yield Diagnosis("passed", f"Programs run on the pool at {pool.address}: {', '.join(members)}.")
    else:
        yield Diagnosis(status, problem, fix)
