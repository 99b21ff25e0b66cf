"""What the last change of options did, or how the graph differs from another version of it."""

from __future__ import annotations

from inspector.model.events import EventEmitter, Observable
from inspector.model.queries.changes import Changes, between_runs, forget_version, since_version
from inspector.model.queries.opening import DocumentSource
from inspector.model.state.analysis import AnalysisState
from inspector.model.worker.client import RequestSlot, WorkerClient


class Comparison:
    """Keeps the list of changes up to date with the shown result."""

    def __init__(self, client: WorkerClient, analysis: AnalysisState) -> None:
        self.changes: Observable[Changes | None] = Observable(None)
        self.other: DocumentSource | None = None
        """The version that is compared with. Without one, it is the run before."""
        self.list_requested: EventEmitter[None] = EventEmitter()
        self.earlier_requested: EventEmitter[int] = EventEmitter()
        """A node of the other version is to be selected."""
        self._client = client
        self._analysis = analysis
        self._request = RequestSlot(client, "Comparing", on_abort=self.stop)
        self._forget_request = RequestSlot(client)

    def compare_with(self, other: DocumentSource) -> None:
        self.stop()
        self._client.error.set(None)
        self.other = other
        self.clear()
        self.refresh()

    def stop(self) -> None:
        if self.other and self._client.worker:
            self._forget_request.send(lambda _: None, forget_version)
        self.other = None
        self.clear()

    def clear(self) -> None:
        self._request.cancel()
        self.changes.set(None)

    def refresh(self) -> None:
        """Compare again. The old changes stay until the new ones come, so that nothing jumps."""
        run, before = self._analysis.shown, self._analysis.before
        if self.other:
            self._request.send(
                self._show_version, since_version, self.other, run, self._analysis.pinned
            )
        elif run and before:
            self._request.send(self.changes.set, between_runs, before, run)
        else:
            self.clear()

    def _show_version(self, changes: Changes) -> None:
        is_first = self.changes.value is None
        self.changes.set(changes)
        if is_first and changes.total:
            self.list_requested.emit(None)
