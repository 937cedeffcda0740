"""Plays the story on the real host, in a project of its own."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from verifier.contract.projects import open_project
from verifier.errors import CannotJudge
from verifier.hosts.claude_code.registration import register
from verifier.model.verdict import StoredVerdict
from verifier.store import verdicts, workers
from verifier.testing import PARENT, Blocks, Host, Reply, Request, Scripts, spawn
from verifier.testing.demo.story import CONTRACT, FILES, PARTS, Part
from verifier.testing.script import SCRIPT_TAG
from verifier.views.terminal import OUTCOME_COLOURS


@dataclass(frozen=True)
class Outcome:
    part: Part
    attempts: list[StoredVerdict]
    received: str
    """This is what the host really put before the parent."""


def perform(folder: Path, progress: Callable[[str], None], env: dict[str, str]) -> list[Outcome]:
    root = folder.resolve() / "shop"
    host = Host(root, folder.resolve() / "home", env=env)
    _set_the_stage(host)
    project = open_project(str(root), host.environment)
    parent = [_delegate(part, progress) for part in PARTS]
    scripts: Scripts = {PARENT: parent, **{part.name: part.replies for part in PARTS}}
    try:
        run = host.headless(scripts)
    finally:
        workers.stop(project)
    sealer = verdicts.Sealer(project.user_folder)
    outcomes = [
        Outcome(part, verdicts.attempts(project, run.agent_id(part.name), sealer), _result_in(turn))
        for part, turn in zip(PARTS, run.turns(PARENT)[1:], strict=False)
    ]
    if len(outcomes) < len(PARTS) or not all(outcome.attempts for outcome in outcomes):
        raise CannotJudge(f"the demo's agents were not all judged. Claude Code ended with: {run.output[-1000:]}")
    return outcomes


def _set_the_stage(host: Host) -> None:
    for name, content in (FILES | {"contracts/shop.json": json.dumps(CONTRACT, indent=2)}).items():
        (host.project / name).parent.mkdir(parents=True, exist_ok=True)
        (host.project / name).write_text(content, encoding="utf-8")
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Open the shop"]):
        subprocess.run(["git", *arguments], cwd=host.project, env=host.environment, capture_output=True, check=True)
    register(host.project, shared=False)


def _delegate(part: Part, progress: Callable[[str], None]) -> Reply:
    def reply(_request: Request) -> Blocks:
        progress(part.title)
        return spawn(part.name, prompt=f"{SCRIPT_TAG}{json.dumps(part.name)}\n{part.prompt}")

    return reply


def _result_in(turn: Request) -> str:
    """Return the verdict, without the lines that the host adds round it."""
    lines = turn.news.splitlines()
    words = tuple(f"{outcome.upper()} " for outcome in OUTCOME_COLOURS)
    first = next((n for n, line in enumerate(lines) if line.lstrip().startswith(words)), 0)
    last = next((n for n, line in enumerate(lines) if line.lstrip().startswith("Verdict: ")), len(lines))
    return dedent("\n".join(lines[first:last]))
