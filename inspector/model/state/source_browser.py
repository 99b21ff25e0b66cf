"""The user's Python source for the selection."""

from __future__ import annotations

from pathlib import Path

from inspector.graph.ir import StackFrame
from inspector.model.events import Observable
from inspector.model.queries.call_stacks import CallStack, call_stack
from inspector.model.queries.place import GraphPlace
from inspector.model.queries.source import SourceListing, place_of_line, source_listing
from inspector.model.state.opener import OpenedDocument
from inspector.model.state.selection import Selection
from inspector.model.worker.client import RequestSlot, WorkerClient


class SourceBrowser:
    """While it is open, follows the selection with its call stack and the file of one frame."""

    def __init__(self, client: WorkerClient, opened: OpenedDocument, selection: Selection) -> None:
        self.is_open = Observable(False)
        self.stack: Observable[CallStack | None] = Observable(None)
        """None while no op is selected."""
        self.frame: Observable[StackFrame | None] = Observable(None)
        self.listing: Observable[SourceListing | None] = Observable(None)
        """Of the last frame that was shown. It stays when the selection has none."""
        self.folder: Observable[Path | None] = Observable(None)
        """Where the user has said that the source is."""
        self._opened = opened
        self._selection = selection
        self._requested_file: str | None = None
        self._stack_request = RequestSlot(client)
        self._line_request = RequestSlot(client)
        self._listing_request = RequestSlot(client, "Reading the source", on_abort=self._forget)
        selection.place.connect(self._follow)
        opened.connect(self._forget)

    def open(self) -> None:
        self._requested_file = None  # The file may have changed since it was last shown.
        self.is_open.set(True)
        self._follow(self._selection.place.value)

    def close(self) -> None:
        if self.is_open.value:
            self.is_open.set(False)

    def look_in(self, folder: Path) -> None:
        self.folder.set(folder)
        self._requested_file = None
        self.show_frame(self.frame.value)

    def show_frame(self, frame: StackFrame | None) -> None:
        self.frame.set(frame)
        if frame and frame.file != self._requested_file:
            self._requested_file, graph = frame.file, self._opened.path
            folders = graph.parent if graph else None, self.folder.value
            self._listing_request.send(self.listing.set, source_listing, frame, *folders)

    def go_to_line(self, line: int) -> None:
        """Select the ops that a line of the shown file made, if it made any."""
        if listing := self.listing.value:
            go, near = self._selection.go, self._selection.node
            self._line_request.send(go, place_of_line, listing.recorded, line, near)

    def _follow(self, place: GraphPlace | None) -> None:
        self._stack_request.cancel()
        if self.is_open.value and place and place.node is not None:
            self._stack_request.send(self._show_stack, call_stack, place.node)
        else:
            self.stack.set(None)
            self.frame.set(None)

    def _show_stack(self, stack: CallStack) -> None:
        """Show the line that was clicked, or else the one that findings quote."""
        place = self._selection.place.value
        clicked = place.source_line if place else None
        frames = [frame for frame in stack.frames if clicked and frame[:2] == clicked[:2]]
        self.stack.set(stack)
        self.show_frame(next(iter([*frames, *stack.frames[stack.reported :]]), None))

    def _forget(self, _: object = None) -> None:
        self._requested_file = None
        self.listing.set(None)
