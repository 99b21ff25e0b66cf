"""What floats over the canvas: the legend, the minimap and the breadcrumb."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QWidget

from inspector.drawing.emphasis import Emphasis
from inspector.drawing.layers import VisibleRows
from inspector.drawing.legend import MAX_WIDTH, Legend
from inspector.drawing.painter import DETAIL, Painter, Rect, Stroke, TextSpan
from inspector.drawing.text import ELLIPSIS, draw_text
from inspector.drawing.theme import Theme
from inspector.layout.elision import elide
from inspector.ui.canvas.camera import Projection
from inspector.ui.canvas.low_detail import LowDetailRenderer
from inspector.ui.canvas.qt_painter import ImageCache, QtPainter, painting, text_width
from inspector.ui.kit import markup
from inspector.ui.kit.styling import magnification
from inspector.wording import capitalised

_MAP_SIZE = 150
_MAP_MIN_SIZE = 84
_MAP_PADDING = 7
_MAP_MAX_SCALE = 0.12
_CRUMB_HEIGHT = 24
_CRUMB_PADDING = 8
_SEPARATOR = "  ›  "


class LegendBox(QWidget):
    """The widget that shows a `Legend`."""

    resized = Signal()
    changed = Signal(object)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.legend: Legend | None = None
        self._cache = ImageCache()
        self._room = float(MAX_WIDTH)
        self.setAccessibleName("Legend")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)

    def show_legend(self, legend: Legend) -> None:
        self.legend, self._cache = legend, ImageCache()
        self._fit()
        self.setAccessibleDescription(", ".join(entry.label for entry in legend.entries))
        self.setToolTip(_keys(legend))
        (self.parentWidget() or self).update()  # An update of its own would paint both twice.
        self.changed.emit(legend)

    def set_room(self, width: int) -> None:
        """Keep within that many pixels, if a single column can."""
        if (room := width / magnification(self)) != self._room:
            self._room, self._cache = room, ImageCache()
            self._fit()

    def _fit(self) -> None:
        if self.legend:
            size = QSize(*self.legend.size(text_width, self._room))
            self.setFixedSize(size * magnification(self))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._fit()
            self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if legend := self.legend:
            with painting(self, self._cache) as painter:
                painter.qt.scale(scale := magnification(self), scale)
                whole = Rect(0, 0, self.width() / scale, self.height() / scale)
                painter.draw_cached(
                    whole, "legend", lambda inner, _: legend.draw(inner, 0, 0, self._room)
                )


def _keys(legend: Legend) -> str:
    """Rich text that names the colours of the entries that have several."""
    lines = []
    for entry in legend.entries:
        if entry.key:
            lines.append(f"<b>{markup.escape(capitalised(entry.label))}</b>")
            lines += [f"{markup.coloured('▍', c)} {markup.escape(name)}" for name, c in entry.key]
    return f'<p style="white-space:pre">{"<br>".join(lines)}</p>' if lines else ""


class Minimap(QWidget):
    """The whole scene, stretched if it is very thin, with a frame round what is on screen."""

    moved = Signal(float, float)
    """The point of the scene to put in the middle."""
    released = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.is_dragged = False
        self._low_detail: LowDetailRenderer | None = None
        self._area = Rect(0, 0, 0, 0)
        self._projection = Projection(1, 1, 0, 0)
        self._cache = ImageCache()
        self.setAccessibleName("Minimap")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_scene(self, low_detail: LowDetailRenderer) -> None:
        self._low_detail, self._cache = low_detail, ImageCache()
        scene = low_detail.picture.scene
        sides = max(scene.width, 1), max(scene.height, 1)
        scale = min(_MAP_SIZE / max(sides), _MAP_MAX_SCALE)
        scales = [min(max(scale, _MAP_MIN_SIZE * 0.8 / side), _MAP_MAX_SCALE) for side in sides]
        drawn = [side * scale for side, scale in zip(sides, scales, strict=True)]
        width, height = (round(max(side, _MAP_MIN_SIZE)) + 2 * _MAP_PADDING for side in drawn)
        self._projection = Projection(
            scales[0], scales[1], (width - drawn[0]) / 2, (height - drawn[1]) / 2
        )
        self.resize(width, height)

    def show_area(self, area: Rect) -> None:
        """It is painted with the canvas. An update of its own would paint the canvas twice."""
        self._area = area

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._low_detail is None:
            return
        chrome = self._low_detail.picture.theme.chrome
        whole = Rect(0, 0, self.width(), self.height())
        seen = self._projection.of_rect(self._area).intersected(whole.expanded(-3))
        seen = Rect(
            *map(round, Rect.from_centre(*seen.centre, max(seen.width, 6), max(seen.height, 6)))
        )
        with painting(self, self._cache) as painter:
            painter.rect(whole, chrome.window, Stroke(chrome.border), 8)
            painter.draw_cached(whole, "map", self._draw_map)
            painter.fade(seen, chrome.accent, 0.1)
            painter.rect(seen, None, Stroke(chrome.text), 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.is_dragged = True
        self.mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.is_dragged = False
        self.released.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.moved.emit(*self._projection.to_scene(event.position().x(), event.position().y()))

    def _draw_map(self, painter: Painter, whole: Rect) -> None:
        assert self._low_detail is not None and isinstance(painter, QtPainter)
        visible = VisibleRows.of(
            self._low_detail.picture.scene, self._projection.rect_to_scene(whole)
        )
        # Edges would bury the boxes.
        visible = visible._replace(edges=visible.edges[:0])
        self._low_detail.draw(painter, self._projection, whole, visible, Emphasis())


class Breadcrumb(QWidget):
    """The scopes around the selection, or around the middle of the view."""

    chosen = Signal(int)
    """The row of an outline, or -1 for the top."""

    def __init__(self, parent: QWidget, theme: Theme) -> None:
        super().__init__(parent)
        self.theme = theme
        self.crumbs: list[tuple[int, str]] = []
        self.setAccessibleName("Current scope")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_crumbs(self, crumbs: Sequence[tuple[int, str]], room: float) -> None:
        """It is painted with the canvas, as the minimap is."""
        self.crumbs = [(outline, elide(title)) for outline, title in crumbs]
        while len(self.crumbs) > 1 and self._ends()[-1] > room / magnification(self):
            if len(self.crumbs) > 3:
                self.crumbs[1:3] = [(self.crumbs[2][0], ELLIPSIS)]
            else:
                del self.crumbs[0]
        width = round(self._ends()[-1]) + _CRUMB_PADDING if crumbs else 0
        self.resize(QSize(width, _CRUMB_HEIGHT) * magnification(self))
        self.setAccessibleDescription(" › ".join(title for _, title in crumbs))

    def paintEvent(self, event: QPaintEvent) -> None:
        chrome, y = self.theme.chrome, _CRUMB_HEIGHT / 2
        with painting(self) as painter:
            whole = Rect(0, 0, self.width(), self.height())
            painter.rect(whole, chrome.window, Stroke(chrome.border), 6)
            painter.qt.scale(scale := magnification(self), scale)
            x = float(_CRUMB_PADDING)
            for number, ((_, title), end) in enumerate(zip(self.crumbs, self._ends(), strict=True)):
                is_last = number == len(self.crumbs) - 1
                span = TextSpan(title, DETAIL, chrome.text if is_last else chrome.muted)
                draw_text(painter, x, y, [span])
                if not is_last:
                    x = end + draw_text(
                        painter, end, y, [TextSpan(_SEPARATOR, DETAIL, chrome.edge)]
                    )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        x = event.position().x() / magnification(self)
        passed = sum(end + _CRUMB_PADDING < x for end in self._ends())
        if passed < len(self.crumbs):
            self.chosen.emit(self.crumbs[passed][0])

    def _ends(self) -> list[float]:
        ends, gap = [], text_width(_SEPARATOR, DETAIL)
        x = _CRUMB_PADDING - gap
        for _, title in self.crumbs:
            x += gap + text_width(title, DETAIL)
            ends.append(x)
        return ends
