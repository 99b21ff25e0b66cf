"""What is open in the view, and the drawing that results."""

from __future__ import annotations

from collections.abc import Collection
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from inspector.layout.scene import Scene
from inspector.model.events import EventEmitter, Observable
from inspector.model.queries import drawing
from inspector.model.queries.drawing import Drawing, ViewEdit
from inspector.model.queries.place import GraphPlace
from inspector.model.state.picking import item_of_box, shows
from inspector.model.worker.client import RequestSlot, WorkerClient
from inspector.model.worker.context import Run


class Framing(Enum):
    """Where to look when a new drawing arrives."""

    OPEN = auto()
    """As for a new graph, with the node in view if there is one."""
    KEEP = auto()
    """As before, but with the node in view if there is one."""
    HOLD = auto()
    """Keep the node where it is on the screen."""
    HOLD_SCOPE = auto()
    CENTRE = auto()


class FramedDrawing(NamedTuple):
    """A drawing, and where to look when it is shown."""

    drawing: Drawing
    framing: Framing
    subject: int | None = None
    """The node, or the scope, that is framed."""


class Viewer:
    """Requests a new drawing for each change of the view or of the result."""

    def __init__(self, client: WorkerClient) -> None:
        self.current: Observable[FramedDrawing | None] = Observable(None)
        self.scroll_requested: EventEmitter[int] = EventEmitter()
        """A node that is already in the drawing is to be brought into view."""
        self.left_to_right = Observable(False)
        self.is_stale = False
        """The drawing is of a graph that has been read again, so its ids mean nothing."""
        self._request = RequestSlot(client, "Laying out", on_abort=self._abort)
        self._run: Run | None = None
        self._edits: list[ViewEdit] = []
        """Those that the drawing does not show yet."""
        self.is_pending = False
        """Another drawing has been asked for."""

    @property
    def scene(self) -> Scene | None:
        return self.current.value.drawing.scene if self.current.value else None

    @property
    def is_filtered(self) -> bool:
        return self.current.value is not None and self.current.value.drawing.state.only is not None

    def clear(self) -> None:
        self._edits, self.is_stale = [], False
        self.current.set(None)

    def begin_with(self, edit: ViewEdit) -> None:
        """Make an edit part of the first drawing."""
        self._edits.append(edit)

    def mark_stale(self) -> None:
        self._edits, self.is_stale = [], self.current.value is not None

    def recolour(self, run: Run | None, framing: Framing, node: int | None) -> None:
        """Show another result, with a node centred, held still or only kept in view."""
        if run != self._run:
            self._edits.append(drawing.show_groups)
        self._run = run
        if node is not None and framing is Framing.CENTRE:
            self._draw(partial(drawing.reveal, node=node), framing, node)
        elif node is not None and framing is Framing.HOLD and not self.is_stale:
            self._draw(None, framing, node)
        else:
            wanted = node if framing is Framing.KEEP else None
            self._draw(None, Framing.KEEP if self.current.value else Framing.OPEN, wanted)

    def reveal(self, node: int) -> None:
        """Bring a node into view, opening the scopes on the way."""
        if self.scene and not self.is_pending and shows(self.scene, node):
            self.scroll_requested.emit(node)
        else:
            self._arrange(partial(drawing.reveal, node=node), Framing.CENTRE, node)

    def reveal_box(self, place: GraphPlace) -> None:
        """Bring a box into view, opening only the scopes around it."""
        assert place.node is not None and place.scope is not None
        if self.scene and not self.is_pending and item_of_box(self.scene, place):
            self.scroll_requested.emit(place.node)
        else:
            self._draw(partial(drawing.reveal_scope, scope=place.scope), Framing.CENTRE, place.node)

    def toggle(self, scope: int) -> None:
        self._draw(partial(drawing.toggle, scope=scope), Framing.HOLD_SCOPE, scope)

    def show_scopes(self, names: Collection[str]) -> None:
        """Open those scopes and close all others, without moving the view."""
        self._draw(partial(drawing.open_scopes, names=names), Framing.KEEP)

    def set_left_to_right(self, is_wanted: bool, selected: int | None = None) -> None:
        if is_wanted != self.left_to_right.value:
            self.left_to_right.set(is_wanted)
            if (self.current.value and not self.is_stale) or self.is_pending:
                self._draw(None, Framing.OPEN, selected)

    def expand_all(self, selected: int | None = None) -> None:
        self._arrange(drawing.expand_all, Framing.CENTRE, selected)

    def collapse_all(self, selected: int | None = None) -> None:
        self._arrange(drawing.collapse_all, Framing.OPEN, selected)

    def toggle_groups(self, selected: int | None = None) -> None:
        """Collapse all of the result's groups, or open them all if any is collapsed."""
        collapsed = not (self.current.value and self.current.value.drawing.state.collapsed_groups)
        self._arrange(partial(drawing.collapse_groups, collapsed=collapsed), Framing.HOLD, selected)

    def only(self, nodes: Collection[int] | None, selected: int | None = None) -> None:
        """Show only these nodes, or with None show the whole graph again."""
        self._arrange(
            partial(drawing.only, nodes=nodes), Framing.OPEN if nodes else Framing.CENTRE, selected
        )

    def only_neighbours(self, node: int, scope: int | None = None) -> None:
        self._arrange(partial(drawing.only_neighbours, node=node, scope=scope), Framing.OPEN, node)

    def _arrange(self, edit: ViewEdit, framing: Framing, node: int | None) -> None:
        self._draw(edit, Framing.OPEN if node is None else framing, node)

    def _draw(self, edit: ViewEdit | None, framing: Framing, subject: int | None = None) -> None:
        def show(drawn: Drawing) -> None:
            self._edits, self.is_pending, self.is_stale = [], False, False
            self.current.set(FramedDrawing(drawn, framing, subject))

        if edit:
            self._edits.append(edit)
        self.is_pending = True
        state = self.current.value.drawing.state if self.current.value else None
        self._request.send(
            show, drawing.draw, self._run, state, list(self._edits), self.left_to_right.value
        )

    def _abort(self) -> None:
        self._edits, self.is_pending = [], False
        if self.is_stale or self.current.value is None:
            self.clear()
