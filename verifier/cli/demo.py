import os
import shlex
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from verifier.cli.common import json_option, print_json, say
from verifier.errors import ConfigError
from verifier.model.project import user_folder
from verifier.views.terminal import console, progress


@click.command()
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), help="Use this new folder, and keep it.")
@json_option
def demo(keep: Path | None, as_json: bool) -> None:
    """See lies caught, on real Claude Code with a scripted model."""
    from verifier.testing.demo import display
    from verifier.testing.demo.performance import perform

    if keep and keep.exists() and any(keep.iterdir()):
        raise ConfigError(f"{keep} is not empty; name a new folder")
    if not as_json:
        say(f"{display.PREFACE}\n")
    # Verdicts that are kept are sealed with the user's own key, so that the other commands accept them.
    env = {"VERIFIER_HOME": user_folder(os.environ)} if keep else {}
    with _folder(keep) as folder, progress("Starting Claude Code") as show_progress:
        outcomes = perform(Path(folder), show_progress, env)
    if as_json:
        print_json(
            [
                {"claimed": outcome.part.claims, "received": outcome.received, "verdict": outcome.attempts[-1]}
                for outcome in outcomes
            ]
        )
        return
    screen = console()
    if screen.is_terminal:
        screen.print(display.side_by_side(outcomes))
    else:
        for part in display.one_after_another(outcomes):
            screen.print(part)
    if keep:
        say(f"Look closer: verifier -C {shlex.quote(str(keep / 'shop'))} ls")
    else:
        say("To use it, run `verifier init` in your project.")


def _folder(keep: Path | None) -> AbstractContextManager[Path | str]:
    if keep:
        return nullcontext(keep)
    return TemporaryDirectory(prefix="verifier-", ignore_cleanup_errors=True)
