"""The details panel."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QLabel, QLayout, QWidget

from inspector.drawing.theme import Theme
from inspector.model.events import EventEmitter, Observable
from inspector.model.queries.details import Chain, Details, PlaceLink
from inspector.model.queries.place import GraphPlace
from inspector.model.state.picking import collapsed_title
from inspector.model.state.selection import Selection
from inspector.model.state.viewer import Viewer
from inspector.ui.kit import markup
from inspector.ui.kit.widgets import (
    ScrollColumn,
    add,
    button,
    column,
    heading,
    label,
    refilling,
    row,
)
from inspector.ui.panels.exhibits import Exhibits

_HINT = (
    "Click a node or an edge to see its details. Ctrl-click a second node to see how the two are "
    "related."
)


class DetailsPanel(ScrollColumn):
    """Describes the selected node, edge, box or pair of nodes."""

    source_requested = Signal()

    def __init__(
        self,
        selection: Selection,
        viewer: Viewer,
        theme: Observable[Theme],
        device: EventEmitter[int | None],
    ) -> None:
        super().__init__("Selection")
        self._place: GraphPlace | None = None
        self._selection = selection
        self._viewer = viewer
        self._theme = theme
        self._targets: list[GraphPlace] = []
        self._above, self._below = column(None), column(None)
        self._exhibits = Exhibits(theme, device, selection.go)
        self._hidden_note = label(
            style="muted", on_link=lambda _: selection.go(selection.place.value)
        )
        add(
            self.body,
            heading("Selected"),
            self._hidden_note,
            self._above,
            self._exhibits,
            self._below,
        )
        selection.details.watch(self._show)
        viewer.current.connect(self._show_hidden_note)
        selection.place.watch(self._show_hidden_note)
        theme.connect(lambda _: self._show(selection.details.value))

    def _show(self, details: Details | None) -> None:
        before, self._place = self._place, details.place.without_finding if details else None
        if before != self._place:
            self.verticalScrollBar().setValue(0)
        self._targets = []
        with refilling(self._above, self._below):
            self._exhibits.set_exhibits(details.exhibits if details else ())
            if details:
                self._describe(details)
            else:
                add(self._above, label(_HINT, "muted"))

    def _describe(self, details: Details) -> None:
        add(self._above, *self._header(details))
        for chain in details.chains:
            if chain.steps:
                add(self._below, heading(chain.title), self._steps(chain))
        self._below.addSpacing(4)
        add(self._below, self._buttons(details))
        for title, links in details.neighbours.items():
            if links:
                add(
                    self._below,
                    heading(title),
                    self._linked(", ".join(map(self._name, links))),
                )

    def _show_hidden_note(self, _: object) -> None:
        """Say which collapsed box holds the selected op, if one does."""
        scene, place = self._viewer.scene, self._selection.place.value
        node = place.node if place and place.scope is None else None
        title = collapsed_title(scene, node) if scene and node is not None else ""
        self._hidden_note.setVisible(bool(title))
        show = markup.link("Show it", "show")
        self._hidden_note.setText(f"This op is inside {markup.code(title)}. {show}")

    def _header(self, details: Details) -> list[QWidget | QLayout]:
        subtitle = markup.coloured(markup.escape(details.subtitle), self._theme.value.chrome.muted)
        parts: list[QWidget | QLayout] = [
            label(f"<b>{markup.escape(details.title)}</b> {subtitle}")
        ]
        parts += [label(markup.sentence(sentence)) for sentence in details.summary]
        if result := details.result:
            text = markup.sentence(result.text, result.name, self._target(result))
            parts += [heading("Its result"), self._linked(text)]
            if details.exhibits:
                parts.append(label("What follows is about the op that makes it.", "muted"))
        if details.code:
            parts.append(label(markup.code("\n".join(details.code))))
        if details.resized:
            parts.append(label(markup.sentence(details.resized)))
        if details.source:
            link = markup.link(markup.code(details.source), "source")
            parts.append(label(link, on_link=lambda _: self.source_requested.emit()))
        if details.fact and details.fact not in (s.text for c in details.chains for s in c.steps):
            parts.append(label(markup.sentence(details.fact)))
        return parts

    def _steps(self, chain: Chain) -> QLabel:
        """A table, so that a step's later lines are indented under its first."""
        rows = "".join(self._step(number, step) for number, step in enumerate(chain.steps, 1))
        return self._linked(f'<table cellspacing="0">{rows}</table>')

    def _step(self, number: int, step: PlaceLink) -> str:
        target = self._target(step)
        counter = markup.paragraph(markup.link(f"{number}.", target))
        text = markup.paragraph(markup.sentence(step.text, step.name, target))
        return f'<tr><td style="padding-right: 5px">{counter}</td><td>{text}</td></tr>'

    def _name(self, link: PlaceLink) -> str:
        if link.place is None:
            return markup.escape(link.text)
        return markup.link(markup.code(link.text), self._target(link))

    def _target(self, link: PlaceLink) -> int:
        self._targets.append(link.place or GraphPlace(None))
        return len(self._targets) - 1

    def _linked(self, rich: str) -> QLabel:
        return label(rich, on_link=lambda n: self._selection.go(self._targets[int(n)]))

    def _buttons(self, details: Details) -> QLayout:
        selection = self._selection
        buttons = [
            button("Copy as text", lambda: selection.request_text(QApplication.clipboard().setText))
        ]
        if (scope := details.place.scope) is not None:
            buttons.insert(0, button("Open or close", partial(self._viewer.toggle, scope)))
        elif len(selection.path) > 1:
            buttons.insert(0, button("Show only this path", selection.show_only_path))
        elif details.place.node is not None:
            buttons.insert(0, button("Show only its neighbours", selection.show_only_neighbours))
        return row(*buttons, None)
