"""Runs verifier inside an Agent SDK program."""

import asyncio
import dataclasses
import os
import threading
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

from claude_agent_sdk import ClaudeAgentOptions, HookMatcher

from verifier.contract.catalog import load_contracts, problems
from verifier.contract.compiling import compile_contract
from verifier.contract.projects import open_project, session_root
from verifier.contract.starter_files import usual_file
from verifier.errors import ConfigError
from verifier.hooks.dispatch import handle
from verifier.hosts.claude_code.events import KINDS
from verifier.hosts.claude_code.sdk_options import as_arguments
from verifier.hosts.claude_code.session_settings import SDK_ARGUMENTS
from verifier.model.contract import CompiledContract
from verifier.model.limits import HOOK_TIMEOUT
from verifier.model.public_verdict import Verdict
from verifier.model.verdict import StoredVerdict
from verifier.store import waiting
from verifier.store.folders import folder_in_the_way, prepare, safe_name

MOST_WAITING_HOOKS = 512
"""Each hook that waits for a verdict holds a thread. The event loop's own pool would run out after a few."""
POLL_SECONDS = 0.05
# Callbacks are in no settings file, so no change to one concerns them.
_EVENTS = [event for event, kind in KINDS.items() if kind != "settings_change"]


class Verifier:
    """This verifies the subagents of Agent SDK sessions against the contracts of one project."""

    def __init__(self, project: str | os.PathLike[str] = ".") -> None:
        self._folder = Path(project).resolve()
        if not self._folder.is_dir():
            raise ConfigError(f"{self._folder} is not a folder")
        self.project = Path(session_root(str(self._folder)))
        self._environment: Mapping[str, str] = os.environ
        self._threads = ThreadPoolExecutor(MOST_WAITING_HOOKS, "verifier")
        self._agents: dict[str, None] = {}
        self._starter: list[CompiledContract] = []

    def attach(self, options: ClaudeAgentOptions | None = None) -> ClaudeAgentOptions:
        """Return a copy of the options with our hooks after the caller's. Raise VerifierError for a broken contract.

        A project that has no contract is judged by the starter, and no file is written for it.
        """
        options = options or ClaudeAgentOptions()
        project = open_project(str(self.project), os.environ | options.env)
        prepare(project)
        contracts = load_contracts(project)
        if not contracts:
            self._starter = [compile_contract(b'{"extends": "starter"}', usual_file(project), self.project)]
        found = problems(contracts)
        if in_the_way := folder_in_the_way(project):
            found.append(in_the_way)
        if found:
            raise ConfigError("\n".join(found))
        self._environment = {
            **os.environ,
            **options.env,
            "CLAUDE_CODE_ENTRYPOINT": "sdk-py",
            "CLAUDE_PID": str(os.getpid()),
            SDK_ARGUMENTS: as_arguments(options, self._folder),
        }
        callback = _Callback(self, self._environment)
        hooks = cast("dict[str, list[HookMatcher]]", dict(options.hooks or {}))
        for event in _EVENTS:
            theirs = [matcher for matcher in hooks.get(event, []) if not any(map(callback.replaces, matcher.hooks))]
            hooks[event] = [*theirs, HookMatcher(hooks=[callback], timeout=HOOK_TIMEOUT)]
        return dataclasses.replace(options, hooks=cast(Any, hooks), cwd=options.cwd or self._folder)

    async def wait(self, agent_id: str, timeout: float | None = None) -> Verdict:
        """Wait for the agent's final verdict. Raise TimeoutError, or VerifierError if the agent will get none."""
        async with asyncio.timeout(timeout):
            while (verdict := await asyncio.to_thread(self._final, safe_name(agent_id))) is None:
                await asyncio.sleep(POLL_SECONDS)
        return Verdict.model_validate(verdict)

    async def verdicts(self) -> AsyncIterator[Verdict]:
        """Yield each final verdict in the sessions that this object is attached to, from their start and for ever."""
        given: set[str] = set()
        while True:
            for verdict in await asyncio.to_thread(self._news, given):
                yield Verdict.model_validate(verdict)
            await asyncio.sleep(POLL_SECONDS)

    def _final(self, agent_id: str) -> StoredVerdict | None:
        return waiting.final_verdict(open_project(str(self.project), self._environment), agent_id, self._environment)

    def _news(self, given: set[str]) -> list[StoredVerdict]:
        return waiting.new_verdicts(open_project(str(self.project), self._environment), list(self._agents), given)


class _Callback:
    """A callback answers every event of the sessions that one set of options starts."""

    def __init__(self, verifier: Verifier, environment: Mapping[str, str]) -> None:
        self._verifier, self._environment = verifier, environment
        self._briefed: set[str] = set()

    def replaces(self, other: object) -> bool:
        return isinstance(other, _Callback) and other._verifier is self._verifier

    async def __call__(self, event: Any, _tool_use_id: str | None, _context: Any) -> Any:
        if event.get("agent_id"):
            self._verifier._agents[safe_name(event["agent_id"])] = None
        abandoned = threading.Event()
        try:
            threads = self._verifier._threads
            return await asyncio.get_running_loop().run_in_executor(threads, self._answer, dict(event), abandoned)
        finally:
            abandoned.set()

    def _answer(self, event: dict[str, Any], abandoned: threading.Event) -> dict[str, Any]:
        def handled_as(name: str) -> dict[str, Any]:
            root = str(self._verifier.project)
            payload = event | {"hook_event_name": name}
            starter = self._verifier._starter
            return handle(root, payload, self._environment, "sdk", abandoned=abandoned.is_set, defaults=starter).body

        name, session = event.get("hook_event_name", ""), event.get("session_id", "")
        answer = handled_as(name)
        # A session has started before the SDK registers callbacks, so the parent is briefed with its first prompt.
        if name == "UserPromptSubmit" and answer.keys() <= {"systemMessage"} and session not in self._briefed:
            self._briefed.add(session)
            answer = handled_as("SessionStart") | answer
            answer.get("hookSpecificOutput", {})["hookEventName"] = name
        return answer
