"""The left dock."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu, QWidget

from inspector.drawing.theme import Theme
from inspector.layout.outline import Outline
from inspector.model.events import EventEmitter, Observable
from inspector.model.queries.outcome import Port, Ports
from inspector.model.state.analysis import AnalysisState
from inspector.model.state.lists import PortList
from inspector.model.state.replay import Replay
from inspector.model.state.selection import Selection
from inspector.model.state.session import Session
from inspector.passes.exhibits import Devices, Exhibit, chart_in, parameters_in
from inspector.passes.findings import Choice
from inspector.ui.kit import markup
from inspector.ui.kit.rows import ListRow, RowList
from inspector.ui.kit.section import Section
from inspector.ui.kit.widgets import ScrollColumn, add, column, popup_menu
from inspector.ui.panels.exhibits import Exhibits
from inspector.ui.panels.hits import HitsSection
from inspector.ui.panels.outline import OutlineTree
from inspector.ui.whatif.pin_editor import PinEditor
from inspector.ui.whatif.pin_list import PinList


class OverviewPanel(QWidget):
    """Search hits, pins, the outline, inputs and outputs, and the result's exhibits."""

    def __init__(
        self, session: Session, theme: Observable[Theme], device: EventEmitter[int | None]
    ) -> None:
        super().__init__()
        scroller = ScrollColumn("Overview", margin=10)
        self.hits = HitsSection(session.search, theme)
        self.outline = OutlineTree(session.outline, session.selection, session.replay, theme)
        self.inputs = PortsSection(
            "Inputs", session.analysis, session.selection, session.replay, session.inputs, theme
        )
        self.outputs = PortsSection(
            "Outputs", session.analysis, session.selection, session.replay, session.outputs, theme
        )
        exhibits = Exhibits(theme, device, session.selection.go)
        self.pins = PinList(session.analysis, session.selection, session.workspaces, theme)
        self.outline_section = Section("Outline", self.outline)
        sections = self.hits, self.pins, self.outline_section, self.inputs, self.outputs
        add(scroller.body, *sections, exhibits)
        session.outline.watch(partial(self._fold_outline, session.analysis))
        self.pin_editor = PinEditor(session.analysis, session.selection)
        column(self, scroller, self.pin_editor, spacing=0).setStretch(0, 1)
        for state in (session.analysis.outcome, session.replay.is_midway):
            state.watch(
                lambda _: exhibits.set_exhibits(_visible_exhibits(session.analysis, session.replay))
            )
        session.search.hits.connect(lambda _: scroller.verticalScrollBar().setValue(0))

    def _fold_outline(self, analysis: AnalysisState, outline: Outline | None) -> None:
        """The outline makes way for a result's exhibits, unless it says where findings are.

        The table of parameters says that too, and comes with the tables that need the most room.
        """
        outcome = analysis.outcome.value
        has_exhibits = bool(outcome and outcome.overview and not chart_in(outcome.overview))
        self.outline_section.setVisible(outline is not None and len(outline.titles) > 1)
        has_findings = outline is not None and outline.findings[1:].any()
        is_needed = has_findings and not _has_parameter_table(analysis)
        self.outline_section.suggest(is_needed or not has_exhibits)


def _has_parameter_table(analysis: AnalysisState) -> bool:
    outcome = analysis.outcome.value
    return bool(outcome and parameters_in(outcome.overview))


def _visible_exhibits(analysis: AnalysisState, replay: Replay) -> Sequence[Exhibit]:
    """The result's exhibits. During a replay only the devices, since the tables give its ending."""
    outcome, is_midway = analysis.outcome.value, replay.is_midway.value
    exhibits = outcome.overview if outcome else ()
    if chart_in(exhibits):  # The chart's pane has the tables too.
        return ()
    return [exhibit for exhibit in exhibits if isinstance(exhibit, Devices) or not is_midway]


class PortsSection(Section):
    """The graph's inputs, or its outputs.

    It is folded under a pass that says nothing of them, or that lists them in a table of its own.
    """

    def __init__(
        self,
        title: str,
        analysis: AnalysisState,
        selection: Selection,
        replay: Replay,
        ports: PortList,
        theme: Observable[Theme],
    ) -> None:
        rows = RowList(title, theme, max_rows=10)
        super().__init__(title, rows)
        self.rows = rows
        self._analysis = analysis
        self._selection = selection
        self._replay = replay
        self._ports = ports
        ports.ports.watch(self._show)
        replay.is_midway.connect(lambda _: self._show(ports.ports.value))

    def _show(self, ports: Ports | None) -> None:
        self.setVisible(bool(ports and ports.total))
        if ports:
            has_facts = any(one.fact for one in ports.shown)
            is_needed = has_facts and not _has_parameter_table(self._analysis)
            self.suggest(is_needed or not self._analysis.outcome.value)
            rows = [self._row(port) for port in ports.shown]
            rest = "" if self._replay.is_midway.value else ports.rest
            more = _more(ports.total - len(rows), self._ports.show_more, rest)
            self.rows.set_rows(rows + more)

    def _row(self, port: Port) -> ListRow:
        if self._replay.is_midway.value:
            port = Port(port.name, port.type, port.place)
        # A pin overrules any choice, so a pinned input is changed in the pin editor.
        value = port.place.value
        is_pinned = value is not None and self._analysis.pin_on(value) is not None
        return ListRow(
            port.name,
            partial(self._selection.go, port.place),
            note="" if port.fact else port.type,
            tag=port.fact,
            category=port.category,
            menu=partial(self._offer, port.choices) if port.choices and not is_pinned else None,
            tip=f"`{port.name}` `{port.type}` {port.fact}",
            is_code=True,
        )

    def _offer(self, choices: Sequence[Choice], position: QPoint) -> None:
        menu = popup_menu(self)
        add_choices(menu, self._analysis, choices)
        menu.popup(position)


def add_choices(menu: QMenu, analysis: AnalysisState, choices: Sequence[Choice]) -> None:
    for choice in choices:
        text = markup.menu_text(choice.label.replace("`", ""))
        menu.addAction(text, partial(analysis.change, choice.options))


def _more(count: int, show_more: Callable[[], object], remark: str = "") -> list[ListRow]:
    note = f"▸ {count:,} more, {remark}" if remark else f"▸ {count:,} more"
    return [ListRow("", show_more, note=note)] if count else []
