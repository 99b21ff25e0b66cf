"""What a GraphDef's nodes, names and attributes are taken to mean."""

import pytest

import inspector
from inspector.errors import ReadError
from tests.support.graph_defs import (
    FLOAT,
    Raw,
    const,
    func,
    function,
    graph,
    library,
    node,
    placeholder,
    shape,
    types,
    verdict,
)

NO_RULE = "batch-op-unknown"


def sliced(begin, end, strides, /, **masks):
    bounds = const("begin", begin) + const("end", end) + const("strides", strides)
    masks = {f"{name}_mask": mask for name, mask in masks.items()}
    return bounds + node("y", "StridedSlice", "x", "begin", "end", "strides", **masks)


@pytest.mark.parametrize(
    ("nodes", "type_", "outcome"),
    [
        (sliced([0, -1], [0, 0], [1, 1], begin=1, end=1, shrink_axis=2), "[x_dim0]", "accepted"),
        (sliced([0, 0, 1], [0, 0, 3], [1] * 3, new_axis=1, ellipsis=2), "[1,x_dim0,2]", "accepted"),
        (sliced([0, 0], [0, 0], [1, -1], begin=3, end=3), "[x_dim0,4]", "accepted"),
        (sliced([0], [0], [-1], begin=1, end=1), "[x_dim0,4]", "rejected"),
        (sliced([0], [1], [1], shrink_axis=1), "[4]", "rejected"),
    ],
)
def test_strided_slices(nodes, type_, outcome):
    assert types(graph(nodes))["main/y"] == f"float32{type_}"
    assert verdict(nodes)[0] == outcome


def test_operands_that_come_before_the_data():
    nodes = const("axis", 1) + node("y", "Split", "axis", "x", num_split=2)
    assert types(graph(nodes))["main/y:1"] == "float32[x_dim0,2]"


def test_nodes_may_be_in_any_order():
    assert verdict(node("z", "Tanh", "y"), node("y", "Relu", "x")) == ["accepted"]


@pytest.mark.parametrize(
    "nodes",
    [
        node("y", "Frobnicate", "x"),
        node("y", "Softmax", "x", axis=0),
        const("b", [1.0] * 4) + node("y", "BiasAdd", "x", "b", data_format="CN"),
    ],
)
def test_an_op_or_an_attribute_that_is_not_known_is_undecided(nodes):
    assert verdict(nodes) == ["undecided", (NO_RULE, "main/y")]


def test_annotations_and_numbers_change_nothing():
    assert verdict(node("y", "LeakyRelu", "x", alpha=0.3, T=FLOAT, _class=["a"])) == ["accepted"]


def test_the_shape_on_record_counts_only_where_none_is_inferred():
    stale = node("y", "Relu", "x", _output_shapes=[shape(3, 4)])
    found = types(graph(stale, node("z", "Frobnicate", "y", _output_shapes=[shape(-1, 9)])))
    assert (found["main/y"], found["main/z"]) == ("float32[x_dim0,4]", "?[?,9]")


def test_rows_that_pass_through_a_variable_are_not_lost():
    nodes = [
        node("v", "VarHandleOp", dtype=FLOAT, shape=shape(4)),
        const("axis", 0) + node("sum", "Sum", "x", "axis"),
        node("write", "AssignVariableOp", "v", "sum"),
        node("read", "ReadVariableOp", "v", "^write", dtype=FLOAT),
        node("y", "Sub", "x", "read"),
    ]
    assert verdict(*nodes)[0] == "undecided"
    assert verdict(*nodes[::3], nodes[4], node("write", "NoOp")) == ["accepted"]


def test_outputs_are_what_nothing_reads():
    nodes = [node("a", "Relu", "x"), node("b", "Tanh", "x"), node("sizes", "Shape", "x")]
    nodes += [const("spare", 1), placeholder("unused_control_flow_input_1", 2)]
    entry = graph(*nodes).module.entry
    assert ([v.name for v in entry.results], len(entry.parameters)) == (["a", "b"], 1)
    traced = graph(*nodes, node("Identity_1", "Identity", "a"), node("Identity", "Identity", "b"))
    assert [value.name for value in traced.module.entry.results] == ["Identity", "Identity_1"]


def test_a_function_names_results_by_their_argument():
    body = [const("k", 2), node("top", "TopKV2", "a", "k:output:0")]
    call = node("y", "PartitionedCall", "x", f=func("f"), Tout=[Raw("type: DT_INT32")])
    loaded = graph(call, library(function("f", "a", body, "top:indices:0")))
    assert [value.name for value in loaded.module.functions[1].results] == ["top:1"]
    assert types(loaded)["main/y"] == "int32[x_dim0,2]"


def test_a_finding_has_its_line_in_the_text():
    body = [const("axis", 0), node("sum", "Cumsum", "a", "axis:output:0")]
    loaded = graph(node("y", "f", "x"), library(function("f", "a", body, "sum:out:0")))
    (finding,) = inspector.check(loaded, batch={"x": 0}).findings
    assert loaded.file.text.splitlines()[finding.line].strip() == 'name: "sum"'


@pytest.mark.parametrize(
    ("nodes", "code"),
    [
        (node("y", "Relu", "gone"), "undefined-value"),
        (node("y", "AddV2", "x", "z") + node("z", "Relu", "y"), "undefined-value"),
        (node("y", "Relu", "x") * 2, "ill-formed"),
        (const("c", [1.0] * 3) + node("y", "AddV2", "x", "c"), "shape-mismatch"),
        (node("y", "PartitionedCall", "x", f=func("gone"), Tout=[FLOAT]), "undefined-function"),
        (
            node("y", "f", "x") + library(function("f", "a", [node("b", "f", "a")], "b:r0:0")),
            "recursive-call",
        ),
    ],
)
def test_a_wrong_graph_opens_with_a_finding(nodes, code):
    outcome, *findings = verdict(nodes)
    assert outcome != "accepted"
    assert code in dict(findings)


def test_nodes_without_ops_are_no_graph():
    with pytest.raises(ReadError, match="lacks ops"):
        inspector.load('node {\n  name: "a"\n}\n')


@pytest.mark.parametrize(
    ("sharding", "tiles"),
    [
        (r"\010\003\032\002\002\001\"\002\000\001", (((0, 3), (0, 4)), ((3, 6), (0, 4)))),
        ("", (((0, 6), (0, 4)),) * 2),
    ],
)
def test_a_serialized_sharding_feeds_the_sharding_pass(sharding, tiles):
    annotated = node("y", "Relu", "w", _XlaSharding=Raw(f's: "{sharding}"'))
    loaded = inspector.load(placeholder("w", 6, 4) + annotated + node("z", "Tanh", "y"))
    report = inspector.check(loaded, "sharding", devices=2).to_json()
    assert report["placements"][report["values"]["main/z"]["placement"]] == tiles


def test_a_sharding_that_cannot_be_read_is_a_finding():
    report = inspector.check(graph(node("y", "Relu", "x", _XlaSharding="x")), "sharding")
    assert (report.verdict, report.findings[0].at) == ("rejected", "main/y")


def test_tensorflow_1_restores_to_both_kinds_of_variable():
    names = Raw('tensor { dtype: DT_STRING tensor_shape { dim { size: 2 } } string_val: "a" }')
    loaded = graph(
        node("names", "Const", value=names),
        node("r", "RestoreV2", "names", "names", "names", dtypes=[FLOAT, FLOAT]),
        node("a", "VarHandleOp", dtype=FLOAT, shape=shape(4, 2)),
        node("b", "VariableV2", dtype=FLOAT, shape=shape(2)),
        node("to_a", "AssignVariableOp", "a", "r") + node("to_b", "Assign", "b", "r:1"),
    )
    values = inspector.check(loaded, "restore").to_json()["values"]
    restored = [values[name]["type"] for name in ("main/r", "main/r:1")]
    assert restored == ["tensor<4x2xf32>", "tensor<2xf32>"]
