"""The table of parameters: its tree, its CSV and its place in the report."""

import csv
import re

from inspector.cli import run
from inspector.files.bundled import EXAMPLES
from inspector.model.document import Document
from inspector.passes.exhibits import parameters_in
from inspector.report.csv_text import table_csv

STEP = EXAMPLES / "sharding" / "transposed_spec.mlir"


def tree_of(text):
    return parameters_in(Document.from_text(text).run("sharding").overview())


def test_the_tree_has_totals_and_state_beside_each_parameter():
    tree = tree_of(STEP.read_text())
    parameters, *others = tree.sections
    assert [section[0].label for section in others] == ["Other inputs: batch", "Outputs: result"]
    assert [(row.depth, *row.cells) for row in parameters[:5]] == [
        (0, "Parameters: params", "10 arrays, 41.9M", "", "20 MiB", "", "20 MiB"),
        (1, "embedding", "f32[8192,1024]", 'P("model", "data")', "4 MiB", "1 × same", "4 MiB"),
        (1, "head", "f32[1024,8192]", 'P("data", "model")', "4 MiB", "1 × same", "4 MiB"),
        (1, "layer_0", "4 arrays, 12.6M", "", "6 MiB", "", "6 MiB"),
        (2, "down", "f32[4096,1024]", 'P("data", "model")', "2 MiB", "1 × same", "2 MiB"),
    ]
    flagged = [row.names[0] for row in tree.rows if row.is_flagged and row.names]
    assert flagged == ["params.layer_0.down", "params.layer_1.down"]


def test_a_few_inputs_get_no_table():
    assert tree_of((EXAMPLES / "sharding" / "megatron_mlp.mlir").read_text()) is None


def test_the_csv_has_exact_bytes_and_follows_pins(tmp_path):
    output = tmp_path / "parameters.csv"
    assert run(["report", str(STEP), "-o", str(output), "--pin", "params.head=P()"]) == 0
    records = {row["name"]: row for row in csv.DictReader(output.read_text().splitlines())}
    assert list(records["opt_state.trace.head"].values())[1:] == [
        *("optimizer state", "params.head", "f32[1024,8192]", "P()"),
        *[str(4 * 1024 * 8192)] * 2,
    ]
    assert records["result.params.head"]["belongs_to"] == "params.head"
    assert records["result.params.head"]["spec"] == "P()"


def test_a_name_is_no_formula_in_a_spreadsheet():
    tree = tree_of(STEP.read_text().replace("\"params['head']\"", '"=1+params"'))
    assert "\n'=1+params," in table_csv(tree.records)


def test_the_report_of_a_training_step_leads_with_sharding(tmp_path):
    step, output = tmp_path / "step.mlir", tmp_path / "report.html"
    step.write_text(STEP.read_text().replace("['head']", "['<i>']"))
    assert run(["report", str(step), "-o", str(output)]) == 0
    page = output.read_text()
    assert re.findall(r'<section id="(\w+)"', page)[:2] == ["sharding", "batch"]
    assert "Parameters: params" in page
    assert "<i>" not in page
