import os
import time
from pathlib import Path

import click

from verifier.cli.common import CANNOT_JUDGE, current_project, say
from verifier.errors import ConfigError
from verifier.model.project import Project
from verifier.store import queue, workers


@click.command()
@click.option("--once", is_flag=True, help="Drain the queue, and exit.")
@click.option("--stop", is_flag=True, help="Stop the project's worker. Its jobs stay queued.")
@click.option("--remote", is_flag=True, help="Join the pool that the broker serves, and run other machines' checks.")
@click.option("--name", help="With --remote: what verdicts call this member. Defaults to the host's name.")
@click.option(
    "--slots", type=click.IntRange(1, 256), help="With --remote: how many jobs to run at once. Defaults to 1."
)
@click.option("--folder", type=click.Path(file_okay=False), help="With --remote: where to keep objects and setups.")
def worker(once: bool, stop: bool, remote: bool, name: str | None, slots: int | None, folder: str | None) -> None:
    """Run the worker in the foreground. Hooks start one when they need it."""
    if once + stop + remote > 1:
        raise click.UsageError("give only one of --once, --stop and --remote")
    if (name or slots or folder) and not remote:
        raise click.UsageError("--name, --slots and --folder go with --remote")
    project = current_project(strict=remote)
    if remote:
        _join_pool(project, name or os.uname().nodename, slots or 1, folder or f"{project.user_folder}/member")
    elif stop:
        _stop(project)
    elif once:
        _drain(project)
    else:
        _serve(project)


def _stop(project: Project) -> None:
    if workers.stop(project):
        say("Stopped the worker")
    else:
        say("No worker is running")


def _serve(project: Project) -> None:
    from verifier.worker.loop import Worker, take_lock

    if (lock := take_lock(project.root)) is None:
        raise ConfigError(f"{project.root} has a worker already; stop it with `verifier worker --stop`")
    say(f"Worker {os.getpid()} is serving {project.root}. Ctrl-C stops it.")
    Worker(project.root, lock).serve(until_idle=False)


def _join_pool(project: Project, name: str, slots: int, folder: str) -> None:
    from verifier.execution.remote.settings import open_pool

    if name in ("local", "pool") or not name.isprintable():
        raise ConfigError(f"{name!r} cannot be a member's name; give another with --name")
    pool = open_pool(project.settings.remote, os.environ)
    from verifier.execution.remote.member import serve

    if serve(pool, name, Path(folder), slots):
        raise click.exceptions.Exit(CANNOT_JUDGE)


def _drain(project: Project) -> None:
    from verifier.worker.loop import Worker, take_lock

    while (lock := take_lock(project.root)) is None:
        if not queue.pending(project):  # The worker that is running has done it.
            return
        time.sleep(0.05)
    Worker(project.root, lock).drain()
