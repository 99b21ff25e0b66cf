"""The time and the memory that processes take."""

from __future__ import annotations

import multiprocessing
import os
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple, ParamSpec, Self, TypeVar

import psutil

P = ParamSpec("P")
T = TypeVar("T")

ROOT = Path(__file__).parent.parent
MAX_RUNS = 5
SECONDS_PER_COMMAND = 15
"""Runs vary, so a command is repeated until this much time has gone by."""
LONG_RUN = 8
"""In a run of this many seconds, memory is sampled so seldom that its time can be used too."""


class MeasurementError(Exception):
    """What was to be timed did not do its job, so its time would mean nothing."""


class Cost(NamedTuple):
    """The time and the peak memory of one run."""

    seconds: float
    megabytes: float


class PeakMemory:
    """While entered, samples the summed PSS of some processes and of all their descendants."""

    def __init__(self, roots: Callable[[], Iterable[psutil.Process]], interval: float) -> None:
        self.megabytes = 0.0
        self._roots, self._interval = roots, interval
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._sample)

    def __enter__(self) -> Self:
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._sampler.join()

    def _sample(self) -> None:
        start = time.perf_counter()
        while not self._done.wait(max(self._interval, (time.perf_counter() - start) / 50)):
            with suppress(psutil.NoSuchProcess):
                family = [p for root in self._roots() for p in (root, *root.children(True))]
                self.megabytes = max(self.megabytes, sum(map(_own_bytes, family)) / 1e6)


def _own_bytes(process: psutil.Process) -> int:
    """Only Linux shares out the pages that processes have in common."""
    with suppress(psutil.Error):
        if sys.platform == "linux":
            return process.memory_full_info().pss
        return process.memory_info().rss
    return 0


@cache
def cost_of(*arguments: str | Path, status: int = 0) -> Cost:
    """Of a `graph-inspector` command. Sampling slows it, so memory has a run of its own."""
    command = [sys.executable, "-m", "inspector", *map(str, arguments)]
    start = time.perf_counter()
    with (
        _start(command) as process,
        PeakMemory(lambda: [psutil.Process(process.pid)], 0.01) as peak,
    ):
        _finish(process, command, status)
        elapsed = time.perf_counter() - start
    times = [elapsed] if elapsed > LONG_RUN else []
    while len(times) < MAX_RUNS and sum(times) < SECONDS_PER_COMMAND:
        start = time.perf_counter()
        _finish(_start(command), command, status)
        times.append(time.perf_counter() - start)
    return Cost(median(times), peak.megabytes)


@cache
def cpu_cost_of(*arguments: str | Path, status: int = 0) -> Cost:
    """One run's CPU time and peak resident memory, which depend little on other work."""
    command = [sys.executable, "-m", "inspector", *map(str, arguments)]
    with _start(command) as process:
        errors = process.stderr.read() if process.stderr else b""
        _, ending, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(ending)
    _check_status(process, command, status, errors)
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


def _start(command: list[str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


def _finish(process: subprocess.Popen[bytes], command: list[str], status: int) -> None:
    _check_status(process, command, status, process.communicate()[1])


def _check_status(
    process: subprocess.Popen[bytes], command: list[str], status: int, errors: bytes
) -> None:
    if process.returncode != status:
        words = shlex.join(command[3:])
        said = errors.decode().strip()
        raise MeasurementError(f"`{words}` exited {process.returncode}, not {status}. {said}")


def in_subprocess(function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
    """Call in a new process. A library loaded here would lower the PSS of all that use it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments, **keywords).result()
