"""Branches and loops, over functions and as TensorFlow 1 wires them."""

import pytest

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
    types,
    verdict,
)

MIXED = "batch-rows-mixed"
FLAG = placeholder("flag", dtype=Raw("type: DT_BOOL"))
SWITCHED = [
    const("axis", 0),
    node("switch", "Switch", "x", "flag"),
    node("plain", "Tanh", "switch"),
    node("mixing", "Cumsum", "switch:1", "axis"),
    node("y", "Merge", "mixing", "plain"),
]
CALLED = [
    node("y", "If", "flag", "x", then_branch=func("a"), else_branch=func("b"), Tout=[FLOAT]),
    library(
        function("a", "v", [const("n", 0), node("w", "Cumsum", "v", "n:output:0")], "w:out:0"),
        function("b", "v", [], "v"),
    ),
]


@pytest.mark.parametrize("branches", [SWITCHED, CALLED], ids=["Switch", "If"])
@pytest.mark.parametrize(
    ("flag", "outcome"),
    [(FLAG, "rejected"), (const("flag", True), "rejected"), (const("flag", False), "accepted")],
)
def test_a_fault_counts_unless_its_branch_is_never_taken(branches, flag, outcome):
    assert verdict(flag, *branches)[0] == outcome


def test_a_merge_of_no_switch_has_no_rule():
    assert verdict(node("a", "Relu", "x"), node("y", "Merge", "a", "x"))[0] == "undecided"


def loop(*step, limit="three"):
    """`step` makes `next` from `now`. The body also reads the condition's constant."""
    nodes = [const("zero", 0), const("three", 3), node("limit", "Enter", limit, frame_name="f")]
    for name, start in (("i", "zero"), ("h", "x")):
        nodes += [
            node(f"{name}_in", "Enter", start, frame_name="f"),
            node(name, "Merge", f"{name}_in", f"{name}_back"),
            node(f"{name}_switch", "Switch", name, "goes_on"),
        ]
    return [
        *nodes,
        const("one", 1, "^i") + node("last", "Sub", "limit", "one"),
        node("less", "LessEqual", "i", "last") + node("goes_on", "LoopCond", "less"),
        node("count", "AddV2", "i_switch:1", "one") + node("i_back", "NextIteration", "count"),
        node("now", "Identity", "h_switch:1"),
        *step,
        node("h_back", "NextIteration", "next") + node("y", "Exit", "h_switch"),
    ]


def test_a_frame_becomes_a_loop():
    nodes = loop(node("next", "Tanh", "now"))
    assert types(graph(*nodes))["main/y"] == "float32[x_dim0,4]"
    assert verdict(*nodes) == ["accepted"]
    mixing = loop(const("axis", 0, "^now"), node("next", "Cumsum", "now", "axis"))
    assert verdict(*mixing) == ["rejected", (MIXED, "main/next")]


def test_a_loop_that_runs_once_for_each_element_of_the_batch():
    outcome, *findings = verdict(
        node("n", "Size", "x"), *loop(node("next", "Tanh", "now"), limit="n")
    )
    assert (outcome, findings[0][0]) == ("rejected", "batch-controls-flow")


def test_a_frame_of_another_form_is_not_accepted():
    nodes = [each.replace("LoopCond", "Identity") for each in loop(node("next", "Tanh", "now"))]
    assert verdict(*nodes)[0] != "accepted"


def test_a_list_takes_the_shape_of_what_a_loop_writes_and_keeps_its_length():
    step = [
        node("list", "TensorListSetItem", "members", "i", "v"),
        const("one", 1) + node("count", "AddV2", "i", "one:output:0"),
    ]
    test = [const("n", 5), node("less", "Less", "i", "n:output:0")]
    nodes = [
        const("zero", 0) + const("five", 5) + const("any", -1),
        node("empty", "TensorListReserve", "any", "five", element_dtype=FLOAT),
        node(
            "w", "While", "zero", "empty", "x", cond=func("test"), body=func("step"), T=[FLOAT] * 3
        ),
        node("Identity", "Identity", "y") + node("y", "TensorListStack", "w:1", "any"),
        library(
            function("test", "i members v", test, "less:z:0"),
            function("step", "i members v", step, "count:z:0", "list:output_handle:0", "v"),
        ),
    ]
    assert types(graph(*nodes))["main/y"] == "float32[5,x_dim0,4]"
    assert verdict(*nodes) == ["accepted", ("batch-output-axis", "step/list")]
