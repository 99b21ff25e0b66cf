"""Describes the analysed graph to the process that runs it."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from inspector.errors import OptionError
from inspector.graph.instances import Instances
from inspector.graph.ir import File, Module
from inspector.graph.types import Tensor, element_bits, element_kind
from inspector.ops.definition import Trait
from inspector.ops.registry import has_trait
from inspector.passes.batch import INPUTS
from inspector.passes.batch.facts import BatchAxis, Fact
from inspector.passes.batch.result import BatchResult
from inspector.passes.batch.start.inputs import batch_axes
from inspector.passes.findings import FileInMemory
from inspector.running.plan import (
    Array,
    CannotRunError,
    InputSpec,
    OutputSpec,
    Probe,
    RowLayout,
    RunnableProgram,
    RunPlan,
)
from inspector.running.runtimes import RUNTIMES
from inspector.wording import listed

_MOST_STEPS_TO_A_LOOKUP = 64


class Planner:
    """Makes the plan for one result. Raises `CannotRunError` if there can be none."""

    def __init__(self, result: BatchResult) -> None:
        self._result, self._job, self._graph = result, result.job, result.graph
        self._facts = result.analysis.propagation.facts
        self._batches = batch_axes(result.job, result.axes)
        self._probe_of: dict[int, int] = {}
        self.probed_values: list[int] = []
        """By probe, its value."""

    def plan(self) -> RunPlan:
        inputs = [self._input(value) for value in self._graph.entry.parameters]
        given = self._given_inputs(inputs)
        self._check_runtime()
        size = next((b.size for b in self._batches.values() if isinstance(b.size, int)), None)
        programs, probes = self._programs(size), self._probes()
        outputs = [
            OutputSpec(_layout(self._facts[value]), self._probes_behind(value))
            for value in self._graph.entry.results
        ]
        return RunPlan(programs, inputs, outputs, probes, size, _precision(self._graph), given)

    def _check_runtime(self) -> None:
        runtime = RUNTIMES.get(self._graph.module.format)
        if runtime is None or self._job.file is None:
            raise CannotRunError("only ONNX, HLO and StableHLO can be run")
        if not runtime.is_installed:
            extra = f"graph-inspector[{runtime.package}]"
            raise CannotRunError(f"it needs `{runtime.package}`: `pip install '{extra}'`")
        if not self._batches:
            raise CannotRunError("no input is batched")
        if op := next((op for op in self._graph.ops if has_trait(op, Trait.COLLECTIVE)), None):
            raise CannotRunError(f"its `{op.short_opcode}` needs several devices")
        for value in self._graph.entry.parameters:
            if not isinstance(type_ := self._graph.types[value], Tensor) or type_.shape is None:
                name = self._job.names.short(value)
                raise CannotRunError(f"`{name}` is `{type_}`, which is not a tensor of known rank")

    def _programs(self, size: int | None) -> list[RunnableProgram]:
        assert self._job.file
        module, other = self._graph.module, self._result.other_export
        if module.is_resizable or size is None:
            return [_program(self._job.file, module, None)]
        programs = [_program(self._job.file, module, size)]
        if other and other.job.file:
            programs.append(_program(other.job.file, other.job.graph.module, other.size))
        if max(program.batch_size or 0 for program in programs) < 2:
            raise CannotRunError(
                "it is compiled for a batch of 1, so there are no other rows to compare. Export "
                "it at a larger size, and check that file or give it to `--against`"
            )
        return programs

    def _input(self, value: int) -> InputSpec:
        graph, batch = self._graph, self._batches.get(value)
        type_ = graph.types[value]
        shape = list(type_.shape or ())
        if batch:
            shape[batch.axis] = batch.multiplier if isinstance(batch.multiplier, int) else 1
        return InputSpec(
            graph.written(value)[0].name,
            self._job.names.short(value),
            type_.dtype if isinstance(type_, Tensor) else str(type_),
            shape,
            batch and batch.axis,
            _index_limit(graph, value),
        )

    def _probes(self) -> list[Probe]:
        """The entry function's tensors that are computed from the rows."""
        graph, probes = self._graph, list[Probe]()
        ops = [op for op in graph.module.entry.ops if op.kind != "parameter"]
        index_of = {op: index for index, op in enumerate(ops)}
        from_rows = set(self._batches)
        for node in graph.entry.nodes:
            op = graph.ops[node]
            for value in () if has_trait(op, Trait.READS_SHAPE) else graph.outputs[node]:
                if from_rows.isdisjoint(graph.dependencies(value)):
                    continue
                from_rows.add(value)
                written, path = graph.written(value)
                if op in index_of and isinstance(graph.types[value], Tensor) and not path:
                    reads = self._probes_behind(value)
                    place = index_of[op], op.results.index(written)
                    probes.append(Probe(written.name, *place, _layout(self._facts[value]), reads))
                    self._probe_of[value] = len(self.probed_values)
                    self.probed_values.append(value)
        return probes

    def _probes_behind(self, value: int) -> list[int]:
        """The value's own probe if it has one, and else the nearest that it is computed from."""
        found, seen, pending = [], {value}, [value]
        while pending:
            if (current := pending.pop()) in self._probe_of:
                found.append(self._probe_of[current])
            elif self._facts[current] is not None:
                fresh = set(self._graph.dependencies(current)) - seen
                seen |= fresh
                pending += fresh
        return found

    def _given_inputs(self, inputs: Sequence[InputSpec]) -> dict[int, Array]:
        if (source := self._job.input_file(INPUTS)) is None:
            return {}
        positions = {
            key: index
            for index, spec in enumerate(inputs)
            for key in (f"arr_{index}", str(index), spec.name, spec.title)
        }
        given = {}
        for key, array in _read_arrays(source).items():
            if key not in positions:
                known = listed([f"`{spec.title}`" for spec in inputs], 8)
                raise OptionError(
                    f"--inputs has `{key}`, which is not an input. The inputs are {known}."
                )
            _check_fit(key, array, inputs[positions[key]])
            given[positions[key]] = array
        return given


def _read_arrays(source: Path | FileInMemory) -> dict[str, Array]:
    name = source if isinstance(source, Path) else source.name
    try:
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source.content) as data:
            if not zipfile.is_zipfile(data):
                raise OptionError(f"{name} is not an `.npz` file, as `numpy.savez` writes.")
            data.seek(0)
            with np.load(data, allow_pickle=False) as arrays:
                return {key: np.asarray(arrays[key]) for key in arrays}
    except OSError as error:
        raise OptionError(f"{name} cannot be read: {error.strerror or error}.") from error
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise OptionError(f"{name} does not hold plain arrays: {error}.") from error


def _check_fit(key: str, array: Array, spec: InputSpec) -> None:
    """A batched input may have any number of rows."""
    fits = array.ndim == len(spec.shape) and all(
        size > 0 and size % dim == 0 if axis == spec.axis else size == dim
        for axis, (size, dim) in enumerate(zip(array.shape, spec.shape, strict=True))
        if isinstance(dim, int)
    )
    if not fits:
        sizes = ("rows" if axis == spec.axis else str(dim) for axis, dim in enumerate(spec.shape))
        raise OptionError(
            f"--inputs gives `{key}` the shape {list(array.shape)}, and the graph takes "
            f"[{', '.join(sizes).replace('None', '?')}]."
        )
    kinds = {"boolean": "b", "integer": "biu", "float": "biufV", "complex": "biufc", "other": "U"}
    if array.dtype.kind not in kinds[element_kind(spec.dtype)]:
        raise OptionError(
            f"--inputs gives `{key}` the type {array.dtype}, and the graph takes {spec.dtype}."
        )


def _program(file: File, module: Module, batch_size: int | None) -> RunnableProgram:
    text = file.text
    if len(file.modules) > 1:
        starts = [(each.line or 1) - 1 for each in file.modules]
        index = file.modules.index(module)
        stop = starts[index + 1] if index + 1 < len(starts) else None
        text = "\n".join(text.split("\n")[starts[index] : stop])
    entry, content = module.entry.name, file.content
    return RunnableProgram(
        module.format, file.name, text, file.is_listing, content, entry, batch_size
    )


def _layout(fact: Fact) -> RowLayout | None:
    if not isinstance(fact, BatchAxis) or fact.axis < 0 or fact.guessed:
        return None
    outer, inner = (size if isinstance(size, int) else None for size in (fact.outer, fact.inner))
    return RowLayout(fact.axis, outer, inner) if outer or inner else None


def _index_limit(graph: Instances, value: int) -> int | None:
    """The size of the smallest table that an integer input indexes, after it is only moved."""
    limits, reached = [], [value]
    for current in reached:
        for user in graph.users[current] if len(reached) < _MOST_STEPS_TO_A_LOOKUP else ():
            op, inputs = graph.ops[user], graph.inputs[user]
            if has_trait(op, Trait.GATHER | Trait.SCATTER) and inputs[1:2] == (current,):
                shape, axis = graph.types[inputs[0]].shape or (), op.attributes.get("dimension", 0)
                limits += [size for size in shape[axis:][:1] if isinstance(size, int) and size]
            elif graph.forwards[user]:
                reached += graph.copies(current, user)
            elif has_trait(op, Trait.MOVES_DATA | Trait.READS_PART) and inputs[0] == current:
                reached += graph.outputs[user]
    return min(limits, default=None)


def _precision(graph: Instances) -> float:
    """Narrower types than these only hold weights, or values that are rounded on purpose."""
    dtypes = {type_.dtype for type_ in set(graph.types) if isinstance(type_, Tensor)}
    halves = [d for d in dtypes if element_kind(d) == "float" and element_bits(d) == 16]
    if any(dtype.startswith("b") for dtype in halves):
        return 2.0**-7
    return 2.0**-10 if halves else 2.0**-23
