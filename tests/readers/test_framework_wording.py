"""Messages about a framework's file use the names that its user knows."""

from inspector.cli import run
from inspector.diff.difference import compare
from inspector.diff.rows import tables
from inspector.files.bundled import EXAMPLES
from inspector.graph.outputs import output_name
from inspector.model.document import Document
from tests.support.fx import batch, printed
from tests.support.reading import SAMPLES

RANKER = EXAMPLES / "batch" / "normalised_over_all_axes"
QUANTISED = EXAMPLES / "batch" / "converted_at_batch_one.tflite"


def test_an_output_goes_by_its_signature_key(capsys):
    for path in (RANKER, QUANTISED):
        result = Document.open(path).run("fusion", {})
        key = output_name(result.graph, 0)
        assert "PartitionedCall" not in key
        assert result.names.find(key) == result.graph.entry.results[0]
        run(["info", str(path)])
        assert capsys.readouterr().out.partition("Outputs\n")[2].splitlines()[0].endswith(key)


def test_a_difference_leaves_out_the_calls_that_tell_nothing_apart():
    document = Document.open(RANKER)
    before, after = (document.run("batch", o) for o in ({}, {"allow": ("batch-axis-reduced",)}))
    found = tables(compare(before, after), 100, document.file)
    names = [row[0] for table in found for row in table.rows]
    assert names
    assert not any(">" in name for name in names)


def test_a_brief_name_finds_its_value():
    for path in (RANKER, SAMPLES / "saved_scan.pb", SAMPLES / "many_forms.mlir"):
        result = Document.open(path).run("fusion", {})
        names = result.names
        for node in result.graph.entry.nodes:
            for value in result.graph.outputs[node]:
                assert names.find(names.brief(value)) == names.find(names.full(value))


def test_advice_for_pytorch_says_dim():
    for call in ("y: f32[] = aten.max.default(x)", "y: f32[s7, 4] = aten.softmax.int(x, 0)"):
        (finding,) = batch(printed("x: f32[s7, 4]", call, "return (y,)")).findings
        assert "`dim" in finding.help


def test_a_node_of_a_text_proto_is_quoted_with_its_name(tmp_path, capsys):
    path = tmp_path / "graph.pbtxt"
    path.write_text(
        'node {\n name: "x"\n op: "Placeholder"\n attr {\n'
        ' key: "dtype" value { type: DT_FLOAT }\n}\n'
        ' attr { key: "shape" value { shape { dim { size: -1 } } } }\n}\n'
        'node { name: "y" op: "Tanh" input: "x" }\n'
    )
    run(["check", "cost", str(path)])
    assert 'node { name: "x" op: "Placeholder" ... }' in capsys.readouterr().out
