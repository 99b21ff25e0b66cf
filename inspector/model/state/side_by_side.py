"""Keeps an earlier version of a graph in step with the one that it is compared with."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

import numpy as np

from inspector.drawing.emphasis import Change
from inspector.layout.scene import NONE, BoxKind, Ints, Scene
from inspector.model.queries import drawing
from inspector.model.queries.changes import Changes, Pairing
from inspector.model.queries.place import GraphPlace
from inspector.model.state.picking import place_around
from inspector.model.state.session import Session
from inspector.model.state.viewer import FramedDrawing, Framing
from inspector.model.worker.client import RequestSlot

_BY_THE_USER = (Framing.HOLD_SCOPE, Framing.CENTRE)
_NEAR = 60.0
"""In the scene's units, the distance within which boxes count about equally."""


class SideBySide:
    """A second session on the earlier version, with the same pass, open scopes and selection."""

    def __init__(self, later: Session) -> None:
        self.later = later
        self.earlier = earlier = Session(later.limits)
        self.leader = later
        """The one in which the user last selected or opened something."""
        self.pairing: Pairing | None = None
        self._version: object = None
        self._is_following = False
        self._scopes_requests = {one: RequestSlot(one.client) for one in (later, earlier)}
        later.viewer.left_to_right.watch(earlier.viewer.set_left_to_right)
        earlier.client.error.connect(self._pass_on_error)
        earlier.opened.connect(self._on_earlier_opened)
        earlier.analysis.outcome.connect(self._catch_up)
        for session in (later, earlier):
            session.selection.place.connect(partial(self._share_selection, session))
            session.viewer.current.connect(partial(self._on_drawing, session))
        later.comparison.earlier_requested.connect(lambda n: earlier.selection.go(GraphPlace(n)))
        later.comparison.changes.watch(self._pair)

    def other(self, session: Session) -> Session:
        return self.later if session is self.earlier else self.earlier

    def partners(self, session: Session) -> Ints | None:
        """By node of a session, its partner in the other. None unless both show what was paired."""
        pairing, sessions = self.pairing, (self.later, self.earlier)
        if not pairing or self.earlier.loading.value or any(s.viewer.is_stale for s in sessions):
            return None
        return pairing.backwards if session is self.later else pairing.forwards

    def _pair(self, changes: Changes | None) -> None:
        self.pairing = pairing = changes.pairing if changes else None
        if pairing is None:
            if self.later.comparison.other is None and not self.earlier.is_empty:
                self.earlier.close_document()
            return
        version = pairing.source, pairing.source.edit, pairing.modified
        if version != self._version or self.earlier.is_empty:
            self._version = version
            self.earlier.open(pairing.source, pairing.run)
        else:
            self._catch_up()

    def _pass_on_error(self, error: str | None) -> None:
        if error:
            self.later.comparison.stop()
            self.later.client.error.set(f"in the earlier version, {error}")

    def _on_earlier_opened(self, opened: object) -> None:
        if opened:
            self.earlier.selection.stay_at(None)
            self._share_scopes(self.later)

    def _catch_up(self, _: object = None) -> None:
        earlier, pairing = self.earlier, self.pairing
        if not pairing or earlier.loading.value:
            return
        if earlier.analysis.requested.value != (run := pairing.run):
            earlier.selection.stay_at(None)
            earlier.analysis.run(run)

    def _share_selection(self, session: Session, place: GraphPlace | None) -> None:
        partners = self.partners(session)
        if self._is_following or partners is None or (place is None and session is self.earlier):
            return
        node = _partner(session.viewer.scene, place, partners) if place else NONE
        follower, scene = self.other(session).selection, self.other(session).viewer.scene
        partner = None if node == NONE else GraphPlace(node)
        is_box = node != NONE and place is not None and place.scope is not None
        if is_box and scene:
            partner = place_around(scene, node)
        if is_box or follower.node != node:
            self.leader, self._is_following = session, True
            follower.pick(partner)
            self._is_following = False

    def _on_drawing(self, session: Session, framed: FramedDrawing | None) -> None:
        if framed is None or framed.framing is Framing.KEEP:
            return
        if session is self.later or framed.framing in _BY_THE_USER:
            self.leader = session
            self._share_scopes(session)

    def _share_scopes(self, session: Session) -> None:
        if self.earlier.source and (framed := session.viewer.current.value):
            show, state = self.other(session).viewer.show_scopes, framed.drawing.state
            self._scopes_requests[session].send(show, drawing.names_of_open_scopes, state)


def _partner(scene: Scene | None, place: GraphPlace, partners: Ints) -> int:
    """A box's result may be new, so it is paired by the last of its nodes that has a partner."""
    if place.node is None:
        return NONE
    if partners[place.node] != NONE or place.scope is None or scene is None:
        return int(partners[place.node])
    paired = partners[(scene.box_of_node == scene.box_of_node[place.node]) & (partners != NONE)]
    return int(paired[-1]) if len(paired) else NONE


def marks(
    scene: Scene, changed: Iterable[int], lone: Iterable[int], lone_mark: Change
) -> dict[int, Change]:
    """By box, its mark. `lone` nodes are in this version only, and `changed` ones differ."""
    is_lone = np.zeros(len(scene.box_of_node), dtype=bool)
    is_lone[list(lone)] = True
    boxes = scene.box_of_node
    found = dict.fromkeys(
        [*boxes[list(changed)].tolist(), *boxes[is_lone].tolist()], Change.CHANGED
    )
    found.pop(NONE, None)
    mixed = set(boxes[~is_lone].tolist()) if found else set()
    for box in found:
        is_op = scene.boxes.kinds[box] in (BoxKind.OP, BoxKind.INPUT)
        if box not in mixed or (is_op and is_lone[scene.boxes.nodes[box]]):
            found[box] = lone_mark
    return found


def corresponding_point(
    scene: Scene, other: Scene, partners: Ints, x: float, y: float
) -> tuple[float, float]:
    """Where a point of one version's scene is in the other's.

    It is shifted as the boxes near it are, with weights that keep the other view from jumping.
    """
    boxes = scene.boxes
    rows = np.flatnonzero(
        (boxes.nodes != NONE) & ~np.isin(boxes.kinds, (BoxKind.STUB, BoxKind.OUTPUT))
    )
    rows = rows[partners[boxes.nodes[rows]] != NONE]
    other_rows = other.box_of_node[partners[boxes.nodes[rows]]]
    rows, other_rows = rows[other_rows != NONE], other_rows[other_rows != NONE]
    if not len(rows):
        return x * other.width / max(scene.width, 1), y * other.height / max(scene.height, 1)
    here, there = boxes.centres[rows], other.boxes.centres[other_rows]
    weights = (((here - (x, y)) ** 2).sum(axis=1) + _NEAR**2) ** -2.0
    right, down = np.average(there - here, axis=0, weights=weights).tolist()
    return x + right, y + down
