"""The background agents of a subagent. The host hands it their prose through no hook, so their verdicts follow."""

from __future__ import annotations

from verifier.store.files import append, remove
from verifier.store.project import safe_name
from verifier.store.runs import Run, load_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Invocation


def expect(hook: Invocation, parent_id: str, helper_id: str) -> None:
    parent = Run.load(hook.project, parent_id)
    if parent is None or parent["state"] == "finished":
        return
    with parent.lock():
        parent.refresh()
        parent.save(helpers=list(dict.fromkeys([*(parent["helpers"] or []), helper_id])))
        remove(f"{hook.project.free}/{parent.id}")


def take_ended(hook: Invocation, parent: Run) -> list[Run]:
    """The helpers whose verdicts are due. Each is given once, though hooks run in parallel."""
    listed = _listed(hook)
    with parent.lock():
        parent.refresh()
        expected = parent["helpers"] or []
        ended = [
            run
            for run in load_all(hook.project, expected)
            # One that reached its turn limit fired no event, but the host no longer lists it.
            if run["state"] == "finished" or not (listed is None or run.id in listed or are_at_work(hook, run))
        ]
        if ended:
            parent.save(helpers=[each for each in expected if all(each != run.id for run in ended)])
            if not (parent["helpers"] or parent.contract or parent["steered"]):
                append(f"{hook.project.free}/{parent.id}", b"")
    return [run for run in ended if run.verifies and run.enforced and not run["delivered"]]


def are_at_work(hook: Invocation, parent: Run) -> bool:
    """A helper that waits for helpers of its own is not listed, but they are."""
    expected = parent["helpers"] or []
    is_listed = not set(expected).isdisjoint(_listed(hook) or [])
    return is_listed or any(are_at_work(hook, run) for run in load_all(hook.project, expected))


def _listed(hook: Invocation) -> list[str] | None:
    """The session's background tasks. Only a stop tells them."""
    tasks = hook.event.get("background_tasks")
    return [safe_name(task.get("id")) for task in tasks] if isinstance(tasks, list) else None
