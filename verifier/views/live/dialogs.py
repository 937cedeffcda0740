"""Asks the questions that come before a redirect or a halt."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from verifier.model.limits import MAX_REDIRECT


class Redirect(ModalScreen[str]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, agent: Text) -> None:
        super().__init__()
        self._agent = agent

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(Text.assemble("Redirect ", self._agent, style="bold"))
            yield Input(placeholder="It gets this at its next tool call", max_length=MAX_REDIRECT)
            yield Static(Text.assemble(("enter", "bold"), " send   ", ("esc", "bold"), " cancel"))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self.dismiss(event.value)


class Halt(ModalScreen[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "dismiss(True)"), Binding("n,escape", "dismiss(False)")]

    def __init__(self, agent: Text) -> None:
        super().__init__()
        self._agent = agent

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(Text.assemble("Halt ", self._agent, "?", style="bold"))
            yield Static("\nIt stops at its next tool call. What it has changed stays.\n")
            yield Static(Text.assemble(("y", "bold"), " halt   ", ("n", "bold"), " cancel"))
