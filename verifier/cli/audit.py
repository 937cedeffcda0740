from dataclasses import asdict

import click

from verifier.cli.common import EXIT_STATUSES, REJECTED, agent_argument, current_project, json_option, print_json, say
from verifier.store.runs import resolve_id
from verifier.views.audit import VerdictAudit
from verifier.views.audit import audit as audit_verdict

MAX_LISTED = 20


@click.command()
@agent_argument
@json_option
def audit(agent: str, as_json: bool) -> None:
    """Tell whether a verdict is authentic, and still true of the files.

    Exits 0 only for a verified one that is both, and 3 for such an unproven one.
    """
    project = current_project()
    found = audit_verdict(project, resolve_id(project, agent))
    if as_json:
        print_json(asdict(found))
    else:
        say(_in_words(found))
    if not (found.holds and found.outcome):
        raise click.exceptions.Exit(REJECTED)
    raise click.exceptions.Exit(EXIT_STATUSES[found.outcome])


def _in_words(found: VerdictAudit) -> str:
    if not found.authentic:
        return f"NOT AUTHENTIC {found.agent_id}: {found.problem}"
    opening = f"{found.agent_id} was {found.outcome}, and the seal is authentic"
    if found.problem:
        return f"{opening}; {found.problem}."
    if found.changed:
        return f"STALE: {opening}, but files that it rests on have changed:{_listed(found.changed)}"
    text = f"HOLDS: {opening}. No file that it rests on has changed."
    if found.also_changed:
        text += f"\nThese have, but no check read them:{_listed(found.also_changed)}"
    return text


def _listed(paths: list[str]) -> str:
    lines = paths[:MAX_LISTED]
    if len(paths) > MAX_LISTED:
        lines.append(f"and {len(paths) - MAX_LISTED} more")
    return "".join(f"\n  {line}" for line in lines)
