"""The benchmark's graphs are what it says they are, and its tables tell a miss."""

import lzma

import pytest

from benchmarks.__main__ import filled
from benchmarks.graphs import RECIPES, Graphs
from benchmarks.measuring import MeasurementError, cost_of
from benchmarks.tables import FAILED, Figure, Table
from inspector.model.document import Document


@pytest.mark.parametrize(
    ("name", "pass_name", "verdict"),
    [
        ("infer_1k.hlo", "batch", "accepted"),
        ("infer_1k.pb", "batch", "accepted"),
        ("infer_1k.mlir", "batch", "accepted"),
        ("calls_1k.mlir", "batch", "accepted"),
        ("faulty_1k.hlo", "batch", "rejected"),
    ],
)
def test_a_made_graph_has_its_size_and_verdict(tmp_path, name, pass_name, verdict):
    (path := tmp_path / name).write_bytes(RECIPES[name]())
    document = Document.open(path)
    assert not document.graph.problems
    assert 900 < len(document.graph.ops) < 1500
    assert document.run(pass_name).verdict.value == verdict


def test_the_made_archive_is_read_with_its_weights_as_constants(tmp_path):
    (path := tmp_path / "light.pt2").write_bytes(RECIPES[path.name]())
    document = Document.open(path)
    assert (len(document.graph.ops), len(document.graph.entry.parameters)) == (301, 1)
    assert document.run("batch").verdict.value == "accepted"


def test_a_given_graph_is_unpacked_rather_than_made(tmp_path):
    (given := tmp_path / "given").mkdir()
    (given / "infer_1k.hlo.xz").write_bytes(lzma.compress(b"mine"))
    graphs = Graphs(given, tmp_path)
    assert graphs["infer_1k.hlo"].read_bytes() == b"mine"
    assert not graphs.has("train_1k.hlo")


def test_a_command_that_fails_has_no_time(tmp_path):
    with pytest.raises(MeasurementError, match="exited 2, not 0"):
        cost_of("info", tmp_path / "missing.hlo")


def test_misses_and_failures_are_listed():
    slow, behind = Figure(2, " s", 1), Figure(2, "×", 3, more_is_better=True)
    table = Table(["a", "b"], {"row": [[slow, Figure(1, " s", 1)], [behind, FAILED]]})
    assert list(table.misses()) == [
        "row, a: **2.00 s (1)**",
        "row, b: **2.0× (3)**",
        "row, b: **failed**",
    ]


def test_writing_replaces_only_the_tables_that_were_measured():
    page = "<!-- a -->\nold\n<!-- end -->\ntext\n<!-- b -->\nkept\n<!-- end -->"
    assert filled(page, {"a": "new"}) == page.replace("old", "new")
