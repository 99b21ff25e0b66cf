import shutil
import tracemalloc
from pathlib import Path

import pytest

import inspector
from inspector.cli import run
from inspector.errors import ReadError
from inspector.files.bundled import EXAMPLES
from inspector.readers import unpacking
from inspector.readers.load import load, load_bytes
from inspector.readers.tensorflow.schema import messages
from tests.support.jaxlib import remove_jaxlib, replace_jaxlib
from tests.support.reading import SAMPLES

RANKER = EXAMPLES / "batch" / "normalised_over_all_axes"
SERVED = SAMPLES / "served.pbtxt"
JAX2TF = Path(__file__).with_name("jax2tf.pb")
X, Y = "tensor<?x4xf32>", "tensor<?x3xf32>"


def saved_model(path):
    return messages()["SavedModel"].FromString(path.read_bytes())


def test_each_signature_is_a_module_of_what_it_needs():
    info = inspector.load(SERVED).info()
    assert [(m["name"], m["ops"]) for m in info["modules"]] == [
        ("serving_default", 5),
        ("average", 7),
    ]
    assert info["ops"] == 7
    assert inspector.check(SERVED, batch={"pixels": 0}).verdict == "accepted"
    average = inspector.load(SERVED, module="average")
    assert inspector.check(average, batch={"rows": 0}).verdict == "rejected"


def test_a_folder_opens_with_the_source_lines_beside_its_graph():
    (finding,) = inspector.check(RANKER).findings
    line = (RANKER.parent / "make_tensorflow.py").read_text().splitlines()
    assert "l2_normalize" in line[int(finding.source.removeprefix("make_tensorflow.py:")) - 1]


def test_damaged_debug_info_costs_only_the_source_lines(tmp_path):
    shutil.copytree(RANKER, tmp_path, dirs_exist_ok=True)
    (tmp_path / "debug" / "saved_model_debug_info.pb").write_bytes(b"\xff")
    graph = inspector.load(tmp_path)
    assert "cannot be read" in graph.file.notes[0]
    assert inspector.check(graph).findings[0].source is None


def test_the_listing_has_a_typed_line_for_each_node():
    file = load(RANKER)
    (parameter,) = file.modules[0].entry.parameters
    line = "serving_default_tokens: int32[tokens_dim0,12] = Placeholder(shape=[?,12])"
    assert file.line(parameter.line).strip() == line
    assert "text" not in vars(file)  # Quoting one line formats no other.
    assert file.text.splitlines()[parameter.line - 1].strip() == line


def test_a_finding_does_not_list_the_calls_that_only_wrap_the_signature(capsys):
    assert inspector.check(RANKER).findings[0].calls
    run(["check", "batch", str(RANKER)])
    assert "calls:" not in capsys.readouterr().out


def test_its_variables_shape_what_it_restores():
    report = inspector.check(RANKER, "restore")
    restored = [
        v["type"] for name, v in report.to_json()["values"].items() if "/RestoreV2:" in name
    ]
    assert (report.verdict, list(report.findings)) == ("accepted", [])
    assert "tensor<8x16xf32>" in restored


def test_without_signatures_its_functions_are_the_modules():
    proto = saved_model(RANKER / "saved_model.pb")
    (meta_graph,) = proto.meta_graphs
    del meta_graph.signature_def[:]
    del meta_graph.graph_def.node[:]
    graph = inspector.load(proto.SerializeToString())
    assert "no signatures" in graph.file.notes[0]
    assert inspector.check(graph).verdict == "rejected"


def test_a_file_that_is_cut_short_is_never_accepted():
    data = (SAMPLES / "saved_scan.pb").read_bytes()
    for kept in range(100, len(data), 997):
        try:
            (module, *_) = load_bytes(data[:kept]).modules
        except ReadError as error:
            assert "truncated" in str(error) or kept == 100
        else:
            assert [problem.code for problem in module.problems] == ["file-cut-short"]


def test_frozen_weights_are_not_copied_or_taken_for_zeros(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "_MAPPED_FROM", 1)
    graph_def = messages()["GraphDef"]()
    tensor = graph_def.node.add(name="w", op="Const").attr.add(key="value").value.tensor.add()
    tensor.dtype, tensor.tensor_content = 1, b"\1" * (8 << 20)
    tensor.tensor_shape.dim.add(size=2 << 20)
    (path := tmp_path / "frozen.pb").write_bytes(graph_def.SerializeToString())
    load(SERVED)  # So that nothing is imported below.
    tracemalloc.start()
    try:
        (weights,) = load(path).modules[0].entry.ops
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()
    assert weights.attributes["literal"].elements is None


@pytest.mark.parametrize(("axis", "outcome"), [(1, "accepted"), (0, "rejected")])
def test_the_batch_is_followed_into_an_xla_call_module(axis, outcome, monkeypatch, tmp_path):
    text = f"""func.func @main(%x: {X}) -> {Y} {{
      %w = stablehlo.constant dense<1.0> : tensor<4x3xf32>
      %0 = stablehlo.dot %x, %w : ({X}, tensor<4x3xf32>) -> {Y}
      %1 = stablehlo.reverse %0, dims = [{axis}] : {Y}
      return %1 : {Y}
    }}"""
    replace_jaxlib(monkeypatch, tmp_path, f"print({text!r})")
    graph = inspector.load(JAX2TF)
    assert inspector.check(graph).verdict == outcome
    (reverse,) = (op for op in graph.document.graph.ops if op.kind == "reverse")
    assert "stablehlo.reverse" in graph.file.text.splitlines()[reverse.line - 1]


def test_without_jaxlib_it_opens_and_says_what_to_install(monkeypatch):
    remove_jaxlib(monkeypatch)
    report = inspector.check(JAX2TF)
    assert report.verdict == "undecided"
    assert sum("pip install jaxlib" in finding.message for finding in report.findings) == 1
