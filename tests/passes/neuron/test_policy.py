import json
from pathlib import Path

import pytest

from inspector.files.bundled import EXAMPLES
from inspector.model.document import Document
from inspector.report.data import check_json
from tests.support.hlo import document, errors

KEYS = Path(__file__).parent / "keys"
NEURON = {"policy": "neuron"}
SEEDED = (
    "x = f32[4,2] parameter(0)\nw = f32[2,2] constant({{1,2},{3,4}})\n"
    "h = f32[4,2] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}\n"
)


@pytest.mark.parametrize(
    "case", json.loads((KEYS / "cases.json").read_text()), ids=lambda c: c["file"]
)
def test_the_decision_is_the_one_that_neurons_own_code_made(case):
    opened = Document.open(KEYS / case["file"])
    got = check_json(opened.file, "batch", opened.run("batch", NEURON))
    assert (got["verdict"], got["reason"]) == (case["verdict"], case.get("reason"))
    for name, wanted in case.get("values", {}).items():
        assert wanted.items() <= got["values"][name].items(), name
    for finding in got["findings"]:
        assert finding["severity"] != "error" or (finding["at"] and finding["help"])


def test_a_rejection_names_the_op_at_which_the_spread_stopped():
    result = document(SEEDED + "s = f32[4,2] sine(h)\ny = f32[4,2] tanh(s)").run("batch", NEURON)
    assert errors(result) == [("neuron-no-rule", "s")]
    assert "Neuron rejects this, but it is batchable" in result.summary()
    edges = [
        (result.names.short(r.source), result.names.short_of_node(r.target))
        for r in result.rejected
    ]
    assert edges == [("w", "h"), ("h", "s")]


def test_a_wrong_acceptance_is_a_warning_that_leaves_the_verdict_alone():
    result = document(
        SEEDED + "r = f32[4,2] reverse(h), dimensions={0}\ny = f32[4,2] add(h, r)"
    ).run("batch", NEURON)
    assert result.verdict == "accepted"
    assert result.summary() == "Neuron accepts this, but rows mix at `r`."
    assert [finding.code.name for finding in result.findings] == ["neuron-wrongly-accepts"]


def test_seeds_that_never_meet_are_grouped_and_warned_of():
    result = Document.open(KEYS / "two-towers.hlo").run("batch", NEURON)
    assert "neuron-seeds-apart" in [finding.code.name for finding in result.findings]
    assert [row[2] for row in result.overview()[0].rows] == ["yes", "no"]


def test_a_dilated_convolution_is_outlined_with_its_multiplier():
    result = Document.open(EXAMPLES / "batch" / "neuron_dilated_convolution.hlo").run(
        "batch", NEURON
    )
    assert [(group.name, len(group.nodes)) for group in result.groups()] == [
        ("dilated convolution ×2", 6)
    ]


def test_another_format_is_undecided_and_told_how_to_export_hlo():
    result = Document.open(EXAMPLES / "batch" / "classifier.mlir").run("batch", NEURON)
    assert result.verdict == "undecided"
    assert "as_text('hlo', debug_info=True)" in result.findings[0].help


def test_a_graph_with_a_seed_but_no_input_or_output_is_rejected():
    body = SEEDED.replace("parameter(0)", "constant({...})") + "y = () tuple()"
    result = document(body).run("batch", NEURON)
    assert (result.verdict, result.extra_json()["reason"]) == ("rejected", "no-io-batch-axis")


def test_many_weights_are_one_error_after_the_others_and_each_has_its_why():
    layers = "".join(
        f"w{i} = f32[2,2] parameter({i})\nh{i} = f32[4,2] dot(h{i - 1}, w{i}), "
        "lhs_contracting_dims={1}, rhs_contracting_dims={0}\n"
        for i in range(1, 5)
    )
    body = f"h0 = f32[4,2] parameter(0)\n{layers}y = f32[4,2] sine(h4)"
    result = document(body).run("batch", NEURON)
    assert errors(result) == [("neuron-no-rule", "y"), ("neuron-operand-not-linked", "w1")]
    assert "stops at `h3`" in result.why(result.names.find("w3"))[-1].message


def test_a_seed_that_a_call_hides_is_named():
    result = document(
        "a = f32[4,2] parameter(0)\ny = f32[4,2] call(a), to_apply=layer", f"layer {{\n{SEEDED}}}"
    ).run("batch", NEURON)
    assert errors(result) == [("neuron-no-seed", "y")]
    assert "`h` is inside the `call` `y`" in result.findings[0].message


def dilated(inner):
    """TensorFlow's space-to-batch, around an op that makes `inner` from `merged`."""
    return document(f"""x = f32[5,4,3] parameter(0)
        split = f32[5,2,2,3] reshape(x)
        gathered = f32[2,5,2,3] transpose(split), dimensions={{2,0,1,3}}
        merged = f32[10,2,3] reshape(gathered), metadata={{op_name="SpaceToBatchND"}}
        {inner}
        unmerged = f32[2,5,2,3] reshape(inner), metadata={{op_name="BatchToSpaceND"}}
        y = f32[5,2,2,3] transpose(unmerged), dimensions={{1,2,0,3}}""").run("batch", NEURON)


def test_a_dilated_convolution_s_weight_has_a_fix_of_its_own():
    result = dilated("""w = f32[1,3,3] parameter(1)
        inner = f32[10,2,3] convolution(merged, w), window={size=1}, dim_labels=b0f_0io->b0f""")
    fixes = {finding.code.name: finding.help for finding in result.findings}
    assert "Add a seed after it" in fixes["neuron-condition-failed"]
    assert "Freeze weights" in fixes["neuron-operand-not-linked"]


def test_space_to_batch_around_another_op_is_named():
    result = dilated(
        "inner = f32[10,2,3] reduce-window(merged, zero), window={size=1x1x1}, to_apply=sum"
    )
    assert "space-to-batch" in result.findings[0].help


def test_neurons_reason_comes_before_a_second_opinion_that_agrees():
    result = document(SEEDED + "y = f32[4,2] reverse(h), dimensions={0}").run(
        "batch", {**NEURON, "batch": ("x:0",)}
    )
    assert result.summary().index("Propagation stops") < result.summary().index("rejects it too")
