"""Links a workflow's two ids, one in its notification and one in its agents' folder. Its launch gives both."""

from __future__ import annotations

from verifier.model.event import AgentResult
from verifier.store.files import read_bytes, write_bytes
from verifier.store.folders import prepare, safe_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.event import Event
    from verifier.model.project import Project


def note_launch(project: Project, event: Event) -> None:
    response = event.payload.get("tool_response")
    if isinstance(response, dict) and response.get("taskId") and response.get("runId"):
        prepare(project)
        write_bytes(_file(project, event, safe_name(response["taskId"])), safe_name(response["runId"]).encode())


def name_workflows(project: Project, event: Event) -> None:
    """Tell the results of workflows from those of agents."""
    results = []
    for result in event.results:
        if workflow := read_bytes(_file(project, event, result.agent_id)):
            results.append(AgentResult(route=result.route, workflow=workflow.decode(), failure=result.failure))
        else:
            results.append(result)
    event.results = tuple(results)


def _file(project: Project, event: Event, task_id: str) -> str:
    return f"{project.sessions}/{event.session_id}.{task_id}.workflow"
