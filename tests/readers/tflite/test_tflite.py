import tracemalloc

import numpy as np
import pytest
from tflite import BuiltinOperator, BuiltinOptions, TensorType

import inspector
from benchmarks.generators.tflite_model import OperatorSpec, TensorSpec, model, perceptron
from inspector.errors import ReadError
from inspector.files.bundled import EXAMPLES
from inspector.readers import unpacking
from inspector.readers.load import load, load_bytes
from tests.support.graph_defs import types

QUANTISED = EXAMPLES / "batch" / "converted_at_batch_one.tflite"
X, Y = TensorSpec("x", [-1, 4]), TensorSpec("y", [-1, 4])


def verdict(tensors, *operators):
    return inspector.check(model(tensors, operators), batch={0: 0}).verdict


def test_a_quantised_model_keeps_its_types_and_its_signatures_names():
    graph = inspector.load(QUANTISED)
    assert graph.info()["opcodes"]["CONV_2D"] == 1
    assert "int8[1,6,6,4]" in types(graph).values()
    assert "quantization.scale=" in graph.file.text
    (finding,) = inspector.check(graph, batch={"image": 0}).findings
    assert (finding.code, finding.line) == ("batch-size-built-in", None)


@pytest.mark.parametrize(
    ("operator", "outcome"),
    [
        (
            OperatorSpec(BuiltinOperator.SOFTMAX, [0], [1], BuiltinOptions.SoftmaxOptions),
            "accepted",
        ),
        (OperatorSpec(BuiltinOperator.GELU, [0], [1]), "accepted"),
        (OperatorSpec(BuiltinOperator.SKIP_GRAM, [0], [1]), "undecided"),
        (OperatorSpec(999, [0], [1]), "undecided"),
        (OperatorSpec(BuiltinOperator.SOFTMAX, [0], [1], 250), "undecided"),
        (
            OperatorSpec(BuiltinOperator.SOFTMAX, [0], [1], BuiltinOptions.SoftmaxOptions, [0, 1]),
            "undecided",
        ),
    ],
)
def test_an_operator_or_an_option_that_is_newer_than_our_schema_is_undecided(operator, outcome):
    assert verdict([X, Y], operator) == outcome


@pytest.mark.parametrize(
    ("shape", "width", "result", "outcome"),
    [
        ([-1, 3, 4], 12, "[x_dim0,5]", "accepted"),
        ([-1, 3, 4], 4, "[3*x_dim0,5]", "accepted"),
        ([3, 4], 12, "[1,5]", "undecided"),
    ],
)
def test_fully_connected_flattens_its_input(shape, width, result, outcome):
    tensors = [TensorSpec("x", shape), TensorSpec("w", [5, width]), Y]
    operator = OperatorSpec(BuiltinOperator.FULLY_CONNECTED, [0, 1, -1], [2])
    assert types(inspector.load(model(tensors, [operator])))["main/y"] == f"float32{result}"
    assert verdict(tensors, operator) == outcome


def test_tensors_without_names_of_their_own():
    axis = TensorSpec("x", [], np.int32(0).tobytes(), TensorType.INT32)
    data = model(
        [X, axis, Y._replace(name="")], [OperatorSpec(BuiltinOperator.CUMSUM, [0, 1], [2])]
    )
    assert list(types(inspector.load(data))) == ["main/x", "main/x#1", "main/tensor#2"]
    assert inspector.check(data).findings[0].at == "main/tensor#2"


def test_an_operator_without_its_result_is_wrong():
    axis = TensorSpec("axis", [1], np.int32(1).tobytes(), TensorType.INT32)
    operators = [
        OperatorSpec(BuiltinOperator.SUM, [0, 1], []),
        OperatorSpec(BuiltinOperator.TANH, [0], [2]),
    ]
    (finding,) = inspector.check(model([X, axis, Y], operators), batch={0: 0}).findings
    assert "there should be 1 result, not 0" in finding.message


@pytest.mark.parametrize(("inputs", "outputs"), [([2], [1]), ([0], [2]), ([0], [-1])])
def test_a_tensor_that_the_file_lacks_is_damage(inputs, outputs):
    with pytest.raises(ReadError, match="truncated or damaged"):
        load_bytes(model([X, Y], [OperatorSpec(BuiltinOperator.TANH, inputs, outputs)]))


@pytest.mark.parametrize("kept", [8, 200, -200])
def test_a_file_that_is_cut_short_gets_one_message(kept):
    with pytest.raises(ReadError, match="TFLite model, but it is truncated or damaged"):
        load_bytes(QUANTISED.read_bytes()[:kept])


def test_weights_are_not_copied(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "_MAPPED_FROM", 1)
    (path := tmp_path / "model.tflite").write_bytes(perceptron(16))
    load(QUANTISED)  # So that nothing is imported below.
    tracemalloc.start()
    try:
        assert load(path).opcodes == {"FULLY_CONNECTED": 100}
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()
