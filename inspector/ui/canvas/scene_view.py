"""The display half of the canvas. `view.py` adds the input handling."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPaintEvent, QRegion, QResizeEvent
from PySide6.QtWidgets import QWidget

from inspector.drawing.emphasis import Change, Emphasis, ItemKind, RowSets, SceneItem
from inspector.drawing.layers import VisibleRows, draw_scene
from inspector.drawing.legend import Legend
from inspector.drawing.painter import Rect
from inspector.drawing.picture import Picture
from inspector.drawing.theme import Theme
from inspector.layout.scene import NONE, Colouring, Highlight, Scene
from inspector.ui.canvas import scene_queries
from inspector.ui.canvas.camera import MIN_READABLE_SCALE, Camera, Viewport
from inspector.ui.canvas.low_detail import LowDetailRenderer
from inspector.ui.canvas.overlay_layout import OverlayLayout
from inspector.ui.canvas.overlays import Breadcrumb, LegendBox, Minimap
from inspector.ui.canvas.qt_painter import ImageCache, QtPainter, painting
from inspector.wording import counted

ZOOM_STEP = 1.25
MIN_SHRINK = 0.85
"""How much smaller a graph that has grown may be drawn, to keep all of it in view."""

_DETAILED_SCALE = 0.46
_MAX_DETAILED = 330
"""Below reading size, the boxes and edges that a frame has time to draw in full."""
_FAULT_OFFSET = 0.17
_NO_OPS = "This graph has no ops to show."


class SceneView(QWidget):
    """Shows a picture with a viewport, an emphasis and overlays."""

    moved = Signal()

    def __init__(self, theme: Theme, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.picture: Picture | None = None
        self.emphasis = Emphasis()
        self.message = "No graph is open."
        self.may_keep_whole = True
        """False while a presentation chooses the zoom."""
        self._theme = theme
        self._low_detail: LowDetailRenderer | None = None
        self._cache = ImageCache()
        self._viewport = Viewport(0, 0, 1)
        self._aim: Callable[[Camera], Viewport] | None = None
        """The last move, if it should be made again when the size changes."""
        self._explained: tuple[object, ...] | None = None
        """What the legend was last made for, besides the picture."""
        self._postponed: list[bool] | None = None
        """During `changing`, for each refresh that is due, whether it is for a new view."""
        self.legend = LegendBox(self)
        self.minimap = Minimap(self)
        self.breadcrumb = Breadcrumb(self, theme)
        self._overlays = OverlayLayout(self, self.legend, self.minimap, self.breadcrumb)
        self.legend.resized.connect(self._refresh)
        self.minimap.moved.connect(self._move_to)
        self.minimap.released.connect(self._refresh)
        self.breadcrumb.chosen.connect(self._go_to_outline)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Graph")
        self.setMinimumSize(200, 150)
        self._refresh()

    # What is shown.

    @property
    def scene(self) -> Scene | None:
        return self.picture.scene if self.picture else None

    @property
    def colouring(self) -> Colouring | None:
        return self.picture.colouring if self.picture else None

    @property
    def selection(self) -> tuple[SceneItem, ...]:
        return self.emphasis.selection

    @property
    def shows_selection(self) -> bool:
        """Whether something is selected, and is on the screen. Of an outline, its title counts."""
        if not (self.picture and self.selection and (camera := self.camera)):
            return False
        return camera.shows(scene_queries.landmark(self.picture, self.selection[-1]))

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Arrange the overlays once, after several changes."""
        self._postponed = postponed = list[bool]()
        try:
            yield
        finally:
            self._postponed = None
        self._refresh(is_new_view=any(postponed))
        if any(postponed):
            self.moved.emit()

    def show_message(self, text: str) -> None:
        self.picture, self._low_detail, self.emphasis, self.message = None, None, Emphasis(), text
        self.setAccessibleDescription(text)
        self._refresh()

    def set_scene(
        self,
        scene: Scene,
        colouring: Colouring | None = None,
        *,
        anchor: tuple[SceneItem, SceneItem] | None = None,
        keep_view: bool = False,
    ) -> None:
        """Show a scene. `anchor` is an old item, and the new item to put where that was."""
        old, before = self.picture, self.camera
        self.emphasis = Emphasis(device=self.emphasis.device)
        self.message = _NO_OPS
        self.setAccessibleDescription(counted(len(scene.boxes), "node"))
        self._set_picture(Picture(scene, colouring, self._theme))
        if old and anchor:
            self._keep_anchored(old.rect(anchor[0]), *anchor)
        elif old and keep_view and self._aim is not Camera.initial:  # Else there is none to keep.
            self.set_viewport(self._viewport)
        else:
            self.aim_at(Camera.initial)
            return
        # A move that is aimed at the anchor has already chosen what to show.
        if not self._aim and before and before.shows_whole and before.viewport.scale <= 1:
            self.keep_whole(before.viewport.scale * MIN_SHRINK)
        self._refresh(is_new_view=True)

    def set_colouring(self, colouring: Colouring | None) -> None:
        if self.picture:
            self._set_picture(replace(self.picture, colouring=colouring))
            self._refresh()

    def set_theme(self, theme: Theme) -> None:
        self._theme = self.breadcrumb.theme = theme
        if self.picture:
            self._set_picture(replace(self.picture, theme=theme))
        self._refresh()

    def set_root_name(self, text: str) -> None:
        self._overlays.root_name = text
        self._refresh()

    def set_legend_visible(self, visible: bool) -> None:
        self._overlays.wants_legend = visible
        self._refresh(has_new_room=True)

    def set_minimap_visible(self, visible: bool) -> None:
        self._overlays.wants_minimap = visible
        self._refresh(has_new_room=True)

    # What is emphasised.

    def set_selection(self, items: Sequence[SceneItem], *, with_neighbours: bool = True) -> None:
        if self.picture:
            inputs, users = scene_queries.neighbours(
                self.picture.scene, items if with_neighbours else ()
            )
            self._emphasise(selection=tuple(items), inputs=inputs, users=users)
            if items:
                self.setAccessibleDescription(scene_queries.describe(self.picture, items[-1]))

    def highlight_path(self, *highlights: Highlight, fault: bool = True) -> None:
        self._emphasise(path=RowSets.of(highlights), fault=fault)

    def mark_changed(self, boxes: Mapping[int, Change]) -> None:
        self._emphasise(changed=boxes)

    def highlight_device(self, device: int | None) -> None:
        self._emphasise(device=device)

    # Where the view is.

    @property
    def camera(self) -> Camera | None:
        scene = self.scene
        return Camera(scene, self.width(), self.height(), self._viewport) if scene else None

    def viewport(self) -> Viewport:
        return self._viewport

    def set_viewport(self, viewport: Viewport) -> None:
        self._move(lambda camera: camera.clamped(viewport))

    def aim_at(self, aim: Callable[[Camera], Viewport]) -> None:
        """Move the view, and do so again at each resize until the user moves it."""
        if camera := self.camera:
            self._viewport = aim(camera)
        self._aim = aim
        self._refresh(is_new_view=True)
        self.moved.emit()

    def fit(self) -> None:
        self.aim_at(Camera.fitted)

    def keep_whole(self, min_scale: float = 0) -> None:
        """Fit a graph that has been pushed partly out of view, if it can then be read."""
        camera = self.camera
        is_cropped = (
            self.may_keep_whole and camera and camera.can_show_whole and not camera.shows_whole
        )
        if camera and is_cropped and camera.fitted().scale >= min_scale:
            self.fit()

    def centre_on(self, item: SceneItem) -> None:
        if self.picture:
            rect = self.picture.rect(item)
            # What led to a fault is above it, and matters more than what follows from it.
            is_fault = item.kind is ItemKind.BOX and item.row in self.picture.faults
            lower, is_box = _FAULT_OFFSET if is_fault else 0, item.kind is ItemKind.BOX
            self.aim_at(lambda camera: camera.centred_on(rect, lower, must_fit=is_box))

    def ensure_visible(self, item: SceneItem) -> None:
        """Move as little as will bring an item into view."""
        if self.picture and (camera := self.camera):
            rect = self.picture.rect(item)
            viewport = (
                camera.widened_for(rect) if item.kind is ItemKind.BOX else camera
            ).including(rect)
            if viewport != self._viewport:
                self.set_viewport(viewport)

    def pan(self, right: float, down: float) -> None:
        self._move(lambda camera: camera.panned(right, down))

    def zoom(self, factor: float, about: tuple[float, float] | None = None) -> None:
        """Zoom about a pixel: by default the selection if it is in view, or else the middle."""
        x, y = about or self._focus_pixel()
        self._move(lambda camera: camera.zoomed(factor, x, y))

    def zoom_in(self) -> None:
        self.zoom(ZOOM_STEP)

    def zoom_out(self) -> None:
        self.zoom(1 / ZOOM_STEP)

    def zoom_to_reading_size(self) -> None:
        self.zoom(1 / self._viewport.scale)

    # Qt.

    def resizeEvent(self, event: QResizeEvent) -> None:
        old, camera = event.oldSize(), self.camera
        before = camera and replace(camera, width=old.width(), height=old.height())
        selected = self._selected_box_in_view(before)
        if self._aim:
            self.aim_at(self._aim)
            if before and before.shows_whole and before.viewport.scale <= 1:
                self.keep_whole()
        else:
            # A panel that opens beside the canvas should not shift what is under the pointer.
            growth, (x, y, scale) = event.size() - old, self._viewport
            if old.isValid():
                x, y = x + growth.width() / 2 / scale, y + growth.height() / 2 / scale
            self._viewport = Viewport(x, y, scale)
        if selected:
            aim = self._aim
            self.ensure_visible(selected)
            self._aim = aim
        self._refresh(has_new_room=True)

    def paintEvent(self, event: QPaintEvent) -> None:
        camera = self.camera
        with painting(self, self._cache) as painter:
            painter.qt.fillRect(self.rect(), QColor(self._theme.chrome.canvas))
            if camera and len(camera.scene.boxes):
                self._draw_frame(painter, camera, event.region())
            else:
                painter.qt.setPen(QColor(self._theme.chrome.muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.qt.drawText(
                    QRectF(self.rect()).adjusted(40, 0, -40, 0), flags, self.message
                )

    def _draw_frame(self, painter: QtPainter, camera: Camera, region: QRegion) -> None:
        assert self._low_detail is not None
        projection, scale = camera.projection, camera.viewport.scale
        visible = VisibleRows.of(camera.scene, camera.area)
        if _is_detailed(camera):
            # Qt paints once more under the overlays whenever they change.
            parts = (Rect.from_size(*part.getRect()) for part in region)  # type: ignore[attr-defined]
            visible = visible.within(camera.scene, map(projection.rect_to_scene, parts))
            painter.qt.translate(projection.shift_x, projection.shift_y)
            painter.qt.scale(scale, scale)
            draw_scene(painter, self._low_detail.picture, visible, self.emphasis)
        else:
            pixels = Rect(0, 0, camera.width, camera.height)
            self._low_detail.draw(painter, projection, pixels, visible, self.emphasis)
            self._low_detail.draw_titles(painter, projection, pixels, visible)

    def _set_picture(self, picture: Picture) -> None:
        self.picture, self._low_detail = picture, LowDetailRenderer(picture)
        self._explained = None
        self.minimap.show_scene(self._low_detail)
        self._overlays.follow_selection(picture)
        self._overlays.follow_opening(picture, None)

    def _emphasise(self, **changes: Any) -> None:
        before, self.emphasis = self.emphasis, replace(self.emphasis, **changes)
        if self.emphasis != before:
            if self.picture and "selection" in changes:
                self._overlays.follow_selection(self.picture)
            self._refresh()

    def _keep_anchored(self, old: Rect, before: SceneItem, item: SceneItem) -> None:
        """Keep an item's top left corner where it was, unless it is a scope that needs the room."""
        assert self.picture is not None
        (x, y, scale), new = self._viewport, self.picture.rect(item)
        self._move(lambda _: Viewport(x + new.left - old.left, y + new.top - old.top, scale))
        box = SceneItem(ItemKind.BOX, scene_queries.box_of(self.picture.scene, item))
        if item.kind is ItemKind.OUTLINE and before.kind is not ItemKind.OUTLINE:
            self._overlays.follow_opening(self.picture, item)
            self.aim_at(lambda camera: camera.opening(new))
        elif (before.kind is ItemKind.CHIP) != (item.kind is ItemKind.CHIP):
            # One pass draws a weight as a box, and another as a chip in an op that is elsewhere.
            self.centre_on(box)
        elif old.height > new.height and item.kind is not ItemKind.OUTLINE:
            # A scope can be closed while its corner is far off screen.
            self.ensure_visible(item)

    def _move(self, move: Callable[[Camera], Viewport]) -> None:
        self._aim = None
        if camera := self.camera:
            self._viewport = move(camera)
        self._refresh()
        self.moved.emit()

    def _move_to(self, x: float, y: float) -> None:
        self.set_viewport(Viewport(x, y, self._viewport.scale))

    def _go_to_outline(self, outline: int) -> None:
        if outline == NONE:
            self.aim_at(Camera.initial)
        else:
            self.centre_on(SceneItem(ItemKind.OUTLINE, outline))

    def _selected_box_in_view(self, camera: Camera | None) -> SceneItem | None:
        if camera and self.picture and self.selection:
            box = SceneItem(ItemKind.BOX, scene_queries.box_of(camera.scene, self.selection[-1]))
            if box.row != NONE and camera.area.contains(*self.picture.rect(box).centre):
                return box
        return None

    def _focus_pixel(self) -> tuple[float, float]:
        box, camera = self._selected_box_in_view(self.camera), self.camera
        if box and camera and self.picture:
            return camera.projection.of_rect(self.picture.rect(box)).centre
        return self.width() / 2, self.height() / 2

    def _update_legend(self) -> bool:
        """Return whether it has grown."""
        size = self.legend.size()
        if self.picture and (camera := self.camera):
            emphasis = replace(self.emphasis, hovered=None, traced=RowSets(), device=None)
            is_far_off = not _is_detailed(camera)
            if self._explained != (emphasis, is_far_off):
                self._explained = emphasis, is_far_off
                self.legend.show_legend(Legend(self.picture, emphasis, is_far_off=is_far_off))
        return self.legend.size().expandedTo(size) != size

    def _refresh(self, *, is_new_view: bool = False, has_new_room: bool = False) -> None:
        if self._postponed is not None:
            self._postponed.append(is_new_view)
            return
        has_grown = self._update_legend()
        if camera := self.camera:
            self._overlays.show_scope(camera.scene, self._current_outline(camera))
        if camera and (is_new_view or has_grown or has_new_room):
            # A click can make the legend grow, and must not move what is under the pointer.
            may_pan = self._aim is not None and (
                is_new_view or (has_grown and not self.underMouse())
            )
            self._viewport = self._overlays.choose_corners(camera, may_pan=may_pan)
            camera = self.camera
        self._overlays.arrange(camera)
        self.update()

    def _current_outline(self, camera: Camera) -> int:
        """The one around the selection, or else around the middle of a view of some part."""
        if box := self._selected_box_in_view(camera):
            return int(camera.scene.boxes.parents[box.row])
        if self.selection and self.selection[-1].kind is ItemKind.OUTLINE and self.shows_selection:
            return self.selection[-1].row
        if camera.shows_whole:
            return NONE
        return scene_queries.outline_at(camera.scene, *camera.viewport[:2])


def _is_detailed(camera: Camera) -> bool:
    scale = camera.viewport.scale
    if not _DETAILED_SCALE <= scale < MIN_READABLE_SCALE:
        return scale >= MIN_READABLE_SCALE
    visible = VisibleRows.of(camera.scene, camera.area)
    return len(visible.boxes) + len(visible.edges) <= _MAX_DETAILED
