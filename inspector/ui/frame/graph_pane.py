"""Joins the canvas, which knows only a scene, to the session."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPoint, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from inspector.drawing.compaction import compacted
from inspector.drawing.emphasis import ItemKind, SceneItem
from inspector.drawing.picture import Picture
from inspector.drawing.theme import Theme
from inspector.layout.scene import Colouring, Highlight, Scene
from inspector.model.events import EventEmitter, Observable
from inspector.model.queries.place import GraphPlace
from inspector.model.queries.replay import ReplayFrame
from inspector.model.state import picking
from inspector.model.state.session import Session
from inspector.model.state.viewer import FramedDrawing, Framing
from inspector.passes.exhibits import chart_in
from inspector.passes.findings import Severity
from inspector.ui.canvas.view import Canvas
from inspector.ui.kit.widgets import column
from inspector.ui.teaching.presentation_camera import PresentationCamera


class GraphPane(QWidget):
    """Shows the session's drawing, selection and replay on a canvas, and passes clicks back."""

    menu_requested = Signal(object, QPoint)
    """With the scope that is under the pointer, if it is one that opens or closes."""

    def __init__(
        self, session: Session, theme: Observable[Theme], device: EventEmitter[int | None]
    ) -> None:
        super().__init__()
        self._session = session
        self._theme = theme
        self._scene: Scene | None = None
        self._framed: FramedDrawing | None = None
        self._is_picking = False
        self.canvas = canvas = Canvas(theme.value)
        self.presentation_camera = PresentationCamera(canvas)
        column(self, canvas)
        self.setFocusProxy(canvas)
        canvas.selected.connect(self._pick)
        canvas.toggled.connect(session.viewer.toggle)
        canvas.menu_requested.connect(self._offer_menu)
        theme.connect(canvas.set_theme)
        device.connect(canvas.highlight_device)
        session.opened.watch(lambda o: canvas.set_root_name(o.contents.entry if o else ""))
        session.viewer.current.watch(self._receive)
        session.replay.frame.connect(self._show_frame)
        session.viewer.scroll_requested.connect(self._scroll_to)
        session.lesson.overview_requested.connect(self._show_overview)
        session.selection.place.connect(self._mark)
        session.selection.highlights.connect(lambda _: self._highlight())
        session.client.activity.connect(lambda _: self._show_placeholder())

    def picture(self) -> Picture | None:
        """What is in view, for export."""
        source, scene = self._session.source, self.canvas.scene
        if not (scene and source):
            return None
        outcome, frame = self._session.analysis.outcome.value, self._frame
        subtitle = f"step {frame.position:,} of {frame.length:,}" if frame else ""
        subtitle = subtitle or (outcome.headline if outcome else "")
        title = ": ".join(filter(None, [source.title, subtitle]))
        path = picking.joined(self._highlights)
        chart = chart_in(outcome.overview) if outcome else None
        colouring, theme = self.canvas.colouring, self._theme.value
        return Picture(scene, colouring, theme, path, title, self._is_fault, chart)

    def present(self, is_on: bool) -> None:
        self.presentation_camera.is_enlarged = is_on
        self.canvas.may_keep_whole = not is_on
        if self._framed:
            changed = self.canvas.emphasis.changed
            self.canvas.set_scene(*self._scene_to_show(self._framed), keep_view=True)
            self.canvas.mark_changed(changed)
            self._mark(self._session.selection.place.value)
            self._highlight()
        self.presentation_camera.reset()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.presentation_camera.follow_resize(is_replaying=self._frame is not None)

    @property
    def _frame(self) -> ReplayFrame | None:
        """The replay's frame, if it is for the drawing that is shown."""
        frame = self._session.replay.frame.value
        return (
            frame
            if frame and self._framed and frame.drawing == self._framed.drawing.number
            else None
        )

    @property
    def _highlights(self) -> list[Highlight]:
        if self._session.replay.is_on:
            return self._frame.highlights if self._frame else []
        return self._session.selection.highlights.value

    @property
    def _is_fault(self) -> bool:
        about = self._frame or self._session.selection.details.value
        return about is not None and about.severity is Severity.ERROR

    def _receive(self, framed: FramedDrawing | None) -> None:
        # In a replay a new picture waits for its frame, or the final colours would flash by.
        if framed is None or not self._session.replay.is_on:
            self._show(framed)

    def _show_frame(self, frame: ReplayFrame | None) -> None:
        framed = self._session.viewer.current.value
        if framed is not self._framed:
            self._show(framed)
        elif framed and (before := self.canvas.scene):
            scene, colouring = self._scene_to_show(framed)
            if _shows_the_same(scene, before):
                self.canvas.set_colouring(colouring)
            else:
                self.canvas.set_scene(scene, colouring, keep_view=True)
            self._mark(self._session.selection.place.value)
        self._highlight()
        if frame and self._scene:
            for item in picking.items_of(self._scene, frame.place):
                self.presentation_camera.follow(item)
            if frame.position == 0:
                self._show_overview()

    def _show_overview(self, _: object = None) -> None:
        if self.presentation_camera.is_enlarged:
            self.presentation_camera.show_overview()

    def _scene_to_show(self, framed: FramedDrawing) -> tuple[Scene, Colouring | None]:
        scene, frame = framed.drawing.scene, self._frame
        if self.presentation_camera.is_enlarged:
            scene = compacted(scene)
        return (
            (frame.visible_scene(scene), frame.colouring)
            if frame
            else (scene, framed.drawing.colouring)
        )

    def _show(self, framed: FramedDrawing | None) -> None:
        before, self._scene, self._framed = (
            self._scene,
            framed.drawing.scene if framed else None,
            framed,
        )
        if framed is None:
            self._show_placeholder()
            return
        scene, colouring = self._scene_to_show(framed)
        is_held = before is not None and framed.framing not in (Framing.OPEN, Framing.CENTRE)
        anchor = self._anchor(before, framed) if before else None
        is_toggle = framed.framing is Framing.HOLD_SCOPE
        seen = self.canvas.selection if is_toggle and self.canvas.shows_selection else ()
        with self.canvas.changing():
            self.canvas.set_scene(scene, colouring, anchor=anchor, keep_view=is_held)
            if framed.subject is not None and (not is_held or framed.framing is Framing.KEEP):
                self._scroll_to(framed.subject, framed.framing)
            self._mark(self._session.selection.place.value)
            if before and anchor and seen:
                self._recover_selection(before, seen[-1], *anchor)
        if self.presentation_camera.is_enlarged and not is_held:
            self.presentation_camera.refit()

    def _recover_selection(
        self, before: Scene, seen: SceneItem, old: SceneItem, new: SceneItem
    ) -> None:
        """Opening or closing a box from `old` to `new` may have pushed what was `seen` out of view.

        What was in the box is brought back. Anything else gives way to the box itself.
        """
        selection = self._session.selection
        if new in self.canvas.selection or self.canvas.shows_selection:
            return
        if self.canvas.selection and seen == old:
            self.canvas.ensure_visible(self.canvas.selection[-1])
        elif old.kind is ItemKind.BOX:
            selection.pick(picking.place_of(before, [old]))
        elif self._scene:
            selection.pick(picking.place_of(self._scene, [new]))

    def _anchor(self, before: Scene, framed: FramedDrawing) -> tuple[SceneItem, SceneItem] | None:
        finders = {Framing.HOLD: self._item_of_node, Framing.HOLD_SCOPE: self._item_of_scope}
        if framed.framing not in finders or framed.subject is None:
            return None
        find = finders[framed.framing]
        old, new = find(before, framed.subject), find(framed.drawing.scene, framed.subject)
        return (old, new) if old and new else None

    def _item_of_node(self, scene: Scene, node: int) -> SceneItem | None:
        """The node of a selected box stands for the box."""
        place = self._session.selection.place.value
        box = picking.item_of_box(scene, place) if place and place.node == node else None
        return box or picking.item_of_node(scene, node)

    def _item_of_scope(self, scene: Scene, scope: int) -> SceneItem | None:
        """Of a stack that is drawn as several boxes, the selected one."""
        place = self._session.selection.place.value
        box = picking.item_of_box(scene, place) if place and place.scope == scope else None
        return box or picking.item_of_scope(scene, scope)

    def _show_placeholder(self) -> None:
        if self._scene is None:
            activity = self._session.client.activity.value
            absent = "The graph was not laid out. Choose File › Reload to try again."
            self.canvas.show_message(f"{activity.stage}…" if activity else absent)

    def _scroll_to(self, node: int, framing: Framing = Framing.CENTRE) -> None:
        if self._scene and (item := self._item_of_node(self._scene, node)):
            move: Callable[[SceneItem], None] = (
                self.canvas.centre_on if framing is Framing.CENTRE else self.canvas.ensure_visible
            )
            if self.presentation_camera.is_enlarged:
                move = self.presentation_camera.show
            move(item)

    def _mark(self, place: GraphPlace | None) -> None:
        # A click's own item stays marked: an output's box and its producer's stand for one node.
        if self._scene and not self._is_picking:
            # A step highlights one edge, which marks on its node's other edges would obscure.
            items, is_step = picking.items_of(self._scene, place), self._session.replay.is_on
            self.canvas.set_selection(items, with_neighbours=not is_step)

    def _highlight(self) -> None:
        if self._scene:
            self.canvas.highlight_path(*self._highlights, fault=self._is_fault)

    def _pick(self, items: tuple[SceneItem, ...]) -> None:
        if self._scene is None:
            return
        place = picking.place_of(self._scene, items)
        if len(items) == 1 and picking.is_stub(self._scene, items[0]):
            self._session.selection.go(place)
            return
        self._is_picking = True
        self._session.selection.pick(place)
        self._is_picking = False

    def _offer_menu(self, item: SceneItem | None, position: QPoint) -> None:
        scope = None
        if self._scene and item:
            scope = picking.scope_of(self._scene, item)
            if item not in self.canvas.selection:
                self._session.selection.pick(picking.place_of(self._scene, [item]))
        self.menu_requested.emit(scope, position)


def _shows_the_same(scene: Scene, other: Scene) -> bool:
    """Whether two steps of a replay show the same labels and outlines."""
    has_same_labels = np.array_equal(scene.labels.edges, other.labels.edges)
    return has_same_labels and np.array_equal(scene.outlines.rects, other.outlines.rects)
