import pytest

from inspector.files.bundled import EXAMPLES
from inspector.model.document import Document
from inspector.passes.exhibits import Tone
from tests.support.collectives import HLO_GLOBAL, check, codes_of, hlo

SUM = "r = f32[4,6] all-reduce(x), to_apply=add"


def example(name):
    return Document.open(EXAMPLES / "collectives" / name).run("collectives")


def node(result, name):
    return result.graph.producer[result.names.find(name)]


@pytest.mark.parametrize(
    ("header", "options", "counts"),
    [
        (", replica_count=2, num_partitions=4", {}, (2, 4)),
        (", replica_count=2, num_partitions=4", {"replicas": 3}, (3, 4)),
        (", num_partitions=4", {}, (1, 4)),
        ("", {"replicas": 3}, (3, 1)),
        ("", {}, (None, None)),
    ],
)
def test_each_count_is_the_options_or_the_modules(header, options, counts):
    result = check(hlo(SUM, header=header), **options)
    assert [result.extra_json()[key] for key in ("replicas", "partitions")] == list(counts)


def test_unknown_counts_name_the_options_and_offer_some_that_work():
    text = hlo(f"{SUM}, replica_groups=[2,4]<=[8], {HLO_GLOBAL}")
    result = check(text)
    (note,) = result.findings
    assert result.verdict == "undecided"
    assert "--replicas" in note.message and "--partitions" in note.message
    assert check(text, **note.remedy.options).verdict == "accepted"


def test_a_module_without_collectives_needs_no_counts():
    result = check(hlo("r = f32[4,6] add(x, y)"))
    assert (result.verdict, result.headline()) == ("accepted", "There are no collectives.")


def test_a_foreign_collective_is_undecided_by_name():
    text = """func.func @main(%x: tensor<4xf32>) {
      %0 = "tf.XlaAllReduce"(%x) : (tensor<4xf32>) -> tensor<4xf32>
      %1 = "tf.XlaAllReduce"(%0) : (tensor<4xf32>) -> tensor<4xf32>
      return
    }"""
    result = check(text, replicas=2)
    assert (result.verdict, codes_of(result)) == ("undecided", ["not-understood"])
    assert "tf.XlaAllReduce" in result.summary()


def test_a_function_that_is_called_twice_is_blamed_once():
    text = """HloModule m, replica_count=2
    f {
      p = f32[4] parameter(0)
      ROOT g = f32[4] all-gather(p), dimensions={0}
    }
    ENTRY main {
      x = f32[4] parameter(0)
      a = f32[4] call(x), to_apply=f
      ROOT b = f32[4] call(a), to_apply=f
    }"""
    result = check(text)
    assert codes_of(result) == ["result-mismatch"]
    assert [result.categories[colour].tone for colour in result.colours].count(Tone.FAULT) == 2
    inside_a_kernel = check(
        text.replace("call(", "custom-call(").replace(
            "to_apply=f", 'custom_call_target="k", called_computations={f}'
        )
    )
    assert [finding.line for finding in inside_a_kernel.findings] == [4]


def test_groups_and_arrows_are_drawn_on_the_grid():
    result = example("four_modes.mlir")
    gather, ring = (result.details(node(result, name))[0] for name in ("replicas", "ring"))
    assert gather.rows == ring.rows == ((0, 1, 2, 3), (4, 5, 6, 7))
    assert gather.groups == ((0, 4), (1, 5), (2, 6), (3, 7))
    assert (7, 4) in ring.arrows and not ring.groups


def test_an_id_that_does_not_exist_is_drawn_outside_the_grid():
    result = example("permute_past_the_last_device.mlir")
    picture = result.details(result.findings[0].node)[0]
    assert picture.rows == ((0, 1, 2),)
    assert (2, 3) in picture.arrows


def test_the_table_leads_to_each_op_and_its_source():
    result = example("partitioned_layer.hlo")
    table = result.overview()[-1]
    assert [row[-1] for row in table.rows] == ["layer.py:21", "layer.py:23", "layer.py:25"]
    assert list(table.nodes) == [node(result, name) for name in ("weights", "summed", "loss")]


def test_why_goes_from_the_operand_through_the_mode_to_the_shape():
    result = example("four_modes.mlir")
    first, mode, _, devices, last = (s.message for s in result.why(result.names.find("both")))
    assert "f32[4,8]" in first and "cross_replica_and_partition" in mode
    assert "[0,4,1,5,2,6,3,7]" in devices and "f32[32,8]" in last


def test_edges_say_what_one_device_receives():
    result = example("partitioned_layer.hlo")
    labels = [label.text for label in result.edge_labels()]
    assert labels == ["all-gather 128 KiB", "reduce-scatter 24 KiB", "all-reduce 7 B"]
    assert result.communication() == (128 + 24) * 1024 + 7
    assert check(hlo(SUM)).communication() is None
