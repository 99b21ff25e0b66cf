import gzip

import numpy as np
import onnx
import pytest
from google.protobuf import text_format
from onnx.reference import ReferenceEvaluator

from inspector.cli import run
from tests.rewrite.onnx_models import FLATTEN, MENDABLE, UNMENDABLE, model, rows


@pytest.fixture
def rebatch(tmp_path):
    def write(proto, size, status=0):
        source, output = tmp_path / "in.onnx", tmp_path / f"{size}.onnx"
        onnx.save(proto, source)
        assert command(source, size, output) == status
        return onnx.load(output) if output.exists() else None

    return write


def command(source, size, output):
    return run(["rebatch", str(source), "--batch", "x:0", "--size", str(size), "-o", str(output)])


def sizes(info):
    return [dim.dim_param or dim.dim_value for dim in info.type.tensor_type.shape.dim]


def assert_same_rows(original, rebatched, count):
    old, *rest = ({"N": 4, "seq": 5}.get(size, size) for size in sizes(original.graph.input[0]))
    x = np.random.default_rng(0).normal(size=(count, *rest)).astype("f")
    got = ReferenceEvaluator(rebatched).run(None, {"x": x})
    for row in range(count):
        wanted = ReferenceEvaluator(original).run(None, {"x": x[[row] * old]})
        for actual, desired in zip(got, wanted, strict=True):
            assert len(actual) == count
            np.testing.assert_allclose(actual[row], desired[0], 1e-4, 1e-4, strict=True)


@pytest.mark.parametrize(("size", "counts"), [(3, [3]), ("rows", [1, 7])])
@pytest.mark.parametrize("name", MENDABLE)
def test_the_rows_are_the_same_at_another_size(rebatch, name, size, counts):
    rebatched = rebatch(MENDABLE[name], size)
    onnx.checker.check_model(rebatched, full_check=True)
    assert sizes(rebatched.graph.input[0])[0] == sizes(rebatched.graph.output[0])[0] == size
    for count in counts:
        assert_same_rows(MENDABLE[name], rebatched, count)


@pytest.mark.parametrize("name", UNMENDABLE)
def test_what_would_change_the_results_is_refused(rebatch, capsys, name):
    proto, reason = UNMENDABLE[name]
    assert rebatch(proto, "batch", status=1) is None
    assert reason in " ".join(capsys.readouterr().out.split())


def test_recorded_shapes_follow_the_batch_and_no_other_axis(rebatch):
    recorded = {i.name: sizes(i) for i in rebatch(MENDABLE["heads_merged"], "n").graph.value_info}
    assert (recorded["a"], recorded["c"]) == (["n", 3, 2, 4], ["2*n", 3, 4])


def test_a_constant_that_nothing_else_reads_is_replaced(rebatch):
    graph = rebatch(MENDABLE["flatten"], "batch").graph
    assert [node.op_type for node in graph.node] == ["Reshape", "MatMul"]
    assert [onnx.numpy_helper.to_array(t).tolist() for t in graph.initializer[1:]] == [[-1, 6]]


def test_a_name_that_another_axis_has_is_refused(rebatch, capsys):
    assert rebatch(MENDABLE["open_sequence"], "seq", status=2) is None
    assert "another axis of `x` is called `seq`" in capsys.readouterr().err


def heavy():
    text = (
        "(float[4,2,3] x) => (float[4,900] y) { f = Reshape(x, s) m = MatMul(f, w) y = Add(m, b) }"
    )
    return model(text, s=[4, 6], w=(6, 900), b=rows(4, 900))


def test_large_weights_are_copied_byte_for_byte(rebatch):
    original = heavy()
    assert rebatch(original, 2).graph.initializer[0] == original.graph.initializer[1]


@pytest.mark.parametrize("one_file", [True, False])
@pytest.mark.parametrize("folder", ["from", "to"])
def test_external_weights_are_shared_or_copied(tmp_path, folder, one_file):
    source, output = tmp_path / "from/in.onnx", tmp_path / folder / "out.onnx"
    for path in (source, output):
        path.parent.mkdir(exist_ok=True)
    onnx.save(heavy(), source, save_as_external_data=True, all_tensors_to_one_file=one_file)
    assert command(source, 3, output) == 0
    assert output.with_name("out.onnx.data").exists() == (folder == "to")
    assert_same_rows(heavy(), onnx.load(output), 3)


def test_the_weights_are_never_overwritten(tmp_path):
    source, weights = tmp_path / "in.onnx", tmp_path / "weights"
    onnx.save(heavy(), source, save_as_external_data=True, location=weights.name)
    before = weights.read_bytes()
    assert command(source, 3, weights) == 2
    assert weights.read_bytes() == before


def test_weights_outside_the_models_folder_are_not_copied(tmp_path, capsys):
    proto, source = model(FLATTEN, s=[4, 6], w=(6, 5)), tmp_path / "in.onnx"
    onnx.external_data_helper.set_external_data(proto.graph.initializer[1], "../elsewhere")
    source.write_bytes(proto.SerializeToString())
    assert command(source, 3, tmp_path / "out.onnx") == 2
    assert "outside the model's folder" in capsys.readouterr().err


@pytest.mark.parametrize(("linked", "status"), [(["weights"], 2), (["weights", "in.onnx"], 0)])
def test_a_link_to_weights_is_followed_only_to_the_models_folder(tmp_path, capsys, linked, status):
    real, links = tmp_path / "real", tmp_path / "links"
    for folder in (real, links):
        folder.mkdir()
    onnx.save(heavy(), real / "in.onnx", save_as_external_data=True, location="weights")
    for name in linked:
        (links / name).symlink_to(real / name)
    if "in.onnx" not in linked:
        (real / "in.onnx").rename(links / "in.onnx")
    assert command(links / "in.onnx", 3, tmp_path / "out.onnx") == status
    assert ("outside the model's folder" in capsys.readouterr().err) == (status == 2)
    assert (tmp_path / "out.onnx.data").exists() == (status == 0)


def test_weights_are_not_copied_for_standard_output(tmp_path, monkeypatch, capfdbinary):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "from").mkdir()
    onnx.save(heavy(), "from/in.onnx", save_as_external_data=True, location="weights")
    assert command("from/in.onnx", 3, "-") == 0
    printed, said = capfdbinary.readouterr()
    assert b"Its weights stay in `weights`" in said
    assert [path.name for path in tmp_path.iterdir()] == ["from"]
    (tmp_path / "from/out.onnx").write_bytes(printed)
    assert_same_rows(heavy(), onnx.load("from/out.onnx"), 3)


def test_a_text_proto_stays_text_and_a_compressed_model_is_unpacked(tmp_path):
    original, source, output = heavy(), tmp_path / "in", tmp_path / "out"
    source.write_text(text_format.MessageToString(original))
    assert command(source, 3, output) == 0
    assert_same_rows(original, text_format.Parse(output.read_text(), onnx.ModelProto()), 3)
    source.write_bytes(gzip.compress(original.SerializeToString()))
    assert command(source, 3, output) == 0
    assert_same_rows(original, onnx.load_from_string(output.read_bytes()), 3)


def test_a_model_that_is_cut_short_is_not_written(tmp_path):
    source, output = tmp_path / "in.onnx", tmp_path / "out.onnx"
    source.write_bytes(heavy().SerializeToString()[:-12])
    assert command(source, 3, output) != 0
    assert not output.exists()
