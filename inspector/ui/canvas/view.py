"""The canvas's input handling: pointer, wheel, touch and keys."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QGestureEvent, QPinchGesture, QWidget

from inspector.drawing.emphasis import ItemKind, SceneItem
from inspector.drawing.theme import Theme
from inspector.layout.scene import NONE
from inspector.model.state.picking import scope_of
from inspector.ui.canvas import scene_queries
from inspector.ui.canvas.scene_view import ZOOM_STEP, SceneView
from inspector.ui.canvas.tooltip import show_tooltip

_CLICK_TOLERANCE = 5
"""How many pixels off an edge a click may be."""
_WHEEL_NOTCH = 120
_KEY_PAN = 80
_PAGE = 0.8
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_SHIFT = Qt.KeyboardModifier.ShiftModifier
_CONTROL = Qt.KeyboardModifier.ControlModifier
_ALT = Qt.KeyboardModifier.AltModifier


class Canvas(SceneView):
    """A `SceneView` that the user can pan, zoom and select in."""

    selected = Signal(object)
    """The items that the user chose: none, one, or two boxes."""
    toggled = Signal(int)
    """The id of a scope to open or close."""
    menu_requested = Signal(object, QPoint)
    """The item, if any, and where on the screen."""

    def __init__(self, theme: Theme, parent: QWidget | None = None) -> None:
        super().__init__(theme, parent)
        self._pressed_at: QPointF | None = None
        self._dragging = False
        self._click_toggled = False
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.grabGesture(Qt.GestureType.PinchGesture)

    def item_at(self, pixel: QPointF) -> SceneItem | None:
        camera = self.camera
        if camera is None or self.picture is None:
            return None
        x, y = camera.projection.to_scene(pixel.x(), pixel.y())
        return scene_queries.item_at(self.picture, x, y, _CLICK_TOLERANCE / camera.viewport.scale)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            item = self.item_at(QPointF(event.pos()))
            show_tooltip(
                self,
                event,
                scene_queries.describe(self.picture, item) if self.picture and item else "",
            )
        elif isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self._zoom_at(1 + event.value(), event.position())
        elif isinstance(event, QGestureEvent):
            pinch = event.gesture(Qt.GestureType.PinchGesture)
            if isinstance(pinch, QPinchGesture):
                self._zoom_at(pinch.scaleFactor(), self.mapFromGlobal(pinch.centerPoint()))
        else:
            return super().event(event)
        return True

    # The pointer.

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        two_fingers = event.phase() != Qt.ScrollPhase.NoScrollPhase
        if two_fingers and not event.modifiers() & _CONTROL:
            self.pan(event.pixelDelta().x(), event.pixelDelta().y())
        elif event.modifiers() & _SHIFT:
            self.pan(0, turn.y() or turn.x())
        elif turn.y():
            self._zoom_at(ZOOM_STEP ** (turn.y() / _WHEEL_NOTCH), event.position())
        else:
            self.pan(turn.x(), 0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            self._pressed_at, self._dragging = event.position(), False
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            self._hover(self.item_at(event.position()))
            return
        moved = event.position() - self._pressed_at
        if self._dragging or moved.manhattanLength() >= QApplication.startDragDistance():
            self._pressed_at, self._dragging = event.position(), True
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            self.pan(moved.x(), moved.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = self._pressed_at is not None and not self._dragging
        self._pressed_at, self._dragging = None, False
        self.unsetCursor()
        if clicked and event.button() == Qt.MouseButton.LeftButton:
            self._click(event.position(), adding=bool(event.modifiers() & (_SHIFT | _CONTROL)))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not self._click_toggled:
            self._toggle(self.item_at(event.position()))
        self._click_toggled = False

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        camera = self.camera
        if camera is None:
            return
        if event.reason() == QContextMenuEvent.Reason.Keyboard:
            where = self.mapToGlobal(QPointF(*self._focus_pixel()).toPoint())
            self.menu_requested.emit(self.selection[-1] if self.selection else None, where)
            return
        item = self.item_at(QPointF(event.pos()))
        outline = scene_queries.outline_at(
            camera.scene, *camera.projection.to_scene(event.x(), event.y())
        )
        if item is None and outline != NONE:
            item = SceneItem(ItemKind.OUTLINE, outline)
        self.menu_requested.emit(item, event.globalPos())

    def _zoom_at(self, factor: float, pixel: QPointF) -> None:
        self.zoom(factor, (pixel.x(), pixel.y()))

    def _hover(self, item: SceneItem | None) -> None:
        if self.scene and item != self.emphasis.hovered:
            self.setCursor(
                Qt.CursorShape.PointingHandCursor if item else Qt.CursorShape.ArrowCursor
            )
            self._emphasise(hovered=item, traced=scene_queries.traced(self.scene, item))

    def _click(self, pixel: QPointF, *, adding: bool) -> None:
        camera, item = self.camera, self.item_at(pixel)
        if camera is None or self.picture is None:
            return
        point = camera.projection.to_scene(pixel.x(), pixel.y())
        on_handle = item is not None and scene_queries.toggle_handle(self.picture, item).contains(
            *point
        )
        self._click_toggled = on_handle and self._toggle(item)
        if self._click_toggled:
            return
        boxes = [chosen for chosen in self.selection if chosen.kind is ItemKind.BOX]
        if item is None or not adding or item.kind is not ItemKind.BOX:
            self._select(*([item] if item else []))
        elif item in boxes:
            self._select(*(box for box in boxes if box != item))
        else:
            self._select(*boxes[:1], item)

    def _select(self, *items: SceneItem) -> None:
        self.set_selection(items)
        self.selected.emit(items)

    def _toggle(self, item: SceneItem | None) -> bool:
        scope = scope_of(self.scene, item) if self.scene and item else None
        if scope is not None:
            self.toggled.emit(scope)
        return scope is not None

    # The keys.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The keys that zoom are the View menu's."""
        commands: dict[int, Callable[[], None]] = {
            Qt.Key.Key_PageUp: lambda: self.pan(0, _PAGE * self.height()),
            Qt.Key.Key_PageDown: lambda: self.pan(0, -_PAGE * self.height()),
            Qt.Key.Key_Escape: self._select,
            Qt.Key.Key_Return: self._toggle_selected,
            Qt.Key.Key_Enter: self._toggle_selected,
            Qt.Key.Key_Space: self._select_next_part,
        }
        key = event.key()
        if event.modifiers() & (_CONTROL | _ALT) or key not in commands | _ARROWS:
            super().keyPressEvent(event)
        elif key in commands:
            commands[key]()
        elif event.modifiers() & _SHIFT:
            self.pan(*(-_KEY_PAN * sign for sign in _ARROWS[key]))
        else:
            self._walk(*_ARROWS[key])

    def _walk(self, right: int, down: int) -> None:
        """Select a neighbouring box, or with nothing selected the box nearest to the middle."""
        if self.picture is None or not len(self.picture.scene.boxes):
            return
        scene = self.picture.scene
        if self.selection:
            item = scene_queries.step(self.picture, self.selection[-1], right, down)
        else:
            x, y, _ = self.viewport()
            item = SceneItem(
                ItemKind.BOX, scene_queries.nearest_box(scene, np.arange(len(scene.boxes)), x, y)
            )
        if item:
            self.ensure_visible(item)
            self._select(item)

    def _select_next_part(self) -> None:
        if self.picture and self.selection:
            self._select(scene_queries.next_part(self.picture, self.selection[-1]))

    def _toggle_selected(self) -> None:
        """Opens a collapsed box. On anything else, it closes the scope around it."""
        scene = self.scene
        if scene and self.selection and not self._toggle(self.selection[-1]):
            outline = int(scene.boxes.parents[scene_queries.box_of(scene, self.selection[-1])])
            if outline != NONE:
                self._toggle(SceneItem(ItemKind.OUTLINE, outline))
