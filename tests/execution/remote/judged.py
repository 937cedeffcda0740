"""Judges a scene with its programs sent to a pool."""

import json
import time
from dataclasses import replace

from verifier.engine.pipeline import judge
from verifier.execution.remote.job_builder import RemoteJobBuilder
from verifier.execution.remote.runner import RemoteRunner
from verifier.model.public_verdict import ContractName


def sh(line, **keys):
    return {"type": "command", "run": ["sh", "-c", line]} | keys


def _contract(**keys):
    return build_contract({"agents": ["worker"], "report": {"type": "object"}} | keys, "contracts/work.json")


def remote_runner(scene, variables, *, settings=None, context=None, **keys):
    context = context or scene.context()
    environment = context.environment | variables
    return RemoteRunner(
        settings={"remote": settings or {}, "reuse_seconds": 0},
        environment=environment,
        workspace=scene.workspace,
        start=context.start["tree"],
        tree=context.end["tree"],
        job_builder=RemoteJobBuilder(_contract(**keys), scene.workspace, context.end["head"], environment, scene.root),
        local=context.runner,
        logs=scene.folder / "logs",
        agent_id="self",
        last_action=time.time(),
        queued_at=time.time(),
    )


def judged(scene, variables, *checks, report=None, settings=None, **keys):
    """The results of the checks."""
    context = scene.context()
    context = replace(context, runner=remote_runner(scene, variables, settings=settings, context=context, **keys))
    name = ContractName(name="work", digest="sha256:0")
    return judge(_contract(checks=list(checks), **keys), name, json.dumps(report or {}), context).checks


def checked(scene, variables, check, **keys):
    [result] = judged(scene, variables, check, **keys)
    return result
