import os
from pathlib import Path

import click

from verifier import hosts
from verifier.cli.common import chosen_hosts, current_project, host_option, say
from verifier.contract.catalog import forget_contracts
from verifier.store import workers


@click.command()
@host_option("Only from this host. May be repeated.")
def uninstall(options: tuple[str, ...]) -> None:
    """Remove the hooks. Contracts and verdicts stay."""
    project = current_project(strict=False)
    root = Path(project.root)
    chosen = chosen_hosts(options) or hosts.ALL
    changed: list[str] = []
    for host in chosen:
        changed += host.uninstall(project)
    workers.stop(project)
    if all(host in chosen for host in hosts.registered(root)):
        forget_contracts(project)
    if changed:
        say(f"Removed verifier from {' and '.join(changed)}")
    else:
        say(f"verifier is not registered in {root}")
    kept = [f"{name}/" for name in (project.settings.contracts, *project.generated) if (root / name).exists()]
    if os.path.isdir(project.state):
        kept.append(f"the logs and snapshots in {project.state}")
    if kept:
        say(f"Kept {', '.join(kept)}")
    for host in chosen:
        if notice := host.left_after_uninstall(root):
            say(notice)
