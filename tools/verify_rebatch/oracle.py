"""Runs what `rebatch` writes on jaxlib or ONNX Runtime, and compares it with the original.

Every accepted graph is written at two other batch sizes. So is every ONNX graph that is rejected
for a hardcoded size alone, which must also run at three sizes once it is dynamic.
"""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import inspector
from inspector.graph.dims import substitute, symbols_in
from inspector.graph.types import element_kind
from inspector.passes.batch import codes
from inspector.passes.batch.facts import BatchAxis
from tools.checking import Json
from tools.verify_rebatch.compare import RefusedError, digest, rebatch
from tools.verify_rebatch.programs import Program, programs_at

SIZES = (2, 7, 11)
ROWS = 12
"""How many different rows are run through the original, which is more than any of the sizes."""
OPEN_SIZE = 6
"""For a dynamic axis that is not the batch."""

Arrays = Sequence[np.ndarray]
Runner = Callable[[Arrays], Arrays]


def xla_runner(path: Path, format_: str) -> Runner:
    import jax
    from jax.extend import backend, mlir
    from jaxlib import xla_client

    jax.config.update("jax_enable_x64", True)
    jax.scipy.linalg.lu(np.eye(1))  # JAX registers LAPACK's custom calls on first use.
    device, program = jax.devices("cpu")[0], path.read_text()
    if format_ == "hlo":
        # jaxlib 0.10 knows a comparison's total order only by its older spelling.
        program = program.replace(", order=TOTAL", ", type=TOTALORDER")
        program = re.sub(r"(?m)( topk\(.*), is_stable=true", r"\1", program)  # Its top-k always is.
        module = xla_client.hlo.hlo_module_from_text(program)
        program = mlir.hlo_to_stablehlo(module.as_serialized_hlo_module_proto())
    executable = device.client.compile_and_load(
        program, [device], backend.get_compile_options(1, 1)
    )
    return lambda inputs: [
        np.asarray(output) for output in executable.execute(jax.device_put(list(inputs), device))
    ]


def onnx_runner(path: Path, format_: str) -> Runner:
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    names = [described.name for described in session.get_inputs()]
    return lambda inputs: session.run(None, dict(zip(names, inputs, strict=True)))


class Model:
    """A file as the real runtime runs it, and where the batch pass says that its rows are."""

    def __init__(self, path: Path, batch: Sequence[str]) -> None:
        result = inspector.check(path, "batch", batch=batch).result
        graph = result.graph
        self.format = graph.module.format
        self.types = [graph.types[value] for value in graph.entry.parameters]
        self.inputs = [result.batch_axis(value) for value in graph.entry.parameters]
        self.outputs = [result.batch_axis(value) for value in graph.entry.results]
        pairs = zip(self.types, self.inputs, strict=True)
        sizes = [type_.shape[at.axis] for type_, at in pairs if at and at.multiplier == 1]
        self.size = next(iter(sizes), None)
        self.verdict = result.verdict
        self.errors = {f.code for f in result.findings if f.severity == "error"}
        self._path = path

    def load(self) -> Runner:
        return (onnx_runner if self.format == "onnx" else xla_runner)(self._path, self.format)

    def random_inputs(self, rows: int) -> list[np.ndarray]:
        random, arrays = np.random.default_rng(0), []
        for type_, at in zip(self.types, self.inputs, strict=True):
            shape = [size if isinstance(size, int) else OPEN_SIZE for size in type_.shape]
            if at:
                shape[at.axis] = rows * at.multiplier
            if element_kind(type_.dtype) != "float":
                # An ONNX transformer's token types are 0 or 1.
                is_binary = element_kind(type_.dtype) == "boolean" or self.format == "onnx"
                array = random.integers(0, 2 if is_binary else 3, shape)
            else:
                array = random.normal(0, 0.5, shape)
                array = abs(array) if len(shape) == 1 and not at else array  # It may be a variance.
            arrays.append(np.asarray(array).astype(numpy_type(type_.dtype)))
        return arrays


def numpy_type(dtype: str) -> np.dtype[Any]:
    import ml_dtypes  # noqa: F401 (It teaches numpy `bfloat16`.)

    if element_kind(dtype) == "boolean":
        return np.dtype(bool)
    stem = dtype.rstrip("0123456789")
    stems = {"f": "float", "bf": "bfloat", "s": "int", "i": "int", "u": "uint", "ui": "uint"}
    return np.dtype("float32" if dtype == "float" else stems.get(stem, stem) + dtype[len(stem) :])


def take_rows(array: np.ndarray, at: BatchAxis | None, rows: Sequence[int]) -> np.ndarray:
    if at is None:
        return array
    before, after = array.shape[: at.axis], array.shape[at.axis + 1 :]
    outer, inner = (
        substitute(size, dict.fromkeys(symbols_in(size), OPEN_SIZE)) or OPEN_SIZE
        for size in (at.outer, at.inner)
    )
    apart = array.reshape(*before, outer, -1, inner, *after)
    return apart.take(rows, at.axis + 1).reshape(*before, -1, *after)


def reference(original: Model, inputs: Arrays, size: int) -> list[Arrays]:
    """The original's outputs for one batch of that size after another."""
    batches = [[(start + i) % ROWS for i in range(size)] for start in range(0, ROWS, size)]
    try:
        execute = original.load()
        return [execute(rows_of(inputs, original.inputs, rows)) for rows in batches]
    except Exception as error:
        raise RuntimeError(f"the original does not run: {error}") from error


def rows_of(arrays: Arrays, axes: Sequence[BatchAxis | None], rows: Sequence[int]) -> Arrays:
    return [take_rows(array, at, rows) for array, at in zip(arrays, axes, strict=True)]


def verify(path: Path, arguments: Sequence[str], original: Model, scratch: Path) -> dict[str, str]:
    """By `--size`, the digest of the file that ran rightly. Raises whatever goes wrong."""
    inputs = original.random_inputs(ROWS)
    printed = rebatch(path, arguments, "3", scratch / "trial")
    hardcoded = re.search(r"hard-coded batch size of (\d+)", printed)
    old_size = (
        original.size if isinstance(original.size, int) else int(hardcoded[1] if hardcoded else 3)
    )
    expected = reference(original, inputs, old_size)
    fixed = [size for size in SIZES if size != old_size][:2]
    targets = [(str(size), [size]) for size in fixed]
    if original.format == "onnx":
        targets.append(("batch", list(SIZES)))
    digests = {}
    for target, sizes in targets:
        output = scratch / f"{target}{path.suffix}"
        rebatch(path, arguments, target, output)
        digests[target] = digest(output)
        model = Model(output, [f"{i}:{at.axis}" for i, at in enumerate(original.inputs) if at])
        execute = model.load()
        for size in sizes:
            rows = list(reversed(range(size)))
            got = execute(rows_of(inputs, model.inputs, rows))
            for index, row in enumerate(rows):
                batch, offset = divmod(row, old_size)
                whole = expected[batch]  # A batch of 1 may have had its axis squeezed away.
                wanted = whole if old_size == 1 else rows_of(whole, model.outputs, [offset])
                assert_close(rows_of(got, model.outputs, [index]), wanted)
    return digests


def assert_close(got: Arrays, wanted: Arrays) -> None:
    for actual, desired in zip(got, wanted, strict=True):
        if desired.size and np.isnan(desired).all():
            raise RuntimeError("an output of the original is all NaN, which would prove nothing")
        if actual.ndim == desired.ndim + 1:
            actual = actual.squeeze()
        tolerance = 2e-2 if desired.dtype.itemsize == 2 else 1e-3
        np.testing.assert_allclose(
            actual.astype(complex), desired.astype(complex), tolerance, tolerance, strict=True
        )


def cases(selected: list[str]) -> dict[str, Program]:
    sample = Path(__file__).with_name("sample")
    paths = (
        map(Path, selected) if selected else (p for p in sample.iterdir() if p.suffix != ".json")
    )
    return {name: program for path in paths for name, program in programs_at(path)}


def record(program: Program, case: Path) -> Json:
    file = Path(os.path.relpath(program.path, case.parent)).as_posix()
    return {"file": file, "args": program.arguments} | outcome(*program)


def outcome(path: Path, arguments: Sequence[str], verdict: str | None) -> Json:
    try:
        original = Model(path, arguments[1::2])
        is_repair = original.format == "onnx" and original.errors == {codes.HARDCODED_BATCH}
        # Row numbers that were folded into a constant look like rows that are picked.
        is_repair |= not verdict and original.format == "onnx" and codes.PICKED in original.errors
        if not (is_repair or (verdict or original.verdict) == "accepted"):
            return {"outcome": "not batchable"}
        with tempfile.TemporaryDirectory() as scratch:
            digests = verify(path, arguments, original, Path(scratch))
    except Exception as error:
        word = "refused" if isinstance(error, RefusedError) and not verdict else "failed"
        return {"outcome": word, "error": " ".join(str(error).split())[:400] or repr(error)}
    return {"outcome": "repaired" if is_repair else "rebatched", "digests": digests}
