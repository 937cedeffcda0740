"""Judges a scene with its programs sent to a pool."""

import time
from dataclasses import replace

from verifier.contract.loading import build_contract
from verifier.model.project import Settings
from verifier.suite.pool import RemoteExecutor
from verifier.worker.remote_jobs import RemoteJobBuilder


def sh(line, **keys):
    return {"type": "command", "run": ["sh", "-c", line]} | keys


def _contract(**keys):
    return build_contract({"agents": ["worker"], "report": {"type": "object"}} | keys, "contracts/work.json")


def remote_runner(scene, variables, *, settings=None, context=None, **keys):
    context = context or scene.context()
    environment = context.environment | variables
    return RemoteExecutor(
        settings=Settings(remote=settings or {}),
        environment=environment,
        workspace=scene.workspace,
        start=context.start["tree"],
        tree=context.end["tree"],
        build_job=RemoteJobBuilder(
            _contract(**keys), scene.workspace, context.end["head"], environment, scene.root
        ).job,
        local=context.executor,
        logs=scene.folder / "logs",
        last_repair=0,
        last_action=time.time(),
        queued_at=time.time(),
    )


def judged(scene, variables, *checks, report=None, settings=None, **keys):
    """The results of the checks."""
    runner = remote_runner(scene, variables, settings=settings, **keys)
    work = replace(scene.work(), make_executor=lambda *_: runner)
    return scene.judge({"checks": list(checks), **keys}, work, **report or {}).checks


def checked(scene, variables, check, **keys):
    [result] = judged(scene, variables, check, **keys)
    return result
