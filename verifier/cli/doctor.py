from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click
from rich.text import Text

from verifier.cli.common import BAD_USAGE, json_option, print_json
from verifier.contract.catalog import load_contracts
from verifier.contract.projects import open_project, session_root
from verifier.model.diagnosis import Diagnosis
from verifier.views.terminal import MARKS, console, plain, progress
from verifier.views.wording.plain import count


@click.command()
@click.option("--quick", is_flag=True, help="Do not run the checks' programs, such as the test suite.")
@json_option
def doctor(quick: bool, as_json: bool) -> None:
    """Prove that the gate is on, or say how to mend it."""
    findings = []
    for finding in _examine(quick=quick):
        findings.append(finding)
        if not as_json:
            _show(finding)
    failures = sum(finding.status == "failed" for finding in findings)
    if as_json:
        print_json({"ok": not failures, "findings": [asdict(finding) for finding in findings]})
    elif failures:
        console().print(f"\n{count(failures, 'problem')} to mend.", style="bold")
    elif any(finding.status == "skipped" for finding in findings):
        console().print("\nThe hooks work. Without --quick, the checks' programs are proved too.", style="bold")
    else:
        console().print("\nThe gate works.", style="bold")
    if failures:
        raise click.exceptions.Exit(BAD_USAGE)


def _examine(*, quick: bool) -> Iterator[Diagnosis]:
    from verifier.diagnosis import examination, programs
    from verifier.diagnosis.starter import StarterHere

    start = Path.cwd()
    project = open_project(session_root(str(start)))
    with progress("Sending a false claim through the hooks"):
        starter = StarterHere(project, load_contracts(project))
        findings = list(examination.diagnose(project, start, starter))
    yield from findings
    yield from programs.diagnose(project, starter.catalog, quick=quick)


def _show(finding: Diagnosis) -> None:
    screen = console()
    message = plain(finding.message.replace("\n", "\n  "))
    # A line of JSON is there to be copied, and a break inside it would spoil that.
    screen.print(Text.assemble(MARKS[finding.status], " ", message), soft_wrap="\n" in finding.message or None)
    if finding.fix:
        screen.print(Text.assemble(("  Fix: ", "bold"), plain(finding.fix)))
