"""Runs the callbacks of a worker's replies in Qt's event loop."""

from __future__ import annotations

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from inspector.model.worker.client import WorkerClient


class ReplyDelivery(QObject):
    """Delivers one client's replies for as long as its parent lives."""

    _arrived = Signal()

    def __init__(self, client: WorkerClient, parent: QObject) -> None:
        super().__init__(parent)
        self._client = client
        # However many replies have come, a timer fires once in each turn of the event loop.
        timer = QTimer(self, singleShot=True, interval=0)
        timer.timeout.connect(self._deliver)
        self._arrived.connect(timer.start, Qt.ConnectionType.QueuedConnection)
        client.wake = self._arrived.emit
        self._arrived.emit()

    def _deliver(self) -> None:
        self._client.process_replies()
