"""The forms that a model comes in: its structure, its weights, and what may be wrong with it."""

import subprocess
import sys
import tracemalloc

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from inspector.errors import ReadError
from inspector.graph.ir import Op
from inspector.progress import CancelledError
from inspector.readers.load import load, load_bytes, load_text
from inspector.readers.onnx.tensors import StoredTensor
from tests.support.onnx_models import document, ints, model, result_type
from tests.support.reading import SAMPLES, all_ops, meaning, ops_by_name

STEP = """b (int64 i, bool go, float[] h) => (bool on, float[] g, float[] seen) {
    on = Identity(go) g = Add(h, x) seen = Tanh(g) }"""
LOOP = f"""n = Constant<value_int=5>() t = Constant<value=bool{{1}}>()
    z, y = Loop(n, t, x) <body={STEP}>"""


def dense(width):
    proto = model("float[1,512] x", "y = MatMul(x, w)")
    proto.graph.initializer.append(numpy_helper.from_array(np.ones((512, width), "f"), "w"))
    return proto


def test_a_text_proto_and_a_binary_one_give_the_same_graph():
    text, binary = load(SAMPLES / "tagger.textproto"), load(SAMPLES / "tagger.onnx")
    assert list(map(meaning, all_ops(text))) == list(map(meaning, all_ops(binary)))
    assert binary.is_listing
    assert "Reshape(" in binary.text.split("\n")[ops_by_name(binary)["flat"].line - 1]


def test_onnxs_own_syntax_gives_the_same_graph():
    printed = onnx.printer.to_text(onnx.load(SAMPLES / "tagger.onnx"))
    text, binary = load_text(f"Model:\n{printed}\nDone\n"), load(SAMPLES / "tagger.onnx")
    assert list(map(meaning, all_ops(text))) == list(map(meaning, all_ops(binary)))
    with pytest.raises(ReadError, match="at line 8: Expected"):
        load_text("Model:\n" + printed.replace("flat = ", "flat "))
    with pytest.raises(ReadError, match="truncated"):
        load_text(printed[:300])


def test_a_binary_model_is_read_without_the_slow_imports_of_onnx_and_numpy():
    script = """if True:
        import sys, inspector
        inspector.load(sys.argv[1])
        assert not {"onnx", "numpy"} & sys.modules.keys()
        import onnx
        assert inspector.readers.onnx.protos.ModelProto is onnx.ModelProto
    """
    subprocess.run([sys.executable, "-c", script, SAMPLES / "tagger.onnx"], check=True)


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("name", ["BOOL", "INT8", "UINT32", "INT64", "FLOAT16", "DOUBLE"])
def test_elements_are_read_however_they_are_stored(name, raw):
    number = getattr(onnx.TensorProto, name)
    array = np.array([1, 0], onnx.helper.tensor_dtype_to_np_dtype(number))
    proto = onnx.helper.make_tensor("t", number, [2], array.tobytes() if raw else array, raw)
    assert list(StoredTensor(proto).literal.elements) == [1, 0]


def test_a_constant_of_strings_has_a_shape():
    proto = model("float[1] x", 'y = Constant<value_strings=["é", "b"]>()')
    assert (
        str(ops_by_name(load_bytes(proto.SerializeToString()))["y"].results[0].type) == "string[2]"
    )


def test_weights_are_never_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr("inspector.readers.unpacking._MAPPED_FROM", 1 << 20)
    onnx.save(dense(4096), tmp_path / "large.onnx")
    load(SAMPLES / "tagger.onnx")  # Imports take memory too.
    tracemalloc.start()
    file = load(tmp_path / "large.onnx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert str(ops_by_name(file)["y"].results[0].type) == "float32[1,4096]"
    assert peak < (tmp_path / "large.onnx").stat().st_size / 8


def test_external_data_may_be_missing(tmp_path):
    onnx.save(dense(8), tmp_path / "m.onnx", save_as_external_data=True, location="weights")
    (tmp_path / "weights").unlink()
    file = load(tmp_path / "m.onnx")
    assert str(ops_by_name(file)["y"].results[0].type) == "float32[1,8]"
    assert not file.modules[0].problems


def test_a_file_that_breaks_off_in_its_weights_shows_its_nodes():
    file = load_bytes(dense(64).SerializeToString()[:50_000])
    assert [problem.code for problem in file.modules[0].problems] == ["file-cut-short"]
    assert ops_by_name(file)["y"].opcode == "MatMul"


def test_nodes_may_come_in_any_order():
    assert result_type("float[2,3] x", "y = Transpose(a) a = Relu(x)") == "float32[3,2]"


def test_an_undefined_value_is_a_problem():
    problems = document(model("float[2] x", "y = Add(x, ghost)")).file.modules[0].problems
    assert [problem.code for problem in problems] == ["undefined-value"]


def test_a_local_function_has_the_shapes_and_attributes_of_each_call():
    function = """<domain: "local", opset_import: ["": 21]>
        twice <along> (v) => (r) { r = Concat<axis: int = @along>(v, v) }"""
    body = "a = local.twice<along=0>(x) y = local.twice<along=1>(a)"
    assert result_type("float[2,3] x", body, function) == "float32[4,6]"


def test_a_private_operator_has_the_shape_on_record():
    assert result_type("float[2] x", "y = local.Private(x)") == "float32[99]"


def test_a_branch_that_sizes_decide_gives_its_own_shape():
    body = """s = Shape<end=1>(x) c = Equal(s, two)
        y = If(c) <then_branch = t () => (float[] a) { a = Transpose(x) },
                   else_branch = e () => (float[] b) { b = Identity(x) }>"""
    assert result_type("float[2,3] x", ints("two", 2) + body) == "float32[3,2]"
    assert result_type("float[n,3] x", ints("two", 2) + body) == "float32[?,?]"


@pytest.mark.parametrize(("going", "steps"), [("Identity", "5"), ("Not", "?")])
def test_a_loop_stacks_one_result_for_each_step(going, steps):
    assert result_type("float[2,3] x", LOOP.replace("Identity", going)) == f"float32[{steps},2,3]"


def test_a_listing_keeps_its_types_after_formatting_was_cancelled(monkeypatch):
    def cancelled(op):
        raise CancelledError

    file = load(SAMPLES / "tagger.onnx")
    with monkeypatch.context() as patch, pytest.raises(CancelledError):
        patch.setattr(Op, "location", property(cancelled))
        file.line(all_ops(file)[0].line)
    assert file.text == load(SAMPLES / "tagger.onnx").text
