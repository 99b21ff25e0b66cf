"""What the cost pass rejects, warns of, and admits that it does not know."""

import os
import re
import shlex

import pytest

from inspector.errors import OptionError
from inspector.files.bundled import EXAMPLES
from inspector.model.document import Document
from tests.support import hlo, onnx_models
from tests.support.costs import GIB, H100, codes, example, figures, square

REPLICATED = (EXAMPLES / "cost" / "replicated_weights.mlir").read_text()
REMATERIALISED = (EXAMPLES / "cost" / "rematerialised.mlir").read_text()


def test_a_program_that_does_not_fit_names_its_largest_values_and_their_source():
    result = example("saved_activations").run("cost", H100)
    assert result.verdict == "rejected"
    assert "`%5#6` (24 GiB, make.py:27)" in result.findings[0].message
    assert "rematerialise" in result.findings[0].help
    assert example("saved_activations").run("cost", {"hardware": "h200"}).verdict == "accepted"


def test_splitting_the_weights_is_offered_and_gives_what_it_promises():
    document = example("replicated_weights")
    finding = document.run("cost", H100).findings[0]
    fixed = document.run("cost", H100 | finding.remedy.options)
    assert fixed.verdict == "accepted"
    assert re.search(r"GiB to ([\d.]+ GiB), so it now fits", finding.help)[1] in fixed.headline()
    assert "You pinned the layout of" in fixed.assumption()
    memory = fixed.extra_json()["memory"]
    assert memory["donated"] == memory["outputs"] == 8 * GIB


def test_the_pins_in_the_advice_can_be_typed_and_give_the_promised_peak():
    document = example("replicated_weights")
    advice = document.run("cost", H100).findings[0].help
    words = shlex.split(re.search(r"To try it: `(.*)`", advice)[1])
    assert set(words[::2]) == {"--pin"}
    fixed = document.run("cost", H100 | {"pin": tuple(words[1::2])})
    assert re.search(r"GiB to ([\d.]+ GiB), so it now fits", advice)[1] in fixed.headline()


def test_splitting_is_not_offered_if_it_would_still_not_fit():
    finding = example("replicated_weights").run("cost", {"hardware": "tpu-v5e"}).findings[0]
    assert finding.remedy is None
    assert "across the devices" in finding.help


def test_a_step_that_keeps_its_old_weights_is_told_to_donate_them():
    text = re.sub(r"jax\.buffer_donor|tf\.aliasing_output", "kept", REPLICATED)
    finding = Document.from_text(text).run("cost", {"hardware": "tpu-v5e"}).findings[0]
    assert finding.help.startswith("First donate the 64 GiB of arguments")


def test_a_near_thing_is_a_warning(tmp_path):
    (path := tmp_path / "mine.toml").write_text("memory_gib=48\nbandwidth_gb_s=900\nbf16_tflops=90")
    result = example("rematerialised").run("cost", {"hardware": str(path)})
    assert (result.verdict, codes(result)[0]) == ("accepted", "cost-nearly-full")
    assert "the mine" in result.headline()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("memory_gib = 8", "`bandwidth_gb_s` is missing"),
        ("memory = 8", "`memory` is not one of"),
        ("memory_gib = '8'", "without quotes"),
        ("memory_gib = 8e10", "too large for the unit"),
        ('{"memory_gib": 8}', "is not TOML"),
        ("memory_gib = nan", "should be a number above 0"),
        ("memory_gib = \n", "line 1"),
    ],
)
def test_a_wrong_hardware_file_is_explained(tmp_path, text, complaint):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(OptionError, match=complaint):
        square(1).run("cost", {"hardware": str(path)})


def test_unknown_hardware_lists_the_known():
    with pytest.raises(OptionError, match="h100, h200"):
        square(1).run("cost", {"hardware": "h1000"})


def test_weights_that_are_not_donated():
    kept = Document.from_text(re.sub(r"\{tf\.aliasing_output[^}]*\}", "", REMATERIALISED))
    (finding,) = kept.run("cost").findings
    assert finding.code.name == "cost-not-donated"
    assert "up to 24 GiB" in finding.message
    assert codes(example("rematerialised").run("cost")) == []


def test_an_input_that_merely_has_the_outputs_type_need_not_be_donated():
    document = hlo.document("x = f32[8192,8192] parameter(0)\ny = f32[8192,8192] tanh(x)")
    assert codes(document.run("cost")) == []


def test_work_that_every_device_repeats():
    document = Document.from_text(REPLICATED)
    assert codes(document.run("cost")) == []
    (finding,) = document.run("cost", {"pin": ("x=[-, -]",)}).findings
    assert finding.message.startswith("All 8 devices compute the same")
    assert "would save 87%" in finding.consequence or "would save 88%" in finding.consequence


@pytest.mark.parametrize("donation", [r"\g<0>", ""], ids=["donated", "not donated"])
def test_the_largest_batch_fits_and_a_larger_one_does_not(donation):
    text = re.sub(r"\{tf\.aliasing_output[^}]*\}", donation, REMATERIALISED)
    largest = figures(Document.from_text(text), **H100)["largest_batch"]
    for rows, verdict in ((largest, "accepted"), (largest * 102 // 100, "rejected")):
        resized = Document.from_text(text.replace("32768", str(rows)))
        assert resized.run("cost", H100).verdict == verdict


def test_an_unknown_op_is_named_until_a_rule_describes_it():
    document = hlo.document(
        'x = f32[8,8] parameter(0)\ny = f32[8,8] custom-call(x, x), custom_call_target="mine"'
    )
    result = document.run("cost", H100)
    assert result.verdict == "undecided"
    assert "`mine`" in result.findings[0].message
    assert "at least" in result.headline()
    assert figures(document, rule=("mine: i k, k j -> i j",))["flops"] == 2 * 8**3


def test_a_loop_of_unknown_length_is_named():
    result = square(None).run("cost")
    assert (result.verdict, codes(result)) == ("undecided", ["cost-unknown-loop"])


def test_the_largest_integer_is_no_bound_for_a_loop():
    result = square(2**31 - 1).run("cost")
    assert (result.verdict, codes(result)) == ("undecided", ["cost-unknown-loop"])


def test_a_size_for_a_static_graph_is_refused():
    with pytest.raises(OptionError, match="nothing to set"):
        square(2).run("cost", {"size": ("8",)})


def test_an_activation_outgrows_the_output_whose_buffer_it_borrows():
    product = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
    body = f"""
    x = f32[ROWS,8] parameter(0)
    up = f32[8,4096] parameter(1)
    wide = f32[4096,4096] parameter(2)
    h = f32[ROWS,4096] dot(x, up), {product}
    g = f32[8,4096] dot(x, h), lhs_contracting_dims={{0}}, rhs_contracting_dims={{0}}
    y = f32[4096,4096] dot(g, g), lhs_contracting_dims={{0}}, rhs_contracting_dims={{0}}
    z = f32[4096,4096] dot(y, wide), {product}
    """
    options = {**H100, "batch": ("x:0",)}
    largest = figures(hlo.document(body.replace("ROWS", "16")), **options)["largest_batch"]
    assert largest == pytest.approx(80 * GIB / 4 / 4104, rel=0.01)


def test_a_near_miss_is_hedged_unless_the_module_is_compiled(tmp_path):
    def finding(gib, header=""):
        card = tmp_path / f"{gib}.toml"
        card.write_text(f"memory_gib = {gib}\nbandwidth_gb_s = 1\nbf16_tflops = 1")
        text = hlo.module("x = f32[16384,8192] parameter(0)\ny = f32[16384,8192] tanh(x)")
        document = Document.from_text(text.replace("HloModule m", f"HloModule m{header}"))
        found = document.run("cost", {"hardware": str(card)}).findings[0]
        return f"{found.message} {found.help}".lower()

    for gib in (0.95, 1.05):
        assert "compile it" in finding(gib)
        assert "compile it" not in finding(gib, ", is_scheduled=true")
    assert "compile it" not in finding(0.5)


def test_an_edited_hardware_file_is_read_again(tmp_path):
    card, document = tmp_path / "card.toml", example("rematerialised")
    for gib, verdict in ((1, "rejected"), (1000, "accepted")):
        card.write_text(f"memory_gib = {gib}\nbandwidth_gb_s = 1\nbf16_tflops = 1")
        os.utime(card, (gib, gib))
        assert document.run("cost", {"hardware": str(card)}).verdict == verdict


def open_model():
    body = "h = Relu(x)\ny = MatMul(h, w)"
    return onnx_models.document(onnx_models.model("float[rows,1024] x, float[1024,16] w", body))


def test_an_open_size_is_named_until_it_has_a_value():
    result = open_model().run("cost")
    assert result.verdict == "undecided"
    assert "--size rows=N" in result.findings[0].help
    sized = open_model().run("cost", {"size": ("rows=64",), **H100})
    assert sized.verdict == "accepted"
    assert sized.extra_json()["flops"] == 64 * 1024 * (2 * 16 + 1)
    assert sized.extra_json()["largest_batch"] == pytest.approx(80 * GIB / 4 / 2064, rel=0.01)


def test_a_number_alone_sizes_the_inputs_unless_a_name_is_given():
    def flops(*sizes):
        return open_model().run("cost", {"size": sizes}).extra_json()["flops"]

    assert flops("64") == flops("rows=64") == flops("rows=64", "2") == 32 * flops("2")


@pytest.mark.parametrize(("size", "complaint"), [("n=4", "`rows`"), ("rows", "NAME=N")])
def test_a_wrong_size_is_explained(size, complaint):
    with pytest.raises(OptionError, match=complaint):
        open_model().run("cost", {"size": (size,)})


def test_pins_on_a_partitioned_module_are_said_to_change_nothing():
    body = "x = f32[8,8] parameter(0), sharding={devices=[2,1]<=[2]}\ny = f32[8,8] tanh(x)"
    document = Document.from_text(re.sub(r"ENTRY \S+", "ENTRY main_spmd", hlo.module(body)))
    for name in ("cost", "sharding"):
        result = document.run(name, {"pin": ("x={replicated}",)})
        assert "Your pins change nothing" in result.assumption()


def test_a_graph_without_scopes_is_summed_by_the_boxes_that_the_window_draws():
    product = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
    lines = ["h0 = f32[8,64] parameter(0)"]
    for i in range(40):
        lines += [
            f"u{i} = f32[64,256] parameter({2 * i + 1})",
            f"d{i} = f32[256,64] parameter({2 * i + 2})",
            f"a{i} = f32[8,256] dot(h{i}, u{i}), {product}",
            f"b{i} = f32[8,256] tanh(a{i})",
            f"c{i} = f32[8,64] dot(b{i}, d{i}), {product}",
            f"h{i + 1} = f32[8,64] add(c{i}, h{i})",
        ]
    tables = hlo.document("\n".join(lines)).run("cost").overview()
    by_scope = next(table for table in tables if table.title == "FLOPs by scope")
    assert "MLP" in by_scope.rows[0][0]


def test_a_loop_is_coloured_by_all_that_it_makes():
    result = square(3).run("cost")
    (loop,) = (node for node, op in enumerate(result.graph.ops) if op.kind == "while")
    assert result.badge(result.graph.outputs[loop][0]) == "1 MiB in all"


def test_an_output_has_its_own_size_though_its_op_makes_more():
    text = """
    func.func @main(%x: tensor<512x512xf32>) -> tensor<512xf32> {
      %both:2 = stablehlo.custom_call @mine(%x) : (tensor<512x512xf32>)
          -> (tensor<512x512xf32>, tensor<512xf32>)
      return %both#1 : tensor<512xf32>
    }"""
    result = Document.from_text(text).run("cost")
    assert [shown.badge for shown in result.outputs.values()] == ["2 KiB"]
