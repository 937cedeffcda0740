from dataclasses import asdict
from pathlib import Path

import click
from rich.text import Text

from verifier.cli.common import BAD_USAGE, json_option, print_json
from verifier.contract.projects import open_project, session_root
from verifier.views.terminal import MARKS, console, plain, progress
from verifier.views.wording.plain import count


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Prove that the gate is on, or say how to mend it."""
    from verifier.cli.diagnosis.examination import diagnose

    start = Path.cwd()
    with progress("Sending a false claim through the hooks"):
        findings = list(diagnose(open_project(session_root(str(start))), start))
    failures = sum(finding.status == "failed" for finding in findings)
    if as_json:
        print_json({"ok": not failures, "findings": [asdict(finding) for finding in findings]})
    else:
        screen = console()
        for finding in findings:
            screen.print(Text.assemble(MARKS[finding.status], " ", plain(finding.message.replace("\n", "\n  "))))
            if finding.fix:
                screen.print(Text.assemble(("  Fix: ", "bold"), plain(finding.fix)))
        screen.print(f"\n{count(failures, 'problem')} to mend." if failures else "\nThe gate works.", style="bold")
    raise click.exceptions.Exit(BAD_USAGE if failures else 0)
