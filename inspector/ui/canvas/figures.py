"""The widgets that show `Tiles` and `Devices` in the panels."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from math import ceil

from PySide6.QtCore import QEasingCurve, QEvent, QPointF, QSize, Qt, QTimeLine, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QComboBox,
    QGridLayout,
    QLabel,
    QSizePolicy,
    QSlider,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from inspector.drawing.figures import figure_of
from inspector.drawing.figures.collective_animation import (
    CollectiveAnimation,
    TileTraffic,
    can_animate,
)
from inspector.drawing.figures.figure import Figure, FigureHit
from inspector.drawing.figures.tile_map import TileMap
from inspector.drawing.theme import Theme
from inspector.drawing.tiles import TileSlice
from inspector.passes.exhibits import Devices, Tiles
from inspector.ui.canvas.qt_painter import ImageCache, painting
from inspector.ui.canvas.tooltip import show_tooltip
from inspector.ui.kit.styling import magnification
from inspector.ui.kit.widgets import link_button, row

ROUND_MS = 1100
_FRAME_MS = 25
_USUAL_WIDTH = 280


class FigureWidget(QWidget):
    """A figure, with the controls that slice a value of high rank or that play a collective."""

    device_hovered = Signal(object)
    """The id of the device under the pointer, or None."""

    def __init__(self, exhibit: Tiles | Devices, theme: Theme) -> None:
        super().__init__()
        self._exhibit, self._theme = exhibit, theme
        self.drawing = _FigureCanvas(figure_of(exhibit, theme))
        self.drawing.setAccessibleName(exhibit.title)
        self.drawing.device_hovered.connect(self.device_hovered)
        self.slicer: _Slicer | None = None
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        if isinstance(exhibit, Tiles) and len(exhibit.shape) > 2:
            self.slicer = _Slicer(TileSlice.of(exhibit))
            self.slicer.changed.connect(self._redraw)
            layout.addWidget(self.slicer)
        layout.addWidget(self.drawing)
        self.player: _Player | None = None
        if isinstance(exhibit, Devices) and can_animate(exhibit):
            self.player = _Player(TileTraffic(exhibit))
            self.player.changed.connect(self._redraw)
            layout.addWidget(self.player)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._redraw()

    def highlight_device(self, device: int | None) -> None:
        self.drawing.highlighted = device
        self.drawing.update()

    def _redraw(self) -> None:
        if self.slicer:
            self.drawing.show_figure(TileMap(self.slicer.view, self._theme))
        elif (player := self.player) and player.time is not None:
            self.drawing.show_figure(CollectiveAnimation(player.traffic, self._theme, player.time))
        else:
            self.drawing.show_figure(figure_of(self._exhibit, self._theme))


class _FigureCanvas(QWidget):
    device_hovered = Signal(object)

    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self.figure = figure
        self.highlighted: int | None = None
        self._cache = ImageCache()
        self.setMouseTracking(True)
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_figure(self, figure: Figure) -> None:
        self.figure, self._cache = figure, ImageCache()
        if (height := self.heightForWidth(self.width())) != self.minimumHeight():
            self.setMinimumHeight(height)
            self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        scale = magnification(self)
        return ceil(self.figure.height(int(width / scale)) * scale)

    def sizeHint(self) -> QSize:
        return QSize(_USUAL_WIDTH, self.heightForWidth(_USUAL_WIDTH))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setMinimumHeight(self.heightForWidth(self.width()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with painting(self, self._cache) as painter:
            painter.qt.scale(scale := magnification(self), scale)
            self.figure.draw(painter, int(self.width() / scale), self.highlighted)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        hit = self._hit_test(event.position())
        self._hover(hit.device if hit else None)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            hit = self._hit_test(QPointF(event.pos()))
            show_tooltip(self, event, hit.text if hit else "")
            return True
        return super().event(event)

    def _hit_test(self, pixel: QPointF) -> FigureHit | None:
        scale = magnification(self)
        return self.figure.hit_test(pixel.x() / scale, pixel.y() / scale, int(self.width() / scale))

    def _hover(self, device: int | None) -> None:
        if device != self.highlighted:
            self.highlighted = device
            self.update()
            self.device_hovered.emit(device)


class _Player(QWidget):
    """Plays a collective, pauses it, or goes to any moment of it."""

    changed = Signal()

    def __init__(self, traffic: TileTraffic) -> None:
        super().__init__()
        self.traffic = traffic
        self.time: float | None = None
        """In rounds. Until it is first played, the figure shows the groups instead."""
        self._button = link_button("Play", self.toggle, "Show the tiles moving between devices")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(traffic.rounds * ROUND_MS)
        self.slider.setAccessibleName("Progress of the collective")
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.slider.setSingleStep(ROUND_MS)
        self.slider.setPageStep(ROUND_MS)
        self.slider.valueChanged.connect(self._go)
        self._clock = QTimeLine(self.slider.maximum(), self)
        self._clock.setEasingCurve(QEasingCurve.Type.Linear)
        self._clock.setUpdateInterval(_FRAME_MS)
        self._clock.setFrameRange(0, self.slider.maximum())
        self._clock.frameChanged.connect(self.slider.setValue)
        self._clock.stateChanged.connect(self._show_state)
        self.slider.actionTriggered.connect(self._clock.stop)
        self.setLayout(row(self._button, self.slider))

    @property
    def is_playing(self) -> bool:
        return self._clock.state() is QTimeLine.State.Running

    def toggle(self) -> None:
        if self.is_playing:
            self._clock.stop()
        else:
            self._clock.setCurrentTime(start := self.slider.value() % self.slider.maximum())
            self._go(start)
            self._clock.resume()

    def _go(self, milliseconds: int) -> None:
        self.time = milliseconds / ROUND_MS
        self.changed.emit()

    def _show_state(self) -> None:
        self._button.setText("Pause" if self.is_playing else "Play")


class _Slicer(QWidget):
    """Chooses the two dimensions to show, and a piece of each other one that is cut."""

    changed = Signal()

    def __init__(self, view: TileSlice) -> None:
        super().__init__()
        self.view = view
        self.down, self.across = QComboBox(), QComboBox()
        self.pieces: dict[int, QSpinBox] = {}
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for column, (box, name) in enumerate(((self.down, "Rows"), (self.across, "Columns"))):
            box.addItems([f"dim {dimension}" for dimension in range(len(view.at))])
            box.setAccessibleName(f"The dimension shown as {name.lower()}")
            box.activated.connect(partial(self._choose, box))
            layout.addWidget(QLabel(name), 0, 2 * column)
            layout.addWidget(box, 0, 2 * column + 1)
            layout.setColumnStretch(2 * column + 1, 1)
        for dimension, count in enumerate(view.tiles.pieces):
            if count > 1:
                spin = self.pieces[dimension] = QSpinBox()
                spin.setRange(0, count - 1)
                spin.setPrefix(f"dim {dimension}: shard ")
                spin.setAccessibleName(f"The shard of dimension {dimension}")
                spin.valueChanged.connect(partial(self._move, dimension))
                layout.addWidget(spin, layout.rowCount(), 0, 1, 4)
        self._show(view)

    def _choose(self, box: QComboBox, dimension: int) -> None:
        """Choosing the dimension that the other box has swaps the two."""
        down, across = self.view.down, self.view.across
        if box is self.down:
            down, across = dimension, down if dimension == across else across
        else:
            down, across = across if dimension == down else down, dimension
        self._show(replace(self.view, down=down, across=across))

    def _move(self, dimension: int, piece: int) -> None:
        at = self.view.at
        self._show(replace(self.view, at=(*at[:dimension], piece, *at[dimension + 1 :])))

    def _show(self, view: TileSlice) -> None:
        self.view = view
        self.down.setCurrentIndex(view.down or 0)
        self.across.setCurrentIndex(view.across or 0)
        for dimension, spin in self.pieces.items():
            spin.setVisible(dimension not in (view.down, view.across))
        self.changed.emit()
