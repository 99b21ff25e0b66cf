"""The benchmark's graphs are what it says they are, and its tables tell a miss."""

import lzma

import pytest

from benchmarks import formats, shapes
from benchmarks.__main__ import filled
from benchmarks.graphs import RECIPES, Graphs
from benchmarks.measuring import MeasurementError, cost_of
from benchmarks.tables import FAILED, Figure, Section, Table
from inspector.cli import run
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


@pytest.mark.parametrize("name", formats.WRITERS)
def test_every_format_holds_the_same_chain(tmp_path, name):
    (path := tmp_path / "chain").write_bytes(formats.WRITERS[name](6))
    document = Document.open(path)
    assert [op.kind for op in document.graph.module.entry.ops].count("add") == 3
    assert document.run("batch").verdict.value == "accepted"


@pytest.mark.parametrize("case", shapes.CASES, ids=lambda case: case.make.__name__)
def test_each_shape_gives_the_status_that_the_benchmark_expects(tmp_path, case):
    content = case.make(16)
    (path := tmp_path / "graph").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    command = "info" if case.command == "render" else case.command
    assert run([*command.split(), str(path)]) == case.status


def test_only_the_chosen_rows_are_measured_and_a_failure_spoils_one():
    def fail():
        raise MeasurementError("no")

    section = Section(["a", "b"], {"x1": fail, "x2": lambda: [["1"], ["2"]], "y": pytest.fail})
    assert section.measure("x").rows == {"x1": [[FAILED], []], "x2": [["1"], ["2"]]}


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
        "row, a: **2.00 s, which misses 1 s**",
        "row, b: **2.0×, which misses 3×**",
        "row, b: **failed**",
    ]


def test_writing_replaces_only_the_tables_that_were_measured():
    page = "<!-- a -->\nold\n<!-- end -->\ntext\n<!-- b -->\nkept\n<!-- end -->"
    assert filled(page, {"a": "new"}) == page.replace("old", "new")
