"""One small adapter for each runtime. To run another format, write one and add it to `RUNTIMES`."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple, Protocol

from inspector.running.plan import Array, InputSpec, Probe, RunnableProgram

_LONGEST_ERROR = 240


class Runtime(Protocol):
    """A loaded program. Loading raises `CannotRunError`."""

    title: str
    """The runtime's name and version."""

    def run(self, inputs: Sequence[Array], probes: Sequence[Probe]) -> list[Array | None]:
        """The probes' values or, if there are none, the outputs. Raises `RunError`.

        None stands for a value that is no tensor.
        """


class RuntimeEntry(NamedTuple):
    """Where a format's adapter is, and what it needs."""

    module: str
    """Beside this one, with a function `load(program, inputs)` that returns a `Runtime`."""
    package: str
    """What must be installed. Our extra of that name installs it."""

    @property
    def is_installed(self) -> bool:
        return find_spec(self.package) is not None


RUNTIMES = {
    "onnx": RuntimeEntry("onnx_runtime", "onnxruntime"),
    "hlo": RuntimeEntry("xla", "jax"),
    "mlir": RuntimeEntry("xla", "jax"),
}


def open_runtime(program: RunnableProgram, inputs: Sequence[InputSpec]) -> Runtime:
    adapter = import_module(f"{__name__}.{RUNTIMES[program.format].module}")
    runtime: Runtime = adapter.load(program, inputs)
    return runtime


def brief(message: str) -> str:
    """A runtime's error on one line, short enough to quote."""
    line = " ".join(message.replace("`", "'").split())
    return line if len(line) <= _LONGEST_ERROR else f"{line[: _LONGEST_ERROR - 3]}..."
