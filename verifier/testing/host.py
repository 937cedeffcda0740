"""Runs the Claude Code binary that the Agent SDK bundles, with nothing of the caller's account or settings."""

import asyncio
import json
import os
import pty
import select
import shlex
import tempfile
import termios
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from verifier.hosts.claude_code.asking import bundled_program
from verifier.testing.model import ScriptedModel
from verifier.testing.process import PROMPT, HostError, clean_environment, failure, run_to_the_end, started
from verifier.testing.script import Run, Scripts

if TYPE_CHECKING:
    from claude_agent_sdk import ClaudeAgentOptions

_KEY = "scripted-model"
_ALLOWED_TOOLS = ["Agent", "Bash", "Edit", "Read", "Write"]
_SET_BY_SDK = ("CLAUDE_CODE_ENTRYPOINT=sdk-py", "CLAUDE_CODE_SDK_READS_SESSION_STATE=1")
_SCREEN_SIZE = (50, 200)


@dataclass(frozen=True)
class Host:
    project: Path
    home: Path
    """Give a folder of your own outside the project. It stands in for the user's home, and holds the transcripts."""
    env: Mapping[str, str] = field(default_factory=dict)
    """These variables are added. Nothing is inherited."""
    auto_mode: bool = False
    """This runs the host in auto mode, where subagents finish by calling SubagentHandback."""
    timeout: float = 120

    def __post_init__(self) -> None:
        self._config.mkdir(parents=True, exist_ok=True)

    @property
    def environment(self) -> dict[str, str]:
        """Return the host's environment, less the model. Use it for commands that must see the same home."""
        return clean_environment(self.home) | {"CLAUDE_CONFIG_DIR": str(self._config), **self.env}

    def headless(self, scripts: Scripts, *, args: Sequence[str] = ()) -> Run:
        """Run `claude -p` to its end. `args` are further command-line arguments."""
        args = ["--print", "--verbose", "--output-format", "stream-json", *args]
        with ScriptedModel(scripts) as model:
            run_to_the_end(self._command(args), self.project, self.environment_for(model), model.run, self.timeout)
        return model.run

    def terminal(self, scripts: Scripts, *, until: Callable[[Run], object], args: Sequence[str] = ()) -> Run:
        """Run on a pseudo-terminal. An interactive host never exits, so it is stopped once `until(run)` holds."""
        self._answer_first_run_questions()
        deadline = time.monotonic() + self.timeout
        with (
            ScriptedModel(scripts) as model,
            _pseudo_terminal() as (screen, device),
            started(
                self._command(args), self.project, self.environment_for(model) | {"TERM": "xterm"}, device, device
            ) as process,
        ):
            while not until(model.run):
                if select.select([screen], [], [], 0.05)[0]:
                    model.run.output += os.read(screen, 65536).decode(errors="replace")
                elif process.poll() is not None:
                    raise failure(f"exited with status {process.returncode}", model.run)
                if time.monotonic() > deadline:
                    raise failure(f"did not reach the awaited state in {self.timeout:g} s", model.run)
        return model.run

    async def sdk(
        self, scripts: Scripts, *, configure: "Callable[[ClaudeAgentOptions], ClaudeAgentOptions] | None" = None
    ) -> Run:
        """Run one Agent SDK query. `configure` may change its options: pass `Verifier(project).attach`."""
        from claude_agent_sdk import query

        with ScriptedModel(scripts) as model:
            options = self.sdk_options(model)
            try:
                async with asyncio.timeout(self.timeout):
                    if configure:
                        options = configure(options)
                    async for _ in query(prompt=PROMPT, options=options):
                        pass
            except TimeoutError:
                raise failure(f"did not finish in {self.timeout:g} s", model.run) from None
        return model.run

    def sdk_options(self, model: ScriptedModel) -> "ClaudeAgentOptions":
        """Return options for a client of your own. Their `env` reaches only verifier: give the Host any more."""
        from claude_agent_sdk import ClaudeAgentOptions

        def record(line: str) -> None:
            model.run.output += line + "\n"

        # The SDK hands the whole of os.environ to the binary, so a launcher has to drop it.
        environment = self.environment_for(model)
        variables = [f"{name}={value}" for name, value in environment.items()]
        command = shlex.join(["/usr/bin/env", "-i", *_SET_BY_SDK, *variables, str(_binary())])
        launcher = Path(tempfile.mkdtemp(dir=self.home)) / "claude"
        launcher.write_text(f'#!/bin/sh\nexec {command} "$@"\n', encoding="utf-8")
        launcher.chmod(0o700)
        return ClaudeAgentOptions(
            cli_path=launcher,
            cwd=self.project,
            # With these, a check that asks a model reaches the scripted one, and not the user's own login.
            env={name: value for name, value in environment.items() if name.startswith(("ANTHROPIC_", "CLAUDE_"))},
            allowed_tools=list(_ALLOWED_TOOLS),
            setting_sources=["project", "local"],
            extra_args=dict(self._permission_flags()),
            stderr=record,
        )

    def transcript(self, agent_id: str) -> Path:
        """Return where the host wrote a subagent's transcript."""
        for path in (self._config / "projects").rglob(f"agent-{agent_id}.jsonl"):
            return path
        raise HostError(f"there is no transcript of {agent_id} under {self._config}")

    @property
    def _config(self) -> Path:
        return self.home / ".claude"

    def environment_for(self, model: ScriptedModel) -> dict[str, str]:
        """Return the environment in which the host, or a `verifier check` that starts it, reaches only that model."""
        return self.environment | {
            "ANTHROPIC_API_KEY": _KEY,
            "ANTHROPIC_BASE_URL": model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",  # or it clones from GitHub over SSH
            "HTTPS_PROXY": model.url,  # which is no proxy, so whatever else the host tries goes nowhere
            "NO_PROXY": "127.0.0.1",
        }

    def _permission_flags(self) -> dict[str, str]:
        if not self.auto_mode:
            return {"permission-mode": "acceptEdits"}
        # Auto mode asks a classifier model about each call. A hook stands in for it.
        answer = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}
        hook = {"type": "command", "command": shlex.join(["echo", json.dumps(answer)])}
        settings = {"hooks": {"PreToolUse": [{"matcher": "|".join(_ALLOWED_TOOLS), "hooks": [hook]}]}}
        return {"permission-mode": "auto", "settings": json.dumps(settings)}

    def _answer_first_run_questions(self) -> None:
        answers = {
            "customApiKeyResponses": {"approved": [_KEY]},
            "hasCompletedOnboarding": True,
            "projects": {str(self.project.resolve()): {"hasTrustDialogAccepted": True}},
        }
        (self._config / ".claude.json").write_text(json.dumps(answers), encoding="utf-8")

    def _command(self, args: Sequence[str]) -> list[str]:
        flags = self._permission_flags() | {"allowedTools": ",".join(_ALLOWED_TOOLS)}
        return [str(_binary()), PROMPT, *(f"--{name}={value}" for name, value in flags.items()), *args]


def _binary() -> Path:
    if program := bundled_program():
        return Path(program[0])
    raise HostError("claude-agent-sdk has no bundled Claude Code here; install it from a wheel for this platform")


@contextmanager
def _pseudo_terminal() -> Iterator[tuple[int, int]]:
    screen, device = pty.openpty()
    try:
        termios.tcsetwinsize(device, _SCREEN_SIZE)
        yield screen, device
    finally:
        os.close(screen)
        os.close(device)
