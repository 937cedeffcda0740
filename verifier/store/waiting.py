"""Looks for final verdicts, for those who wait outside a hook."""

from __future__ import annotations

from verifier.errors import ConfigError
from verifier.store import verdicts, workers
from verifier.store.files import names_in, read_json
from verifier.store.runs import AgentRun

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from verifier.model.project import Project
    from verifier.model.verdict import StoredVerdict


def final_verdict(project: Project, agent_id: str, environment: Mapping[str, str]) -> StoredVerdict | None:
    """Return the agent's final verdict, or None while the agent is at work or has yet to start."""
    run = AgentRun.load(project, agent_id)
    if run and not run.verifies:
        raise ConfigError(f"{agent_id} will get no verdict: no contract with a report or checks covers its type")
    if run and run.state != "finished":
        # Only a worker finishes a queued job, or notices that the agent was killed.
        try:
            workers.ensure(project, environment)
        except OSError:  # A sandboxed shell cannot write the state. The hooks start a worker too.
            pass
        return None
    verdict = verdicts.current(project, agent_id, verdicts.Sealer(project.user_folder))
    if verdict is None and run:
        run.refresh()
        if run.state == "finished":
            raise ConfigError(f"{agent_id} has finished, but its verdict file is gone")
    if verdict and verdict["final"]:
        return verdict
    return None


def new_verdicts(project: Project, agent_ids: list[str], given: set[str]) -> list[StoredVerdict]:
    """Return the final verdicts of these agents whose files are not in `given`, to which they are added."""
    sealer = verdicts.Sealer(project.user_folder)
    paths = []
    for agent_id in agent_ids:
        folder = f"{project.runs}/{agent_id}/attempts"
        paths += [f"{folder}/{name}" for name in names_in(folder)]
    paths = [path for path in paths if path not in given]
    given.update(paths)
    found = (verdict for verdict in map(read_json, paths) if verdict and sealer.is_authentic(verdict))
    return sorted((verdict for verdict in found if verdict["final"]), key=lambda verdict: verdict["judged_at"])
