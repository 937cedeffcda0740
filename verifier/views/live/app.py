"""Shows the agent tree above and the selected agent below, and binds the keys that steer it."""

import asyncio
import os
from contextlib import suppress
from functools import partial
from typing import ClassVar

from rich.terminal_theme import TerminalTheme
from rich.text import Text
from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.containers import Horizontal, VerticalScroll
from textual.coordinate import Coordinate
from textual.theme import Theme
from textual.widgets import DataTable, Footer, Static

from verifier.errors import VerifierError
from verifier.store.steering import steer
from verifier.views.live import panes
from verifier.views.live.board import Board, Detail, Row
from verifier.views.live.dialogs import Halt, Redirect
from verifier.views.overview import AgentStatus
from verifier.views.terminal import plain
from verifier.views.wording.activity import steered
from verifier.views.wording.plain import printable

REFRESH_SECONDS = 0.5
_RGB = ("181c24", "ff7b82", "4cc788", "e4b04a", "6cb0ff", "c79bff", "56c8d8", "e5e8ee")
_ANSI = [Color.parse(f"#{rgb}").rgb for rgb in _RGB]
PALETTE = TerminalTheme(_ANSI[0], _ANSI[-1], _ANSI)
THEME = Theme("verifier", "#6cb0ff", accent="#6cb0ff", background="#181c24", surface="#20252f", panel="#2a303c")


class Watch(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "verifier watch"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "order('pause')", "pause"),
        Binding("p", "order('resume')", "resume"),
        Binding("r", "order('redirect')", "redirect"),
        Binding("h", "order('halt')", "halt"),
        Binding("q", "quit", "quit"),
        Binding("ctrl+c", "quit", show=False),
    ]

    def __init__(self, board: Board) -> None:
        super().__init__()
        self.register_theme(THEME)
        self.theme, self.ansi_theme_dark = THEME.name, PALETTE
        self._board = board
        self._rows: list[Row] = []
        self._layout: object = None
        self._shown: Detail | None = None
        self._wake = asyncio.Event()
        self._table: DataTable[Text] = DataTable(
            id="agents", cursor_type="row", cursor_foreground_priority="renderable"
        )
        self._totals, self._problem, self._story = Static(id="totals"), Static(id="problem"), Static(id="story")
        self._empty = Static(panes.EMPTY, id="empty")
        self._detail = VerticalScroll(self._story, id="detail")

    def compose(self) -> ComposeResult:
        title = Text.assemble(("verifier  ", "bold"), plain(os.path.basename(self._board.project.root)))
        yield Horizontal(Static(title, id="title"), self._totals, id="top")
        yield from (self._problem, self._empty, self._table, self._detail, Footer())

    def on_mount(self) -> None:
        self._empty.display = self._detail.display = False
        self._follow()

    def on_resize(self) -> None:
        self._wake.set()

    def on_data_table_row_highlighted(self) -> None:
        self._wake.set()

    @property
    def selected(self) -> AgentStatus | None:
        if self._table.cursor_row < len(self._rows):
            return self._rows[self._table.cursor_row].agent
        return None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Return True to offer a key, False to hide it, and None to grey it out."""
        if action != "order":
            return True
        agent = self.selected
        hidden = "pause" if agent and agent.status == "paused" else "resume"
        if parameters[0] == hidden:
            return False
        if agent and agent.is_active:
            return True
        return None

    def action_order(self, action: str) -> None:
        # The rows may move while a dialog is open, so the agent is chosen first.
        if (agent := self.selected) is None:
            return
        if action == "redirect":
            self.push_screen(Redirect(panes.name(agent)), partial(self._answered, agent, action))
        elif action == "halt":
            self.push_screen(Halt(panes.name(agent)), partial(self._answered, agent, action))
        else:
            self._order(agent, action, "")

    def _answered(self, agent: AgentStatus, action: str, answer: str | bool | None) -> None:
        if answer:
            text = answer if isinstance(answer, str) else ""
            self._order(agent, action, text)

    @work
    async def _order(self, agent: AgentStatus, action: str, text: str) -> None:
        try:
            await asyncio.to_thread(steer, self._board.project, agent.agent_id, action, text)
        except (VerifierError, OSError) as error:
            self.notify(printable(error), severity="error", markup=False)
        else:
            self.notify(printable(steered(agent.agent_id, action)), markup=False)
        self._wake.set()

    @work
    async def _follow(self) -> None:
        while True:
            self._wake.clear()
            try:
                self._show_rows(await asyncio.to_thread(self._board.rows))
                if agent := self.selected:
                    self._show_detail(await asyncio.to_thread(self._board.detail, agent))
                self._problem.display = False
            except Exception as error:  # Anyone may write anything to the state folder. The view waits it out.
                self._problem.update(plain(f"Not up to date: {self._board.project.state} cannot be read: {error!r}"))
                self._problem.display = True
            with suppress(TimeoutError):
                async with asyncio.timeout(REFRESH_SECONDS):
                    await self._wake.wait()

    def _show_rows(self, rows: list[Row]) -> None:
        table, chosen = self._table, self.selected
        columns = panes.widths(rows, self.size.width - 1)
        cells = [panes.cells(row, columns) for row in rows]
        agent_ids = [row.agent.agent_id for row in rows]
        if self._layout != (agent_ids, columns):
            self._layout = agent_ids, columns
            table.clear(columns=True)
            for heading, width in zip(panes.HEADINGS, columns, strict=True):
                table.add_column(heading, width=width)
            table.add_rows(cells)
            cursor = 0
            if chosen and chosen.agent_id in agent_ids:
                cursor = agent_ids.index(chosen.agent_id)
            table.move_cursor(row=cursor)
            self._empty.display = not rows
            self._detail.display = table.show_header = bool(rows)
        else:
            for index, line in enumerate(cells):
                for column, cell in enumerate(line):
                    if table.get_cell_at(Coordinate(index, column)) != cell:
                        table.update_cell_at(Coordinate(index, column), cell)
        self._rows = rows
        self._totals.update(panes.totals(rows, self._board.limit))

    def _show_detail(self, detail: Detail) -> None:
        if detail == self._shown:
            return
        if self._shown is None or self._shown.agent.agent_id != detail.agent.agent_id:
            self._detail.scroll_home(animate=False)
        self._story.update(panes.story(detail))
        self._detail.border_title = panes.name(detail.agent)
        if self._shown is None or self._shown.agent.status != detail.agent.status:
            self.refresh_bindings()
        self._shown = detail
