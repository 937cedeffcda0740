import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from verifier.cli.common import current_project, json_option, optional_agent_argument, say
from verifier.model.project import Project
from verifier.store.folders import prepare
from verifier.store.runs import resolve_id
from verifier.views.redacted import RedactingFollower
from verifier.views.wording.activity import described


@click.command()
@optional_agent_argument
@click.option("-f", "--follow", is_flag=True, help="Keep printing. With an ID, stop when that agent ends.")
@json_option
def events(agent: str | None, follow: bool, as_json: bool) -> None:
    """Print what agents do, an event a line."""
    project = current_project()
    agent_id = resolve_id(project, agent) if agent else None
    logged = _follow(project, agent_id) if follow else RedactingFollower(project, agent_id).read()
    for event in logged:
        if as_json:
            click.echo(json.dumps(event))
        else:
            clock = time.strftime("%H:%M:%S", time.localtime(event["time"]))
            say(f"{clock}  {event['agent_id']}  {' '.join(str(event['agent_type']).split())}  {described(event)}")


def _follow(project: Project, agent_id: str | None) -> Iterator[dict[str, Any]]:
    from watchfiles import watch

    prepare(project)
    follower = RedactingFollower(project, agent_id)
    yield from follower.read()
    is_first = True  # The first look is at every log, for what was written while the watch was set up.
    for changes in watch(
        project.runs, watch_filter=None, step=20, debounce=100, rust_timeout=500, yield_on_timeout=True
    ):
        has_ended = agent_id and not os.path.exists(f"{project.active}/{agent_id}")
        written = {Path(path).relative_to(project.runs).parts[0] for _, path in changes if path != project.runs}
        if agent_id or is_first:
            yield from follower.read()
        else:
            yield from follower.read(sorted(written))
        is_first = False
        if has_ended:
            return
