"""Saves a program in each form, and finds the truth about it by running it.

An output has the batch on an axis if shuffling the rows shuffles it alike along that axis,
replacing one row changes no other, and more rows leave the first ones as they were. A TFLite file
is itself run, since its converter may write in a size or quantise across rows.
"""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tensorflow.lite.python.convert_phase import ConverterError
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from tools.checking import CompilerError, Json
from tools.verify_tensorflow.programs import SIZES, Program
from tools.verify_tensorflow.programs.models import APPLICATIONS, MODELS
from tools.verify_tensorflow.programs.ops import OPS

Arrays = list[NDArray[Any]]
Run = Callable[[Arrays], Arrays]

MORE_ROWS, TRIALS = 3, 4
_FAILURES = (tf.errors.OpError, RuntimeError, ValueError)


def cases(selected: list[str]) -> dict[str, Program]:
    programs = {
        f"{name}-{letter}": Program(inputs, lambda function=function: function, letter)
        for name, (inputs, function) in OPS.items()
        for letter in dict.fromkeys("".join(word[2:] for word in inputs.split()))
        if SIZES[letter] > 2
    }
    programs |= {name: Program(*model, is_model=True) for name, model in MODELS.items()}
    programs |= {
        name: Program(*model, is_model=True, is_large=True) for name, model in APPLICATIONS.items()
    }
    return {n: p for n, p in programs.items() if not selected or {n, n.split("-")[0]} & {*selected}}


def record(program: Program, case: Path) -> Json:
    """By form, what is true of the program."""
    tf.keras.utils.set_random_seed(0)
    function, module = program.make(), tf.Module()
    try:
        if program.is_model:  # Its layers make their weights on the first call.
            function(*map(tf.constant, next(_trials(program))[0]))
        traced = _trace(function, program, None)
    except (ValueError, TypeError) as error:
        raise CompilerError(error) from None
    module.weights = list(traced.variables)
    truth = _truth(program, lambda inputs: [y.numpy() for y in traced(*map(tf.constant, inputs))])
    if truth is None:
        raise CompilerError("it does not run at any size")
    truths = {}
    if not program.is_large:
        with suppress(ValueError):  # A graph that assigns to its variables cannot be frozen.
            frozen = convert_variables_to_constants_v2(traced).graph.as_graph_def()
            Path(f"{case}.pb").write_bytes(frozen.SerializeToString())
            axes = {f"x{position}": axis for position, axis in enumerate(program.axes)}
            truths["pb"] = truth | {"inputs": [axes[n.name] for n in frozen.node if n.name in axes]}
    if not module.weights:
        Path(f"{case}.mlir").write_text(tf.mlir.experimental.convert_function(traced), "utf-8")
        truths["mlir"] = truth
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder, traced)
        shutil.copy(Path(folder, "saved_model.pb"), f"{case}.saved.pb")
        truths["saved.pb"] = truth
    for form, model in _converted(program, function, module):
        # TensorFlow's own ops in a TFLite file need a delegate, which this interpreter lacks.
        own = truth if form == "flex.tflite" else _truth(program, _interpreted(model))
        if form == "one_row.tflite" and own is None:
            own = {"verdict": "rejected"}
        if own:
            Path(f"{case}.{form}").write_bytes(model)
            inputs = [program.axes[position] for position in _input_order(_interpreter(model))]
            truths[form] = (
                own | {"inputs": inputs} | ({"shapes": None} if "one_row" in form else {})
            )
    return truths


def _trace(function: Callable[..., Any], program: Program, rows: int | None) -> Any:
    specs = [tf.TensorSpec(s, dtype, f"x{i}") for i, (dtype, s) in enumerate(program.specs(rows))]
    flat = tf.function(lambda *xs: tf.nest.flatten(function(*xs)), autograph=False)
    return flat.get_concrete_function(*specs)


def _converted(
    program: Program, function: Callable[..., Any], module: tf.Module
) -> Iterator[tuple[str, bytes]]:
    """Yield the TFLite forms that the converter can make."""

    def convert(rows: int | None = None, **settings: object) -> bytes | None:
        traced = _trace(function, program, rows)
        converter = tf.lite.TFLiteConverter.from_concrete_functions([traced], module)
        vars(converter).update(settings)
        try:
            return converter.convert()
        except (ConverterError, *_FAILURES):
            return None

    forms = {"tflite": convert()}
    if program.is_model and not program.is_large:
        forms["one_row.tflite"] = convert(rows=1)
        if forms["tflite"]:
            small = [tf.lite.Optimize.DEFAULT]
            data = tf.lite.RepresentativeDataset(lambda: (trial[0] for trial in _trials(program)))
            forms["hybrid.tflite"] = convert(optimizations=small)
            forms["int8.tflite"] = convert(optimizations=small, representative_dataset=data)
        else:
            both = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
            forms["flex.tflite"] = convert(
                target_spec=tf.lite.TargetSpec(both), _experimental_lower_tensor_list_ops=False
            )
    return ((form, model) for form, model in forms.items() if model)


def _interpreter(model: bytes) -> tf.lite.Interpreter:
    plain = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    return tf.lite.Interpreter(model_content=model, experimental_op_resolver_type=plain)


def _input_order(interpreter: tf.lite.Interpreter) -> list[int]:
    """Which of the program's inputs each of the file's is. The converter shuffles them."""
    return [int(re.findall(r"x(\d)", x["name"])[-1]) for x in interpreter.get_input_details()]


def _interpreted(model: bytes) -> Run:
    def run(inputs: Arrays) -> Arrays:
        interpreter = _interpreter(model)
        indices = (x["index"] for x in interpreter.get_input_details())
        given = {i: inputs[p] for i, p in zip(indices, _input_order(interpreter), strict=True)}
        for index, x in given.items():
            interpreter.resize_tensor_input(index, x.shape)
        interpreter.allocate_tensors()
        for index, x in given.items():
            interpreter.set_tensor(index, x)
        interpreter.invoke()
        return [interpreter.get_tensor(y["index"]) for y in interpreter.get_output_details()]

    return run


# The three tests.


def _trials(program: Program) -> Iterator[list[Arrays]]:
    """Yield inputs: as they are, rolled by one row, with the first row replaced, and with more."""
    rng, rows = np.random.default_rng(0), SIZES[program.batch]

    def taken(inputs: Arrays, indices: Any) -> Arrays:
        pairs = zip(inputs, program.axes, strict=True)
        return [x if axis is None else x.take(indices, axis) for x, axis in pairs]

    for _ in range(TRIALS):
        drawn = (
            np.asarray(
                rng.normal(size=shape) if dtype == "float32" else rng.integers(3, size=shape), dtype
            )
            for dtype, shape in program.specs(rows + MORE_ROWS)
        )
        more, order = list(drawn), np.arange(rows)
        replaced = [rows, *order[1:]]
        yield [taken(more, order), taken(more, np.roll(order, 1)), taken(more, replaced), more]


def _truth(program: Program, run: Run) -> Json | None:
    """None if it does not run even at the size that it was written for."""
    rows, trials = SIZES[program.batch], list(_trials(program))
    try:
        shapes = [y.shape for y in run(trials[0][0])]
    except _FAILURES:
        return None
    truth = {"inputs": program.axes, "rows": rows, "shapes": shapes, "verdict": "rejected"}
    try:
        results = [list(zip(*map(run, trial), strict=True)) for trial in trials]
    except _FAILURES:
        return truth
    outputs = [_batch_axes(output, rows) for output in zip(*results, strict=True)]
    return truth | {"verdict": "accepted", "outputs": outputs} if all(outputs) else truth


def _batch_axes(trials: tuple[Arrays, ...], rows: int) -> list[int | None]:
    """The axes along which an output passes all three tests. None stands for a constant output."""
    if all(_equal(trial[0], other) for trial in trials for other in trial):
        return [None]
    shape = trials[0][0].shape
    places = product(range(len(shape)), range(1, max(shape, default=0) + 1))
    return [
        axis
        for axis, outer in places
        if shape[axis] % (outer * rows) == 0 and all(_passes(t, axis, outer, rows) for t in trials)
    ]


def _passes(trial: Arrays, axis: int, outer: int, rows: int) -> bool:
    """The axis is `outer` runs of the batch, each with the same number of elements for a row."""
    shape = trial[0].shape
    inner, counts = shape[axis] // (outer * rows), (rows, rows, rows, rows + MORE_ROWS)
    split = []
    for y, count in zip(trial, counts, strict=True):
        if y.shape != (*shape[:axis], outer * count * inner, *shape[axis + 1 :]):
            return False
        split.append(np.moveaxis(y, axis, 0).reshape(outer, count, -1).swapaxes(0, 1))
    base, rolled, replaced, more = split
    pairs = ((np.roll(base, 1, 0), rolled), (base[1:], replaced[1:]), (base, more[:rows]))
    return all(_equal(a, b) for a, b in pairs)


def _equal(a: NDArray[Any], b: NDArray[Any]) -> bool:
    if a.shape != b.shape or a.dtype.kind != "f":
        return np.array_equal(a, b)
    scale = np.abs(a[np.isfinite(a)]).max(initial=0)
    return np.allclose(a, b, rtol=1e-4, atol=1e-5 * scale, equal_nan=True)
