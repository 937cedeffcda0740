"""Finds the handler of an event. This is the hooks' one error boundary: a fault of ours never blocks the host."""

from __future__ import annotations

from verifier.errors import VerifierError
from verifier.lifecycle.hook import Invocation
from verifier.store.files import append
from verifier.store.project import STATE
from verifier.store.workers import Abandoned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from verifier.store.codec import Json

# By name, so that an event loads its own handler and no other.
HANDLERS = {
    "SessionStart": "starting.session_start",
    "SubagentStart": "starting.subagent_start",
    "PreToolUse": "before_tool.before_tool",
    "PostToolUse": "after_tool.after_tool",
    "PostToolUseFailure": "after_tool.after_tool",
    "SubagentStop": "stopping.subagent_stop",
    "StopFailure": "stopping.stop_failure",
    "UserPromptSubmit": "delivery.user_prompt",
    "TaskCreated": "team_checks.task_created",
    "TaskCompleted": "team_checks.task_completed",
    "TeammateIdle": "team_checks.teammate_idle",
    "Stop": "ending.stop",
    "SessionEnd": "ending.session_end",
}


def handle(
    root: str,
    event: Json,
    environment: Mapping[str, str],
    registration: str | None = None,
    abandoned: Callable[[], bool] = bool,
) -> Json:
    name = str(event.get("hook_event_name"))
    if name not in HANDLERS:
        return {}
    try:
        module, function = HANDLERS[name].split(".")
        handler = getattr(__import__(f"verifier.lifecycle.{module}", fromlist=[function]), function)
        answer: Json = handler(Invocation(root, event, environment, registration, abandoned))
    except Abandoned:
        return {}
    except (VerifierError, OSError) as error:
        return {"systemMessage": f"verifier: {error}"}
    except Exception as error:
        return {"systemMessage": f"verifier crashed in its {name} hook: {error!r}{_log_crash(root)}"}
    return answer


def _log_crash(root: str) -> str:
    import traceback

    path = f"{root}/{STATE}/hook.log"
    try:
        append(path, traceback.format_exc().encode(errors="replace"))
    except OSError:
        return ""
    return f"; see {path}"
