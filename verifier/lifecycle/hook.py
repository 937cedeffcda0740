"""Bundles one event with all that its handler may know."""

from __future__ import annotations

import time

from verifier.contract.catalog import choose, load_contracts, recall_contracts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from verifier.model.contract import CompiledContract
    from verifier.model.event import Event
    from verifier.model.host import HostAdapter
    from verifier.model.project import Project
    from verifier.store.runs import AgentRun


class Hook:
    def __init__(
        self,
        project: Project,
        host: HostAdapter,
        event: Event,
        environment: Mapping[str, str],
        registration: str | None = None,
        abandoned: Callable[[], bool] = bool,
    ) -> None:
        self.project = project
        self.host = host
        self.event = event
        self.environment = environment
        self.registration = registration
        """This names the way of registering that brought the event. A project may have several at once."""
        self.abandoned = abandoned
        """This tells whether the host has stopped waiting for the answer."""
        self.deadline = None if event.patience is None else time.monotonic() + event.patience

    def contract_for(self, agent_type: str, *, globs: bool = True) -> CompiledContract | None:
        return choose(recall_contracts(self.project), agent_type, globs=globs)

    def contracts_for_new(self, agent_type: str) -> list[CompiledContract]:
        """Return the contracts for an agent that is about to start. One that none names may have just been defined."""
        contracts = recall_contracts(self.project)
        if choose(contracts, agent_type, globs=False) or not any(contract.binds_writers for contract in contracts):
            return contracts
        return load_contracts(self.project, self.host)

    def would_bind(self, agent_type: str) -> bool:
        """Tell whether a new agent of this type would have a contract."""
        return choose(self.contracts_for_new(agent_type), agent_type) is not None

    def owns(self, run: AgentRun) -> bool:
        """Tell whether this registration acts for the run.

        Only the registration that saw an agent start acts for it, so that nothing is counted twice.
        """
        return self.registration is None or run.registration in (None, self.registration)
