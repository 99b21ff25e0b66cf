"""The window's side of the worker protocol: sends queries without waiting for their results."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from queue import SimpleQueue
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from inspector.errors import InspectorError
from inspector.model.events import Observable
from inspector.model.worker.context import WorkerContext
from inspector.model.worker.process import Worker
from inspector.model.worker.protocol import (
    Cancel,
    Failure,
    ProgressReport,
    QueryRequest,
    Reply,
    Success,
)

P = ParamSpec("P")
T = TypeVar("T")

CANCEL_TIMEOUT = 1.0
"""Seconds for which a cancelled job may go on before its worker is replaced."""
TIME_SLICE = 0.008
"""Seconds of callbacks at a time. One reply leads to the next, and input must come between them."""


class Activity(NamedTuple):
    """What a long job is doing, and the share of it that is finished."""

    stage: str
    share: float | None = None


@dataclass(frozen=True, slots=True)
class PendingRequest:
    """A request that has been sent, with its callbacks."""

    worker: Worker
    then: Callable[[Any], object]
    on_abort: Callable[[], object]
    """Called if it fails or the user cancels it."""
    stage: str
    """What a long job is called. Empty for a small request."""


class WorkerClient:
    """Starts workers, sends them queries and dispatches their replies.

    Replies arrive on other threads and wait in a queue, so callbacks run only in `process_replies`.
    """

    def __init__(self, spare: Worker | None = None) -> None:
        self.activity: Observable[Activity | None] = Observable(None)
        self.error: Observable[str | None] = Observable(None)
        """What last went wrong, as a message for the user."""
        self.wake: Callable[[], object] = lambda: None
        """Called from any thread when `process_replies` has something to do."""
        self.worker: Worker | None = None
        """The one that holds the open document."""
        self._exit_message: str | None = None
        self._spare = spare
        self._workers: set[Worker] = set()
        self._pending: dict[int, PendingRequest] = {}
        self._deadlines: dict[int, float] = {}
        self._ids = count()
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()

    # Workers.

    def spawn(self) -> Worker:
        worker, self._spare = self._spare or Worker(), None
        self._workers.add(worker)
        worker.listen(
            lambda reply: self._post(partial(self._receive, reply)),
            lambda: self._post(partial(self._on_exit, worker)),
        )
        return worker

    def set_worker(self, worker: Worker | None) -> None:
        """Replace the document's worker. No reply about the old document arrives later."""
        if self.worker:
            self.stop_worker(self.worker)
        self.worker, self._exit_message = worker, None

    def stop_worker(self, worker: Worker) -> int:
        self._workers.discard(worker)
        self._pending = {
            i: request for i, request in self._pending.items() if request.worker is not worker
        }
        if worker is self.worker:
            self.worker = None
            self._deadlines.clear()
        self._update_activity()
        return worker.stop()

    def close(self) -> None:
        self.wake = lambda: None
        for worker in [*self._workers, *filter(None, [self._spare])]:
            self.stop_worker(worker)
        self._spare = None

    # Requests.

    def submit(self, request: PendingRequest, query: Callable[..., Any], *arguments: Any) -> int:
        request_id = next(self._ids)
        self._pending[request_id] = request
        request.worker.send(QueryRequest(request_id, query, arguments, bool(request.stage)))
        if request.stage:
            self._update_activity()
        return request_id

    def cancel(self, request_id: int) -> None:
        if (request := self._pending.pop(request_id, None)) and request.stage:
            request.worker.send(Cancel(request_id))
            self._update_activity()

    def cancel_all(self) -> None:
        """Cancel every request about the document, which is about to be replaced."""
        for request_id in [
            i for i, request in self._pending.items() if request.worker is self.worker
        ]:
            self.cancel(request_id)

    def cancel_jobs(self) -> None:
        """Abort every long job at once, without waiting for the worker to stop."""
        jobs = {
            request_id: request for request_id, request in self._pending.items() if request.stage
        }
        for request_id, request in jobs.items():
            self.cancel(request_id)
            if request.worker is self.worker:
                self._deadlines[request_id] = time.monotonic() + CANCEL_TIMEOUT
        for request in jobs.values():
            request.on_abort()

    def repeat_exit_message(self) -> None:
        """Report again that the worker has died, in case the user has dismissed the message."""
        if self._exit_message and not self.error.value:
            self.error.set(self._exit_message)

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """Put an `InspectorError` from the window's own process in `error`, as a worker's is."""
        try:
            yield
        except InspectorError as error:
            self.error.set(str(error))

    @property
    def is_idle(self) -> bool:
        return not self._pending

    @property
    def is_stuck(self) -> bool:
        return any(time.monotonic() > deadline for deadline in self._deadlines.values())

    # Replies.

    def process_replies(self) -> None:
        """Run callbacks for one time slice. If some are left, `wake` is called again."""
        end = time.monotonic() + TIME_SLICE
        while not self._inbox.empty():
            self._inbox.get()()
            if time.monotonic() >= end and not self._inbox.empty():
                self.wake()
                return

    def wait(self, timeout: float = 60) -> None:
        """Process replies until no request is pending. For callers that have no event loop."""
        while not self.is_idle:
            self._inbox.get(timeout=timeout)()

    def _post(self, callback: Callable[[], None]) -> None:
        self._inbox.put(callback)
        self.wake()

    def _receive(self, reply: Reply) -> None:
        if isinstance(reply, ProgressReport):
            if reply.request_id in self._pending:
                self.activity.set(Activity(reply.stage, reply.share))
            return
        self._deadlines.pop(reply.request_id, None)
        if not (request := self._pending.pop(reply.request_id, None)):
            return
        if isinstance(reply, Success):
            request.then(reply.value)
        elif isinstance(reply, Failure):
            self.error.set(reply.message)
            request.on_abort()
        if request.stage:
            self._update_activity()

    def _on_exit(self, worker: Worker) -> None:
        if worker not in self._workers:
            return
        unanswered = [request for request in self._pending.values() if request.worker is worker]
        held_document = worker is self.worker
        message = _format_exit(self.stop_worker(worker))
        if held_document:
            self._exit_message = message
        self.error.set(message)
        for request in unanswered:
            request.on_abort()

    def _update_activity(self) -> None:
        stage = next((request.stage for request in self._pending.values() if request.stage), "")
        self.activity.set(Activity(stage) if stage else None)


def _format_exit(status: int) -> str:
    how = f"was ended by signal {-status}" if status < 0 else f"stopped with status {status}"
    return (
        f"the background process that analyses the graph {how}. The machine may have run out of "
        "memory."
    )


class RequestSlot:
    """Holds at most one pending request: sending another cancels the one before."""

    def __init__(
        self, client: WorkerClient, stage: str = "", on_abort: Callable[[], object] = lambda: None
    ) -> None:
        self._client = client
        self._stage = stage
        self._on_abort = on_abort
        self._request_id = -1

    def send(
        self,
        then: Callable[[T], object],
        query: Callable[Concatenate[WorkerContext, P], T],
        *arguments: P.args,
        **keywords: P.kwargs,
    ) -> None:
        earlier = self._request_id
        if worker := self._client.worker:
            request = PendingRequest(worker, then, self._on_abort, self._stage)
            self._request_id = self._client.submit(request, partial(query, **keywords), *arguments)
        else:
            self._client.repeat_exit_message()
            self._on_abort()
        self._client.cancel(earlier)

    def cancel(self) -> None:
        self._client.cancel(self._request_id)
