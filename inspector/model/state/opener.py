"""Reads each document in a worker of its own, and notices when its file changes.

The old worker serves the window until the new one is ready, so a file that cannot be read, or a
cancelled load, costs the user nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from inspector.files.saving import refuse_to_overwrite
from inspector.limits import Limits
from inspector.model.events import Observable
from inspector.model.queries.opening import DocumentSource, FileSummary, read
from inspector.model.worker.client import PendingRequest, WorkerClient
from inspector.model.worker.process import Worker

FileStamp = tuple[int, int, int] | None


class Opened(NamedTuple):
    """A document that has been read."""

    source: DocumentSource
    contents: FileSummary


class OpenedDocument(Observable[Opened | None]):
    """The document that the window shows, if any."""

    @property
    def source(self) -> DocumentSource | None:
        return self.value.source if self.value else None

    @property
    def path(self) -> Path | None:
        return self.value.source.path if self.value else None

    def refuse_to_overwrite(self, path: Path) -> None:
        refuse_to_overwrite(path, filter(None, [self.path]))


class Opener:
    """Runs at most one load at a time."""

    def __init__(
        self, client: WorkerClient, limits: Limits, on_abandon: Callable[[], object]
    ) -> None:
        self.loading: Observable[DocumentSource | None] = Observable(None)
        self.is_missing = Observable(False)
        """Whether the open document's file has been deleted or moved."""
        self._client = client
        self._limits = limits
        self._on_abandon = on_abandon
        self._reader: Worker | None = None
        self._stamp_when_read: FileStamp = None
        self._stamp_last_seen: FileStamp = None

    def open(self, source: DocumentSource, then: Callable[[Opened], object]) -> None:
        stamp = _stamp(source) if source.edit is None else self._stamp_when_read

        def succeed(contents: FileSummary) -> None:
            self._client.set_worker(self._reader)
            self._reader, self._stamp_when_read = None, stamp
            self.loading.set(None)
            then(Opened(source, contents))

        def fail() -> None:
            self.abandon()
            error = self._client.error
            if error.value and self._client.worker:
                error.set(f"{error.value} The window still shows the previous graph.")

        self.abandon()
        self._reader = self._client.spawn()
        self._client.error.set(None)
        self.loading.set(source)
        request = PendingRequest(self._reader, succeed, fail, f"Reading {source.title}")
        self._client.submit(request, read, source, self._limits)

    def abandon(self) -> None:
        reader, self._reader = self._reader, None
        if reader:
            self._client.stop_worker(reader)
            self.loading.set(None)
            self._on_abandon()

    def has_changed(self, source: DocumentSource) -> bool:
        """True once for each change, when two calls in a row see the same file: not mid-write."""
        stamp, before = _stamp(source), self._stamp_last_seen
        self._stamp_last_seen = stamp
        is_missing = self._stamp_when_read is not None and stamp is None and before is None
        if is_missing != self.is_missing.value:
            self.is_missing.set(is_missing)
        if source.edit is not None:
            return False
        if stamp is None or stamp != before or stamp == self._stamp_when_read:
            return False
        self._stamp_when_read = stamp
        return True


def _stamp(source: DocumentSource) -> FileStamp:
    try:
        status = source.path.stat() if source.path and source.path.is_file() else None
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_size, status.st_ino) if status else None
