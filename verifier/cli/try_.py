import click

from verifier.cli.common import current_project, say
from verifier.errors import ConfigError
from verifier.store.files import names_in
from verifier.store.runs import active_runs

FOLLOWS = (
    "The checks run when this shell line ends. Their result is not this exit status: it follows the output, if"
    " verifier checks your work."
)


@click.command("try")
def try_() -> None:
    """Run by an agent: judge its work so far. Spends no attempt.

    A hook runs the checks, outside the agent's shell, and gives it the result. The verdict reuses that run
    unless the agent has since done something that could write.
    """
    project = current_project()
    if not any(run.verifies for run in active_runs(project)) and not names_in(project.turns):
        raise ConfigError("`try` is for an agent under a contract, and none is at work here. See `verifier check`")
    say(FOLLOWS)
