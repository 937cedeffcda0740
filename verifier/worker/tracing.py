"""Hands finished runs to the exporter, without ever making a verdict wait for a collector."""

import os
import subprocess
import sys
from collections.abc import Mapping

from verifier.errors import VerifierError
from verifier.model.project import Project
from verifier.store import telemetry, workers
from verifier.store.files import names_in, remove
from verifier.store.runs import load_all

EXPORT_SECONDS = 30


class Tracing:
    def __init__(self) -> None:
        self._settings = telemetry.settings_in(os.environ)
        self._exporter: subprocess.Popen[bytes] | None = None

    def learn_from(self, environment: Mapping[str, str]) -> None:
        """Adopt a job's telemetry settings, since a worker can outlive the session that started it."""
        self._settings = telemetry.settings_in(environment) or self._settings

    def export_due(self, project: Project) -> None:
        if not self._settings or (self._exporter and self._exporter.poll() is None):
            return
        active = set(names_in(project.active))
        ended = (name for name in names_in(project.untraced) if name not in active)
        due = [name for name in ended if remove(f"{project.untraced}/{name}")]
        if due:
            command = workers.command("verifier-trace", project.root, *due)
            self._exporter = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=os.environ | self._settings)

    def finish(self, project: Project) -> None:
        for _ in range(2):  # One export may be under way, and another due.
            self.export_due(project)
            try:
                if self._exporter:
                    self._exporter.wait(EXPORT_SECONDS)
            except subprocess.TimeoutExpired:
                return


def export(project: Project, agent_ids: list[str]) -> None:
    try:
        from verifier.worker.telemetry.export import export as send

        send([run for run in load_all(project, agent_ids) if run.finished_at])
    except ImportError:
        sys.exit("OTEL_* asks for traces, but the otel extra of subagent-verifier is not installed")
    except VerifierError as error:
        sys.exit(f"The traces of {', '.join(agent_ids)} were not exported: {error}")
