from pathlib import Path

import click

from verifier.cli.common import current_project, say
from verifier.hosts.claude_code import registration
from verifier.store import workers


@click.command()
def uninstall() -> None:
    """Remove the hooks. Contracts and verdicts stay."""
    project = current_project(strict=False)
    changed = registration.unregister(Path(project.root))
    workers.stop(project)
    say(
        f"Removed verifier from {' and '.join(changed)}" if changed else f"verifier is not registered in {project.root}"
    )
    if kept := [
        name for name in (project.settings["contracts"], *project.generated) if Path(project.root, name).exists()
    ]:
        say(f"Kept {', '.join(f'{name}/' for name in kept)}")
