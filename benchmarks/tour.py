"""Uses a real window, off screen, as a person would, and times it. All times are in seconds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import inf
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil
from PySide6.QtCore import QEventLoop, QLoggingCategory, Qt, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.measuring import MeasurementError
from inspector.layout.scene import BoxKind, Scene
from inspector.model.queries.changes import forget_version
from inspector.model.queries.opening import DocumentSource
from inspector.model.state.session import Session
from inspector.model.worker.client import RequestSlot
from inspector.passes.registry import passes
from inspector.ui.canvas.camera import Viewport
from inspector.ui.frame.window import DEFAULT_SIZE, Window
from inspector.ui.kit.styling import ThemeManager
from inspector.ui.preferences import Preferences

HEARTBEAT_MS = 2
FIRST_CANCEL = 0.01
PAUSE = 2
SEARCHES = ("a", "dot", "layer_3/", "4x128x512", "reduce mlp", "no such op")
JUMP_TARGETS = ("layer_5/attention dot", "layer_2/mlp tanh", "layer_7/ rsqrt")
FILTER = "dot 1"
PINS = ("arg0=[model, -]", "arg0=[-, data]")
LEVELS_OPENED = 4
READING_SCALES = (2, 1)
DISTANT_SCALES = (0.75, 0.5, 0.25, 0.1, 0.03, 0.01, 0.003, 0.001)
PLACES = 20


class Driver:
    """Times actions on a window, and records its longest freeze."""

    def __init__(self, window: Window) -> None:
        self.tab, self.session, self.canvas = window.tab, window.session, window.tab.graph.canvas
        self.longest_freeze = 0.0
        self._last_tick = perf_counter()
        self._timer = QTimer(window, interval=HEARTBEAT_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    @property
    def scene(self) -> Scene:
        if self.canvas.scene is None:
            raise MeasurementError("The window shows no graph.")
        return self.canvas.scene

    def time(self, action: Callable[[], object]) -> float:
        """Until every answer has come and has been painted."""
        start = perf_counter()
        action()
        self.wait()
        return perf_counter() - start

    def wait(self, timeout: float = inf) -> bool:
        """Whether the window came to rest in that time."""
        deadline = perf_counter() + timeout
        while perf_counter() < deadline:
            QApplication.processEvents()
            if error := self.session.client.error.value:
                raise MeasurementError(error)
            if self.session.client.is_idle:
                QApplication.processEvents()
                return True
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        return False

    def pause(self) -> None:
        """Do nothing for a moment, as a person does who looks at a new picture."""
        deadline = perf_counter() + PAUSE
        while perf_counter() < deadline:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def _tick(self) -> None:
        before, self._last_tick = self._last_tick, perf_counter()
        self.longest_freeze = max(self.longest_freeze, self._last_tick - before)


@contextmanager
def driven_window() -> Iterator[Driver]:
    QLoggingCategory.setFilterRules("default.warning=false")
    application = QApplication(["benchmarks", "-platform", "offscreen"])
    with TemporaryDirectory() as folder:
        preferences = Preferences(Path(folder) / "preferences.ini")
        window = Window(Session(), ThemeManager(application, preferences), preferences)
        window.resize(DEFAULT_SIZE)
        window.show()
        application.processEvents()
        try:
            yield Driver(window)
        finally:
            window.close()


def tour(path: Path) -> dict[str, float]:
    """The worst of each kind of wait. A job that is over before it can be cancelled has none."""
    with driven_window() as driver:
        session = driver.session
        waits = {
            "cancel_load": [*_cancel(driver, partial(session.open, DocumentSource(str(path))))]
        }
        driver.pause()
        waits |= _navigate(driver)
        waits["cancel_pass"], waits["filter"] = [], []
        for name in reversed(list(passes())):
            waits["cancel_pass"] += _cancel(driver, partial(session.analysis.choose, name))
            waits["filter"] += _filter_cards(driver)
        driver.time(session.viewer.expand_all)
        waits["freeze"] = [driver.longest_freeze]
        waits |= _frames(driver)
        helpers = psutil.Process().children(recursive=True)
    left = len(psutil.wait_procs(helpers, timeout=0)[1])
    return {"left": left} | {kind: max(times) for kind, times in waits.items() if times}


def browse(path: Path) -> dict[str, float]:
    """As `tour`, but with no pass, and without opening every scope at once."""
    with driven_window() as driver:
        driver.time(partial(driver.session.open, DocumentSource(str(path))))
        waits = _navigate(driver)
        waits["freeze"] = [driver.longest_freeze]
        waits |= _frames(driver)
    return {kind: max(times) for kind, times in waits.items()}


def _navigate(driver: Driver) -> dict[str, list[float]]:
    scopes = [*_open_scopes(driver)]
    driver.time(driver.session.search.prepare)
    searches = [driver.time(partial(driver.tab.search.setText, words)) for words in SEARCHES]
    return {"scope": scopes, "search": searches, "jump": [*_jump_to_hits(driver)]}


def _frames(driver: Driver) -> dict[str, list[float]]:
    driver.canvas.fit()
    whole = driver.canvas.viewport().scale
    distant = [whole, *(scale for scale in DISTANT_SCALES if scale > whole)]
    return {
        "reading": [_slow_frame(driver, scale) for scale in READING_SCALES],
        "zoomed": [_slow_frame(driver, scale) for scale in distant],
    }


def change_pins(path: Path) -> float:
    with driven_window() as driver:
        analysis = driver.session.analysis
        driver.time(partial(driver.session.open, DocumentSource(str(path))))
        driver.time(partial(analysis.choose, "sharding"))
        return max(driver.time(partial(analysis.change, {"pin": (pin,)})) for pin in PINS)


def scroll_text(path: Path) -> float:
    with driven_window() as driver:
        driver.time(partial(driver.session.open, DocumentSource(str(path))))
        bar = driver.tab.workbench.text.verticalScrollBar()
        lines = range(bar.maximum(), 0, -bar.maximum() // PLACES)
        return max(driver.time(partial(bar.setValue, line)) for line in lines)


def _cancel(driver: Driver, start: Callable[[], object]) -> Iterator[float]:
    """Start a job again and again, and cancel it ever later, until it gets to its end."""

    def cancel() -> None:
        driver.session.client.cancel_jobs()
        # Long jobs take turns, so this idle one is answered when the worker has truly stopped.
        RequestSlot(driver.session.client, "Waiting").send(lambda _: None, forget_version)

    delay = FIRST_CANCEL
    start()
    while not driver.wait(delay):
        yield driver.time(cancel)
        delay *= 2
        start()


def _open_scopes(driver: Driver) -> Iterator[float]:
    """Go down from the overview: into the stack of layers, a layer, and its parts."""
    driver.time(driver.session.viewer.collapse_all)
    for _ in range(LEVELS_OPENED):
        boxes = driver.scene.boxes
        stacks, scopes = (boxes.scopes[boxes.kinds == k] for k in (BoxKind.STACK, BoxKind.SCOPE))
        if len(closed := stacks if len(stacks) else scopes):
            yield driver.time(partial(driver.canvas.toggled.emit, int(closed[len(closed) // 2])))


def _jump_to_hits(driver: Driver) -> Iterator[float]:
    """From the overview, to ops in layers that are closed."""
    driver.time(driver.session.viewer.collapse_all)
    for words in JUMP_TARGETS:
        driver.time(partial(driver.tab.search.setText, words))
        yield driver.time(partial(driver.session.search.step, 1))


def _filter_cards(driver: Driver) -> Iterator[float]:
    for cards in driver.session.cards.values():
        driver.time(cards.load)
        driver.time(cards.prepare_filter)
        keys = [FILTER[:length] for length in (*range(1, len(FILTER) + 1), 0)]
        yield from (driver.time(partial(cards.filter, words)) for words in keys)


def _slow_frame(driver: Driver, scale: float) -> float:
    """The ninth decile of the frames at places spread over the graph."""
    rects = driver.scene.boxes.rects
    times = []
    for left, top, _, _ in rects[:: len(rects) // PLACES + 1].tolist():
        start = perf_counter()
        driver.canvas.set_viewport(Viewport(left, top, scale))
        driver.canvas.repaint()
        times.append(perf_counter() - start)
    return quantiles(times, n=10, method="inclusive")[-1]
