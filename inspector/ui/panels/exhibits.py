"""Widgets for a result's exhibits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from inspector.drawing.theme import Theme
from inspector.model.events import EventEmitter, Observable
from inspector.model.queries.place import GraphPlace, shorten
from inspector.passes.exhibits import (
    CodeBlock,
    Devices,
    Exhibit,
    MemoryChart,
    ParameterTree,
    Prose,
    Table,
    Tiles,
)
from inspector.ui.kit import markup
from inspector.ui.kit.widgets import add, column, heading, label, refilling

if TYPE_CHECKING:
    from inspector.ui.canvas.figures import FigureWidget

MAX_LISTING = 20_000


class Exhibits(QWidget):
    """A column of exhibits, each under its title."""

    def __init__(
        self,
        theme: Observable[Theme],
        device: EventEmitter[int | None],
        go: Callable[[GraphPlace], object],
    ) -> None:
        """`device` carries the device that is pointed at, to and from every figure."""
        super().__init__()
        self._theme = theme
        self._device = device
        self._go = go
        self.exhibits: Sequence[Exhibit] = ()
        self._figures: list[FigureWidget] = []
        self._column = column(self)
        device.connect(self._highlight_device)
        theme.connect(lambda _: self.set_exhibits(self.exhibits))

    def set_exhibits(self, exhibits: Sequence[Exhibit]) -> None:
        self.exhibits, self._figures = exhibits, []
        with refilling(self._column):
            for exhibit in exhibits:
                if isinstance(exhibit, MemoryChart | ParameterTree):  # Each has a wider pane.
                    continue
                widget = self._widget(exhibit)
                if exhibit.title:
                    widget.setAccessibleName(exhibit.title)
                    add(self._column, heading(exhibit.title))
                add(self._column, widget)

    def play(self) -> None:
        """Start each collective that can be played."""
        for figure in self._figures:
            if figure.player and not figure.player.is_playing:
                figure.player.toggle()

    def _highlight_device(self, device: int | None) -> None:
        for figure in self._figures:
            figure.highlight_device(device)

    def _widget(self, exhibit: Prose | CodeBlock | Table | Tiles | Devices) -> QWidget:
        from inspector.ui.canvas.figures import FigureWidget
        from inspector.ui.panels.tables import TablePreview

        if isinstance(exhibit, Prose):
            return label(markup.sentence(exhibit.text))
        if isinstance(exhibit, CodeBlock):
            return label(markup.listing(shorten(exhibit.text, MAX_LISTING)), "listing")
        if isinstance(exhibit, Table):
            return TablePreview(exhibit, self._theme.value, self._go)
        figure = FigureWidget(exhibit, self._theme.value)
        figure.device_hovered.connect(self._device.emit)
        self._figures.append(figure)
        return figure
