"""The worker's side: answers requests about the one document that it holds."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from importlib import import_module
from queue import Empty, SimpleQueue
from typing import IO

from inspector.errors import explain
from inspector.model.document import tune_garbage_collector
from inspector.model.worker.context import WorkerContext
from inspector.model.worker.protocol import (
    Cancel,
    Cancelled,
    Failure,
    ProgressReport,
    QueryRequest,
    Success,
    receive,
    send,
)
from inspector.passes.registry import passes
from inspector.progress import CancelledError, Progress, silent

SECONDS_BETWEEN_REPORTS = 0.05
_IDLE_SECONDS = 0.2


class Server:
    """The worker's main loop."""

    def __init__(self, replies: IO[bytes]) -> None:
        self._inbox: SimpleQueue[QueryRequest] = SimpleQueue()
        self._replies = replies
        self._context = WorkerContext()
        self._jobs: deque[QueryRequest] = deque()
        self._cancelled: set[int] = set()
        self._active: list[int] = []
        """The ids of the running job, and of a small request that is being answered during it."""
        self._last_report = 0.0
        self._unimported = list(passes().values())

    def serve(self) -> None:
        self._context.interrupter.install(lambda: self._active[-1] in self._cancelled)
        while True:
            if not self._jobs:
                self._accept(self._wait_for_request())
            self._accept_waiting()
            if self._jobs:
                self._run(self._jobs.popleft())

    def listen(self) -> None:
        """Receive messages. When the window closes the pipe or dies, the worker exits at once."""
        try:
            for message in receive(sys.stdin.buffer):
                if isinstance(message, Cancel):
                    self._cancel(message.request_id)
                else:
                    self._inbox.put(message)
        finally:
            _end_children()
            os._exit(0)

    def _wait_for_request(self) -> QueryRequest:
        """Import the passes while the user is idle, since an import cannot be cancelled."""
        while self._unimported:
            with suppress(Empty):
                return self._inbox.get(timeout=_IDLE_SECONDS)
            self._unimported.pop().load()
        return self._inbox.get()

    def _cancel(self, request_id: int) -> None:
        self._cancelled.add(request_id)
        self._context.interrupter.interrupt_while(lambda: request_id in self._active)

    def _accept_waiting(self) -> None:
        while not self._inbox.empty():
            self._accept(self._inbox.get())

    def _accept(self, request: QueryRequest) -> None:
        if request.is_long:
            self._jobs.append(request)
        else:
            self._answer(request, silent)

    def _run(self, job: QueryRequest) -> None:
        def progress(stage: str, share: float) -> None:
            with self._context.interrupter.allowed(False):
                self._accept_waiting()
                if job.request_id in self._cancelled:
                    raise CancelledError
                if time.monotonic() - self._last_report > SECONDS_BETWEEN_REPORTS:
                    self._last_report = time.monotonic()
                    send(self._replies, ProgressReport(job.request_id, stage, share))

        self._last_report = 0.0
        self._answer(job, progress)

    def _answer(self, request: QueryRequest, progress: Progress) -> None:
        outer_progress, self._context.progress = self._context.progress, progress
        self._active.append(request.request_id)
        try:
            if request.request_id in self._cancelled:
                raise CancelledError
            value = request.query(self._context, *request.arguments)
            send(self._replies, Success(request.request_id, value))
        except CancelledError:
            send(self._replies, Cancelled(request.request_id))
        except Exception as error:
            send(self._replies, Failure(request.request_id, explain(error)))
        finally:
            self._active.pop()
            self._context.progress = outer_progress


def _end_children() -> None:
    """The worker leads a process group, in which it alone survives this signal."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGUSR1)
        with suppress(ChildProcessError):
            while True:
                os.wait()


def main() -> None:
    # A stray `print`, ours or a library's, must not land among the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if sys.platform != "win32":
        signal.signal(signal.SIGUSR1, lambda *_: None)
    tune_garbage_collector()
    # Every document needs it, and the window is not yet ready to ask for one.
    import_module("inspector.layout.view")
    server = Server(replies)
    listener = threading.Thread(target=server.listen, daemon=True)
    listener.start()
    with suppress(BrokenPipeError):
        server.serve()
    listener.join()
