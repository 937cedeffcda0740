import click

from verifier.cli.common import current_project, json_option, print_json, say
from verifier.store import retention
from verifier.store.orphans import collect_orphans
from verifier.views.wording.plain import count
from verifier.worker.upkeep import collect_garbage


@click.command()
@click.option("--days", type=click.FloatRange(0), help="Keep this many days. Defaults to retention_days.")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@json_option
def gc(days: float | None, dry_run: bool, as_json: bool) -> None:
    """Delete old runs, with their verdicts, logs and snapshots."""
    project = current_project()
    if days is None:
        days = project.settings.retention_days or float("inf")
    if dry_run:
        expired = retention.collect(project, days, dry_run=True)
    else:
        expired = collect_garbage(project, days)
        collect_orphans(project.user_folder)
    if as_json:
        print_json({"deleted": expired, "dry_run": dry_run})
    elif dry_run:
        say(f"Would delete {count(len(expired), 'run')}")
    else:
        say(f"Deleted {count(len(expired), 'run')}")
