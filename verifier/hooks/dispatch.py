"""Answers a host's payload. This is the hooks' one error boundary: a fault of ours never blocks the host."""

from __future__ import annotations

from verifier import hosts
from verifier.contract.projects import open_project
from verifier.errors import Abandoned, VerifierError
from verifier.lifecycle.hook import Hook
from verifier.model.event import HookOutput
from verifier.model.project import Project
from verifier.store.files import append

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from verifier.model.aliases import EventKind, Json
    from verifier.model.contract import CompiledContract
    from verifier.model.event import Answer
    from verifier.model.host import HostAdapter

# The module of `lifecycle` that has a function named for the event. An event loads its own and no other.
_MODULES: dict[EventKind, str] = {
    "session_start": "starting",
    "settings_change": "starting",
    "agent_start": "starting",
    "before_tool": "before_tool",
    "after_tool": "after_tool",
    "agent_stop": "stopping",
    "agent_error": "stopping",
    "prompt": "prompting",
    "wake": "delivery",
    "task_created": "team_checks",
    "task_completed": "team_checks",
    "teammate_idle": "team_checks",
    "turn_end": "ending",
    "session_end": "ending",
}


def handle(
    root: str,
    payload: Json,
    environment: Mapping[str, str],
    registration: str | None = None,
    *,
    host: HostAdapter = hosts.DEFAULT,
    role: str = "event",
    abandoned: Callable[[], bool] = bool,
    defaults: Sequence[CompiledContract] = (),
) -> HookOutput:
    """Answer one event. `defaults` are the contracts for a project that has none."""
    try:
        project = open_project(root, environment)
        project.default_contracts = defaults
        event = host.parse(project, payload, environment, role)
        if event is None:
            return HookOutput(body={})
        put_back = _restore_registration(host, project)
        answer = _handler(event.kind)(Hook(project, host, event, environment, registration, abandoned))
        if put_back:
            answer.notice = "\n".join(filter(None, (put_back, answer.notice)))
        return host.respond(project, event, answer)
    except Abandoned:
        return HookOutput(body={})
    except (VerifierError, OSError) as error:
        return host.report_fault(f"verifier: {error}")
    except Exception as error:
        return host.report_fault(f"verifier crashed in a hook: {error!r}{_log_crash(root, environment)}")


def _restore_registration(host: HostAdapter, project: Project) -> str | None:
    try:
        return host.restore_registration(project)
    except OSError as error:  # This must not cost the event its answer.
        return f"verifier: the file with its hooks is gone, and cannot be put back: {error}"


def _handler(kind: EventKind) -> Callable[[Hook], Answer]:
    module = __import__(f"verifier.lifecycle.{_MODULES[kind]}", fromlist=[kind])
    handler: Callable[[Hook], Answer] = getattr(module, kind)
    return handler


def _log_crash(root: str, environment: Mapping[str, str]) -> str:
    import traceback

    path = f"{Project(root, environment=environment).state}/hook.log"
    try:
        append(path, traceback.format_exc().encode(errors="replace"))
    except OSError:
        return ""
    return f"; see {path}"
