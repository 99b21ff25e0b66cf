"""Small graphs on which a real compiler or verifier has given the answer."""

from pathlib import Path

import pytest

from inspector.model.document import Document
from inspector.passes.exhibits import CodeBlock
from tests.support.sharded import collectives, hlo, layout

CASES = Path(__file__).parent / "compiler_cases"


def run(stem, pass_name):
    return Document.open(next(CASES.glob(f"{stem}.*"))).run(pass_name)


@pytest.mark.parametrize(
    ("stem", "kinds"),
    [
        ("top_k_over_split_vocabulary", {"all-gather"}),
        ("sort_of_split_vector", {"all-gather"}),
        ("grouped_conv", {"all-gather"}),
        ("label_pick_by_row_numbers", set()),
        ("scatter_updates_split_the_indices", {"all-reduce"}),
        ("copy_of_a_tuple_split", set()),
    ],
)
def test_the_partitioner_inserts_what_xla_does(stem, kinds):
    result = run(stem, "sharding")
    assert result.verdict == "accepted"
    assert {kind for kind, _ in collectives(result)} == kinds


@pytest.mark.parametrize(
    ("stem", "pass_name"),
    [
        ("rule_written_on_custom_call", "sharding"),
        ("two_device_orders", "sharding"),
        ("module_quoted_in_the_header", "collectives"),
        ("reduce_to_a_root", "collectives"),
        ("returns_a_bare_tuple_type", "fusion"),
        ("wrap_param_changes_dtype", "fusion"),
        ("branches_that_only_print", "fusion"),
        ("size_named_by_meta_var", "fusion"),
    ],
)
def test_what_the_compiler_takes_is_accepted(stem, pass_name):
    assert run(stem, pass_name).verdict == "accepted"


@pytest.mark.parametrize(
    ("stem", "pass_name", "cause"),
    [
        ("async_done_of_another_shape", "collectives", "is given `f32[8]`"),
        ("dynamic_root_is_a_float", "collectives", "32-bit integers of shape [1]"),
        ("groups_beyond_mesh", "collectives", "the program has 2 devices"),
        ("kernel_gets_another_dtype", "fusion", "of `float32`, but gets `float16`"),
        ("kernel_size_follows_from_its_input", "fusion", "of shape [15], but gets [16]"),
        ("in_place_result_of_another_size", "fusion", "overwrites `R.Tensor((8,)"),
    ],
)
def test_what_the_compiler_refuses_is_rejected(stem, pass_name, cause):
    result = run(stem, pass_name)
    assert result.verdict == "rejected"
    assert cause in result.findings[0].message


def test_a_future_must_hold_what_its_start_computes():
    text = (CASES / "async_done_of_another_shape.mlir").read_text()
    result = Document.from_text(text.replace("future<tensor<8x", "future<tensor<6x")).run(
        "collectives"
    )
    assert "computes `f32[8]`, but its future type declares `f32[6]`" in result.findings[0].message


def test_a_tuples_element_may_be_named_with_a_hash():
    result = hlo(
        """%x = f32[8,4]{1,0} parameter(0), sharding={devices=[8,1]<=[8]}
        %w = f32[8,4]{1,0} parameter(1), sharding={replicated}
        %pair = (f32[8,4]{1,0}, f32[8,4]{1,0}) tuple(%w, %x)
        %nest = ((f32[8,4]{1,0}, f32[8,4]{1,0})) tuple(%pair)
        %y = f32[8,4]{1,0} negate(%nest#0#1)
        ROOT %z = f32[8,4]{1,0} multiply(f32[8,4]{1,0} %pair#1, %y),
            sharding={devices=[8,1]<=[8]}"""
    )
    assert result.findings == []
    assert layout(result, "y") == layout(result, "pair#1") == layout(result, "x")


def test_an_element_that_a_tuple_lacks_is_an_error():
    result = hlo("x = f32[4] parameter(0)\nt = (f32[4]) tuple(x)\nROOT y = f32[4] negate(t#3)")
    assert "no element 3" in result.findings[0].message


def test_a_group_that_tvm_would_put_before_its_match_cast():
    (finding,) = run("symbol_bound_mid_group", "fusion").findings
    assert finding.help == "Move `sized` above `a`."


def test_a_symbol_that_is_defined_after_its_use_names_the_match_cast():
    lines = (CASES / "symbol_bound_mid_group.relax").read_text().splitlines()
    at = next(number for number, line in enumerate(lines) if "match_cast" in line)
    lines[at], lines[at + 1] = lines[at + 1], lines[at]
    result = Document.from_text("\n".join(lines)).run("fusion")
    assert result.findings[0].help.startswith("`sized` defines `k` too late")


def test_xlas_fusions_are_shown_as_its_own_and_in_hlo():
    result = run("long_reduce_optimised", "fusion")
    assert result.headline() == "XLA made 3 fusions."
    value = result.names.find("wrapped_reduce-window")
    assert result.badge(value) == "kLoop"
    (listing,) = (
        e for e in result.details(result.graph.producer[value]) if isinstance(e, CodeBlock)
    )
    assert "reduce-window(%param_0.1, %param_1)" in listing.text
    said = [*map(result.describe, range(len(result.graph.types))), result.assumption()]
    assert "TVM" not in " ".join([*said, *map(result.explain, result.rejected)])
