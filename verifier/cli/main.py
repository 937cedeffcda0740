"""Defines the group of commands, and their one error boundary."""

import keyword
import os
import traceback
from importlib import import_module
from typing import Any

import click

from verifier import __version__
from verifier.cli.common import BAD_USAGE, CANNOT_JUDGE
from verifier.errors import ConfigError, VerifierError
from verifier.views.wording.plain import printable

SECTIONS = {
    "Set up": ["demo", "init", "doctor", "contract", "uninstall", "schema", "completion"],
    "Read verdicts": ["ls", "show", "wait", "audit", "report", "check"],
    "Watch and steer": ["watch", "events", "pause", "resume", "redirect", "halt", "mcp"],
    "Recover": ["restore"],
    "For agents": ["try"],
    "Plumbing": ["hook", "worker", "gc"],
}


class Commands(click.Group):
    """Each command is the function of its own name in the module of its own name, loaded when it is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in SECTIONS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = f"{cmd_name}_" if keyword.iskeyword(cmd_name) else cmd_name
        command: click.Command = getattr(import_module(f"verifier.cli.{name}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            rows = [(f"{name:10}", command.get_short_help_str(66)) for name, command in commands.items() if command]
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            ctx.exit(130)
        except (VerifierError, OSError) as error:
            click.echo(printable(f"verifier: {error}"), err=True)
            ctx.exit(BAD_USAGE if isinstance(error, ConfigError) else CANNOT_JUDGE)
        except Exception:  # Python's own status, 1, would read as "rejected".
            click.echo(printable(f"{traceback.format_exc()}verifier crashed. This is a bug in verifier."), err=True)
            ctx.exit(CANNOT_JUDGE)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="verifier")
@click.option("-C", "folder", type=click.Path(exists=True, file_okay=False), help="Run as if started in this folder.")
def cli(folder: str | None) -> None:
    """Check what subagents claim, and give their parents the verdict in place of the prose.

    Exit status: 0 verified or fine, 1 rejected, 2 bad usage or configuration, 3 unproven or could not judge.
    """
    if folder:
        os.chdir(folder)
