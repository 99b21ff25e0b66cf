"""No accepted program that indexes, reorders or loops over rows lets them affect one another."""

from collections import Counter
from functools import partial

import numpy as np
import onnx
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from inspector.cli import run
from inspector.model.document import Document
from tests.support.onnx_models import document
from tests.support.program_writers import HloWriter, OnnxWriter, onnx_runner
from tests.support.random_programs import INPUTS, RandomProgram, random_inputs

BATCH = {"batch": tuple(f"{name}:0" for name in INPUTS)}
POOL = 12
SEEDS = st.integers(0, 1 << 32)


def is_proved(result):
    """Accepted, and not on the assumption that the inputs keep an index within its row."""
    codes = {finding.code.name for finding in result.findings}
    assert not codes & {"shape-mismatch", "ill-formed"}
    return result.verdict == "accepted" and "batch-index-assumed" not in codes


def rows_of(inputs, rows):
    return {name: array[list(rows)] for name, array in inputs.items()}


def assert_rows_are_independent(execute, inputs, batches):
    """Each row must get the same result in whichever of these batches it is."""
    seen = {}
    for rows in batches:
        for row, result in zip(rows, execute(rows_of(inputs, rows)), strict=True):
            np.testing.assert_allclose(result, seen.setdefault(row, result), 1e-4, 1e-4)


def shuffled(size, seed):
    numbers = np.random.default_rng(seed)
    return [numbers.permutation(POOL)[:size].tolist() for _ in range(12)]


def as_hlo(seed, rows):
    program = RandomProgram(seed, writer := HloWriter(rows))
    result = Document.from_text(writer.text(program.output)).run("batch", BATCH)
    return result, program, partial(writer.run, program.output)


def as_onnx(seed, rows, is_dynamic):
    program = RandomProgram(seed, writer := OnnxWriter(rows, is_dynamic))
    model = writer.model(program.output)
    return document(model).run("batch", BATCH), program, model


def runs(model, inputs, rows):
    """Whether the model runs at the size at which it was traced. An index may be out of range."""
    try:
        execute = onnx_runner(model)
        return [execute(rows_of(inputs, [row] * rows))[0] for row in range(POOL)]
    except Exception:
        return None


@settings(max_examples=120)
@given(SEEDS, st.sampled_from([3, 4]))
def test_hlo(seed, rows):
    result, _, execute = as_hlo(seed, rows)
    if is_proved(result):
        assert result.extra_json()["outputs"] == [0]
        assert_rows_are_independent(execute, random_inputs(POOL, seed), shuffled(rows, seed))


@settings(max_examples=60)
@given(SEEDS)
def test_hlo_at_batch_one_is_accepted_with_a_caveat_if_at_all(seed):
    result, _, _ = as_hlo(seed, 1)
    assert result.verdict != "accepted" or result.findings


@settings(max_examples=120)
@given(SEEDS, st.sampled_from([(3, True), (3, True), (1, False), (2, False)]))
def test_onnx(seed, export):
    result, _, model = as_onnx(seed, *export)
    if is_proved(result) and runs(model, inputs := random_inputs(POOL, seed), export[0]):
        batches = [*([row] for row in range(POOL)), *shuffled(3, seed), *shuffled(POOL, seed)]
        assert_rows_are_independent(onnx_runner(model), inputs, batches)


@settings(max_examples=30)
@given(SEEDS, st.sampled_from([1, 2]))
@example(seed=349, rows=1)
def test_what_rebatch_writes_gives_each_row_what_it_got_before(tmp_path_factory, seed, rows):
    _, _, model = as_onnx(seed, rows, is_dynamic=False)
    source, output = (tmp_path_factory.getbasetemp() / name for name in ("in.onnx", "out.onnx"))
    onnx.save(model, source)
    status = run(["rebatch", str(source), "--size", "batch", "-o", str(output)])
    assert status != 2
    written = None if status else onnx.load(output)
    inputs = random_inputs(POOL, seed)
    is_safe = written and (rows == 1 or is_proved(document(written).run("batch", BATCH)))
    if is_safe and (before := runs(model, inputs, rows)):
        np.testing.assert_allclose(onnx_runner(written)(inputs), before, 1e-4, 1e-4)


@pytest.mark.parametrize(
    "write", [partial(as_hlo, rows=3), partial(as_onnx, rows=3, is_dynamic=True)]
)
def test_every_idiom_is_both_proved_and_rejected(write):
    proved, rejected = Counter(), Counter()
    for seed in range(200):
        result, program, _ = write(seed)
        proved.update(program.idioms if is_proved(result) else ())
        rejected.update(program.idioms[:1] if result.verdict == "rejected" else ())
    assert proved.keys() == rejected.keys()
    assert len(proved) >= 7
