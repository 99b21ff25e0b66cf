"""The selection."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto

from inspector.layout.scene import Highlight
from inspector.model.events import Observable
from inspector.model.queries.details import Details, as_text, describe, describe_so_far
from inspector.model.queries.drawing import highlights
from inspector.model.queries.outcome import Outcome
from inspector.model.queries.place import GraphPlace
from inspector.model.queries.text import place_at
from inspector.model.state.history import History
from inspector.model.state.picking import item_of_box, place_around, with_result
from inspector.model.state.viewer import Framing, Viewer
from inspector.model.worker.client import RequestSlot, WorkerClient
from inspector.model.worker.context import Run
from inspector.passes.job import PIN


class OnResult(Enum):
    """What the next result does to the selection, unless there is a place for it to restore."""

    SELECT_FINDING = auto()
    KEEP_SELECTION = auto()


class Selection:
    """The selected place, its details and highlighted paths, and the back and forward history."""

    def __init__(self, client: WorkerClient, viewer: Viewer) -> None:
        self.place: Observable[GraphPlace | None] = Observable(None)
        self.details: Observable[Details | None] = Observable(None)
        self.highlights: Observable[list[Highlight]] = Observable([])
        """The paths to the selected finding, in the present drawing."""
        self.history: History[GraphPlace] = History()
        self._viewer = viewer
        self._run: Run | None = None
        self._on_result: OnResult | GraphPlace = OnResult.SELECT_FINDING
        self._position: int | None = None
        """The position of the replay, until it reaches the end."""
        self._details_request = RequestSlot(client)
        self._line_request = RequestSlot(client)
        self._text_request = RequestSlot(client)
        self._highlight_request = RequestSlot(client)
        self.details.connect(self._update_highlights)
        viewer.current.connect(self._update_highlights)
        viewer.current.connect(self._follow_box)

    @property
    def run(self) -> Run | None:
        """The run whose result the details describe."""
        return self._run

    @property
    def node(self) -> int | None:
        return self.place.value.node if self.place.value else None

    @property
    def path(self) -> list[int]:
        """The nodes that lead to the selection's fact or finding."""
        chains = self.details.value.chains if self.details.value else ()
        return [node for chain in chains for node in (*chain.resultless_nodes, *chain.nodes)]

    @property
    def has_finding(self) -> bool:
        return self.details.value is not None and self.details.value.finding is not None

    def forget(self) -> None:
        """Clear the selection and its history, which mean nothing in another graph."""
        self.history, self._position = History(), None
        self._on_result = OnResult.SELECT_FINDING
        self._set(None)

    def stay_at(self, place: GraphPlace | None) -> None:
        """Have the next result select `place`, or keep the selection, and not go to a finding."""
        self._on_result = place or OnResult.KEEP_SELECTION

    def show_outcome(self, outcome: Outcome | None) -> tuple[Framing, int | None]:
        """Select for a new result. Return how to frame its drawing, and on which node."""
        run, finding = (outcome.run, outcome.first) if outcome else (None, None)
        plan, self._on_result = self._on_result, OnResult.SELECT_FINDING
        if plan is OnResult.KEEP_SELECTION or self._is_adjustment(run):
            finding = None
        place, centre = finding, finding.node if finding else None
        if isinstance(plan, GraphPlace):
            place, centre = finding if finding and finding.node == plan.node else plan, None
        elif self.place.value and self.node is not None:
            place = finding or self.place.value.without_finding
        is_default = place is None and plan is OnResult.SELECT_FINDING
        self._run, self._position = run, None
        self.history.rewrite(lambda place: place.without_finding)
        self._set(outcome.focus_node if outcome and is_default else place)
        if centre is not None:
            return Framing.CENTRE, centre
        return Framing.KEEP if is_default else Framing.HOLD, self.node

    def _is_adjustment(self, run: Run | None) -> bool:
        """Whether the user changed a pin or the batch size while looking at a node."""
        last = self._run
        if not (run and last and run.pass_name == last.pass_name) or self.node is None:
            return False
        is_pinning = run.options.get(PIN.name) != last.options.get(PIN.name)
        return is_pinning or run.batch_size != last.batch_size

    def follow_replay(self, position: int | None, place: GraphPlace | None) -> None:
        """Select, and from now on describe only what the replay has shown by `position`."""
        self._position = position
        self.pick(place)

    def leave_replay(self) -> None:
        if self._position is not None:
            self.follow_replay(None, self.place.value)

    def pick(self, place: GraphPlace | None) -> None:
        """Select without moving the view."""
        if not self._viewer.is_stale:
            self._set(place)

    def go(self, place: GraphPlace | None) -> None:
        """Select, and bring into view."""
        if place and not self._viewer.is_stale:
            self._set(with_result(scene, place) if (scene := self._viewer.scene) else place)
            if place.scope is not None:
                self._viewer.reveal_box(place)
            elif place.node is not None:
                self._viewer.reveal(place.node)

    def go_to_line(self, line: int) -> None:
        self._line_request.send(self.go, place_at, line, self.node)

    def step(self, step: int) -> None:
        """Go back (-1) or forward (1)."""
        self.go(self.history.move(step))

    def show_only_path(self) -> None:
        if self.path:
            self._viewer.only(frozenset(self.path), self.node)

    def show_whole_graph(self) -> None:
        self._viewer.only(None, self.node)

    def show_only_neighbours(self) -> None:
        if (place := self.place.value) and place.node is not None:
            self._viewer.only_neighbours(place.node, place.scope)

    def request_text(self, then: Callable[[str], object], as_markdown: bool = False) -> None:
        """Give `then` the selection as plain text, or if asked its finding as Markdown."""
        if place := self.place.value:
            self._text_request.send(then, as_text, self._run, place, as_markdown, self._drawing)

    @property
    def _drawing(self) -> int:
        framed = self._viewer.current.value
        return framed.drawing.number if framed and not self._viewer.is_stale else -1

    def _follow_box(self, _: object) -> None:
        """In a new drawing, a selected box may hold other layers, or be inside a closed one."""
        place, scene = self.place.value, self._viewer.scene
        if scene and place and place.scope is not None and place.node is not None:
            if not item_of_box(scene, place):
                self._set(place_around(scene, place.node))
            elif place.value is None and (whole := with_result(scene, place)) != place:
                self.history.rewrite(lambda entry: whole if entry == place else entry)
                self._set(whole)
            else:
                self._request_details(place)

    def _update_highlights(self, _: object) -> None:
        details, framed = self.details.value, self._viewer.current.value
        paths = details.highlighted_paths if details else []
        if paths and framed and not self._viewer.is_stale:
            self._highlight_request.send(
                self.highlights.set, highlights, framed.drawing.number, paths
            )
        else:
            self._highlight_request.cancel()
            self.highlights.set([])

    def _set(self, place: GraphPlace | None) -> None:
        if place:
            self.history.record(place)
            self._request_details(place)
        else:
            self._details_request.cancel()
            self.details.set(None)
        self.place.set(place)

    def _request_details(self, place: GraphPlace) -> None:
        send, show = self._details_request.send, self.details.set
        if self._run and self._position is not None:
            send(show, describe_so_far, self._run, place, self._position, self._drawing)
        else:
            send(show, describe, self._run, place, self._drawing)
