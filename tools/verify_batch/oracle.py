"""Finds the truth about a program by running it on XLA's CPU backend, with every value exposed.

A value has the batch on an axis if shuffling the rows shuffles it alike along that axis, and
replacing one row changes no other. Outputs must also keep their rows at another batch size.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from jax._src.interpreters.mlir import make_ir_context
from jax._src.lib import _jax, xla_client
from jax.extend.backend import get_backend
from jaxlib.mlir import ir

from tools.checking import Json
from tools.verify_batch.programs.faulty import FAULTY
from tools.verify_batch.programs.indexing import INDEXING
from tools.verify_batch.programs.models import MODELS
from tools.verify_batch.programs.program import Array, Program
from tools.verify_batch.programs.sound import SOUND

ROWS, OTHER_ROWS, TRIALS = 4, 7, 3
BatchAxis = tuple[int, int]
"""An axis, and the size of what it merges on the major side of the batch."""


class Exposed(NamedTuple):
    """A module whose entry function returns all its values."""

    module: str | bytes
    operands: dict[str, list[str]]
    """By value, the ones that it is computed from."""
    types: dict[str, str]
    """Of the values that are returned, in order."""


class Trial(NamedTuple):
    """One value in one trial: as it is, with the rows shuffled, and with each row replaced."""

    base: Array
    shuffled: Array
    replaced: Sequence[Array]


def cases(selected: list[str]) -> dict[str, Program]:
    programs = SOUND | FAULTY | MODELS | INDEXING
    return {name: programs[name] for name in selected or programs}


def record(program: Program, case: Path) -> Json:
    """By form, what is true of the program."""
    truths = {}
    for form, text, truth in _forms(program):
        Path(f"{case}.{form}").write_text(text, encoding="utf-8")
        truths[form] = truth
    if (truth["verdict"] == "rejected") != bool(program.faults):
        print(f"{case.name} is {truth['verdict']}, which it was not meant to be.", flush=True)
    return truths


def _forms(program: Program) -> Iterator[tuple[str, str, Json]]:
    """Yield each form's name, its text, and what is true of it."""
    rng = np.random.default_rng(0)
    lowered, larger = (
        jax.jit(program.function, keep_unused=True).lower(*program.inputs(rows, rng))
        for rows in (ROWS, OTHER_ROWS)
    )
    compiled = larger.compile()
    hlo, mlir = (lowered.as_text(dialect, debug_info=True) for dialect in ("hlo", "stablehlo"))
    run = _runner(exposed := _expose_mlir(mlir))
    returned = [list(exposed.types).index(name) for name in exposed.operands["return"]]
    outputs = _outputs(program, lambda inputs: _picked(run(inputs), returned), compiled)
    truth: Json = {"inputs": program.axes, "faults": program.faults}
    truth |= {"verdict": "rejected"} if outputs is None else {"verdict": "accepted"}
    truth |= {} if outputs is None else {"outputs": outputs}
    values = _values(program, run, exposed, _expose_mlir(larger.as_text()))
    yield "named.mlir", mlir, truth | values
    yield "bare.mlir", lowered.as_text(), truth | values
    exposed, other = _expose_hlo(hlo), _expose_hlo(larger.as_text("hlo"))
    yield "named.hlo", hlo, truth | _values(program, _runner(exposed), exposed, other)
    yield "optimised.hlo", compiled.as_text(), truth
    if outputs is not None:  # Most faults leave no trace in a batch of one.
        single = jax.jit(program.function, keep_unused=True).lower(*program.inputs(1, rng))
        yield "one_row.hlo", single.as_text("hlo", debug_info=True), truth


def _picked(arrays: list[Array], indices: list[int]) -> list[Array]:
    return [arrays[index] for index in indices]


# Exposing and running.


def _expose_mlir(text: str) -> Exposed:
    with make_ir_context(), ir.Location.unknown():
        module = ir.Module.parse(text)
        main = next(op for op in module.body if op.name.value == "main")
        block, state = main.entry_block, ir.AsmState(main)
        *ops, end = block.operations

        def name(value: ir.Value) -> str:
            return "main/" + value.get_name(state).removeprefix("%")

        values = [*block.arguments, *(result for op in ops for result in op.results)]
        operands = {name(r): [*map(name, op.operands)] for op in ops for r in op.results}
        operands["return"] = [*map(name, end.operands)]
        types = {name(value): str(value.type) for value in values}
        ir.Operation.create("func.return", operands=values, ip=ir.InsertionPoint(end))
        end.erase()
        signature = ir.FunctionType.get(main.type.inputs, [value.type for value in values])
        main.attributes["function_type"] = ir.TypeAttr.get(signature)
        del main.attributes["res_attrs"]
        return Exposed(str(module), operands, types)


def _expose_hlo(text: str) -> Exposed:
    head, _, entry = text.partition("\nENTRY ")
    function, body = entry.split()[0], entry.rstrip().removesuffix("}").replace("ROOT ", "")
    lines = re.findall(r"^  (\S+) = (\(.*?\)|\S+) [\w-]+\((.*?)\)", body, re.MULTILINE)
    arrays = {name: type_ for name, type_, _ in lines if not type_.startswith("(")}
    root = f"  ROOT all = ({', '.join(arrays.values())}) tuple({', '.join(arrays)})\n}}"
    rest = head.partition("\n")[2]
    module = xla_client.hlo.hlo_module_from_text(f"HloModule all\n{rest}\nENTRY {body}{root}")
    operands = {
        f"{function}/{name}": [f"{function}/{v}" for v in re.findall(r"[\w.-]+\.\d+", inputs)]
        for name, _, inputs in lines
    }
    return Exposed(
        _jax.mlir.hlo_to_stablehlo(module.as_serialized_hlo_module_proto()),
        operands,
        {f"{function}/{name}": type_ for name, type_ in arrays.items()},
    )


def _runner(exposed: Exposed) -> Callable[[list[Array]], list[Array]]:
    backend = get_backend()
    devices = xla_client.DeviceList(tuple(backend.devices()[:1]))
    loaded = backend.compile_and_load(exposed.module, devices, xla_client.CompileOptions())
    return lambda inputs: [np.asarray(x) for x in loaded.execute([*map(jax.device_put, inputs)])]


# Judging.

_ORDER = [2, 0, 3, 1]


def _trials(program: Program, run: Callable[[list[Array]], list[Array]]) -> list[Sequence[Trial]]:
    """By value, what it was in each trial."""
    rng, trials = np.random.default_rng(1), []
    for _ in range(TRIALS):
        both = program.inputs(2 * ROWS, rng)
        swaps = ([i + ROWS * (i == row) for i in range(ROWS)] for row in range(ROWS))
        runs = [run(_rows(program, both, rows)) for rows in (range(ROWS), _ORDER, *swaps)]
        trials.append([Trial(a, b, rest) for a, b, *rest in zip(*runs, strict=True)])
    return list(zip(*trials, strict=True))


def _rows(program: Program, inputs: list[Array], rows: Sequence[int]) -> list[Array]:
    pairs = zip(inputs, program.axes, strict=True)
    return [x if axis is None else np.take(x, rows, axis) for x, axis in pairs]


def _same(a: Array, b: Array) -> bool:
    return a.shape == b.shape and np.allclose(
        *(x.astype(complex) for x in (a, b)), 1e-4, 1e-5, True
    )


def _by_row(x: Array, batch: BatchAxis, rows: int = ROWS) -> Array:
    axis, outer = batch
    return np.moveaxis(x, axis, 0).reshape(outer, rows, -1).swapaxes(0, 1)


def _is_constant(trials: Sequence[Trial]) -> bool:
    return all(_same(t.base, other) for t in trials for other in (t.shuffled, *t.replaced))


def _batch_axes(trials: Sequence[Trial]) -> list[BatchAxis]:
    def holds(trial: Trial, batch: BatchAxis) -> bool:
        base = _by_row(trial.base, batch)
        return _same(base[_ORDER], _by_row(trial.shuffled, batch)) and all(
            _same(np.delete(base, row, 0), np.delete(_by_row(other, batch), row, 0))
            for row, other in enumerate(trial.replaced)
        )

    return [
        (axis, outer)
        for axis, size in enumerate(trials[0].base.shape)
        for outer in range(1, size + 1)
        if size % (outer * ROWS) == 0 and all(holds(trial, (axis, outer)) for trial in trials)
    ]


def _outputs(
    program: Program, run: Callable[[list[Array]], list[Array]], larger: Callable[..., Any]
) -> list[int | None] | None:
    """The outputs' batch axes, or None if batching is wrong."""
    inputs = program.inputs(OTHER_ROWS, np.random.default_rng(2))
    few, many = run(_rows(program, inputs, range(ROWS))), jax.tree.leaves(larger(*inputs))
    axes: list[int | None] = []
    for trials, small, large in zip(_trials(program, run), few, map(np.asarray, many), strict=True):
        kept = [
            at[0]
            for at in _batch_axes(trials)
            if large.shape[at[0]] * ROWS == small.shape[at[0]] * OTHER_ROWS
            and _same(_by_row(small, at), _by_row(large, at, OTHER_ROWS)[:ROWS])
        ]
        if not kept and not (_is_constant(trials) and _same(small, large)):
            return None
        axes.append(kept[0] if kept else None)
    return axes


def _values(
    program: Program, run: Callable[[list[Array]], list[Array]], exposed: Exposed, larger: Exposed
) -> Json:
    """The axes of the values before any fault, and the values that are first to fail."""
    trials = dict(zip(exposed.types, _trials(program, run), strict=True))
    values: Json = {}
    first, broken = [], set[str]()
    for name in dict.fromkeys([*exposed.operands, *trials]):
        if broken.intersection(exposed.operands.get(name, ())):
            broken.add(name)
        elif name not in trials:
            continue
        elif _is_constant(trials[name]):
            if larger.types.keys() == trials.keys() and larger.types[name] == exposed.types[name]:
                values[name] = {"axis": None}
        elif not (axes := {axis for axis, _ in _batch_axes(trials[name])}):
            broken.add(name)
            is_part = "get-tuple-element" in name or any(
                operand not in trials for operand in exposed.operands[name]
            )
            first += [name, *exposed.operands[name]] if is_part else [name]
        elif len(axes) == 1:
            size = trials[name][0].base.shape[axis := axes.pop()]
            values[name] = {"axis": axis, "multiplier": size // ROWS}
    return {"values": values, "first_to_fail": first}
