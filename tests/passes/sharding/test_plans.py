"""Whole steps: the plan that is recognised, and the one finding that each mistake gets."""

import lzma
import re
from functools import cache
from pathlib import Path

import pytest

from inspector.files.bundled import EXAMPLES
from inspector.model.document import Document
from inspector.passes.sharding.explanation.summary import format_fall
from tests.support.sharded import DOT, shardy, use_everything

TRANSPOSED = (EXAMPLES / "sharding" / "transposed_spec.mlir").read_text()
SWAP = '*.down=P("model", "data")'


def step_text(name):
    return lzma.decompress(
        (Path(__file__).parent / "steps" / f"{name}.mlir.xz").read_bytes()
    ).decode()


@cache
def step(name):
    return Document.from_text(step_text(name))


def warnings(result):
    return [finding for finding in result.findings if finding.severity != "note"]


def only_warning(document, *pins):
    """The one warning, after checking that its remedy leaves none."""
    result = document.run("sharding", {"pin": pins})
    (finding,) = warnings(result)
    assert finding.gist in result.headline()
    assert warnings(document.run("sharding", finding.remedy.options)) == []
    return finding


@pytest.mark.parametrize(
    ("name", "plan"),
    [
        ("small-resnet-data", "Data parallel 8"),
        ("1b-zero1", "Data parallel 8 with ZeRO-1"),
        ("small-recommender", "Data parallel 8 with split embedding tables"),
        ("1b-megatron-sp", "Data parallel 2 × tensor and sequence parallel 8"),
        ("small-ring-attention", "FSDP 2 × context parallel 4"),
        ("experts", "FSDP 2 × expert parallel 8"),
        ("small-pipeline", "Data parallel 2 × pipeline parallel 4"),
        ("small-decode", "Data parallel 2 × tensor parallel 4"),
    ],
)
def test_a_sound_step_has_its_plan_and_no_warning(name, plan):
    result = step(name).run("sharding")
    assert (result.headline(), warnings(result)) == (f"{plan}: no shardings conflict.", [])


def test_a_transposed_spec_is_one_finding_for_all_layers():
    document = Document.from_text(TRANSPOSED)
    finding = only_warning(document)
    assert finding.code.name == "sharding-spec-transposed"
    assert (document.names.short(finding.value), len(finding.copies)) == ("params.layer_0.down", 1)
    assert finding.remedy.options == {"pin": ('params.layer_*.down=P("model", "data")',)}
    use_everything(document.run("sharding"))


def test_a_fall_that_rounding_would_hide_is_given_as_a_difference():
    assert format_fall(4 << 30, 2 << 30) == "to 2 GiB"
    assert format_fall(4 << 30, (4 << 30) - (6 << 20)) == "by 6 MiB"


def test_names_are_not_needed():
    nameless = re.sub(r'loc\("(params|opt_state|batch)[^)]*\)', "loc(unknown)", TRANSPOSED)
    nameless = nameless.replace('"data"', '"x"').replace('"model"', '"y"')
    document = Document.from_text(nameless)
    finding = only_warning(document)
    assert (finding.code.name, document.names.short(finding.value)) == (
        "sharding-spec-transposed",
        "%arg2",
    )
    assert document.run("sharding").headline().startswith("FSDP 2 × tensor parallel 4")


@pytest.mark.parametrize(
    ("mistake", "code", "subject"),
    [
        ("opt_state.*=P()", "sharding-optimizer-state", "opt_state.trace.embedding"),
        ("params.layer_1.up=P()", "sharding-large-replicated", "params.layer_1.up"),
    ],
)
def test_a_mistake_is_reported_at_its_cause(mistake, code, subject):
    document = Document.from_text(TRANSPOSED)
    finding = only_warning(document, SWAP, mistake)
    assert (finding.code.name, document.names.short(finding.value)) == (code, subject)


def test_constraints_that_leave_the_batch_out_are_one_finding():
    pins = [f"main/{name}=P()" for name in (7, 22, 37, 49, 70, 91)]
    finding = only_warning(Document.from_text(TRANSPOSED), SWAP, *pins)
    assert (finding.code.name, len(finding.copies)) == ("batch-split-lost", 5)


def test_two_mistakes_are_two_findings():
    result = Document.from_text(TRANSPOSED).run("sharding", {"pin": ("opt_state.*=P()",)})
    found = {finding.code.name for finding in warnings(result)}
    assert found == {"sharding-spec-transposed", "sharding-optimizer-state"}


def test_replicated_moments_are_fixed_to_the_traffic_of_the_sound_step():
    document = step("8b-replicated-adam")
    finding = only_warning(document)
    assert finding.code.name == "sharding-optimizer-state"
    fixed = document.run("sharding", finding.remedy.options).extra_json()["traffic"]["bytes"]
    assert fixed == pytest.approx(31_102_070_859, rel=0.01)  # As XLA compiles the sound step.


def test_forgotten_constraints_are_traced_to_the_embedding():
    finding = only_warning(step("8b-no-constraints"))
    assert finding.code.name == "batch-split-lost"
    assert "takes the axis from `params.embedding`" in finding.message
    assert 'P("fsdp", None, None)' in finding.help


def test_a_split_stack_of_layers():
    finding = only_warning(step("small-decode"), 'params.up=P("tensor")', 'params.down=P("tensor")')
    assert finding.code.name == "sharding-layer-axis"
    assert 'P(None, "tensor", None)` for `params.down' in finding.help


@pytest.mark.parametrize(
    "spec", ['P(None, "data", "tensor")', 'P(None, "data", None, None, "tensor")']
)
def test_a_cache_split_on_the_wrong_dimension(spec):
    finding = only_warning(step("small-decode"), f"cache.*={spec}")
    assert finding.code.name == "sharding-cache-split"
    assert 'P(None, "data", None, "tensor", None)' in finding.help


def test_one_odd_layer_is_blamed_and_not_the_batch_split_that_it_costs():
    specs = ["{}, {}", "{}, {}", '{}, {"d"}', "{}, {}"]
    arguments = ['%h0: t<64x8> s[{"d"}, {}] loc("x")']
    arguments += [f'%w{n}: t<8x8> s[{s}] loc("params.layer_{n}")' for n, s in enumerate(specs)]
    lines = [
        f"%h{n + 1} = {DOT.format(f'%h{n}', f'%w{n}', '64x8', '8x8', '64x8')}" for n in range(4)
    ]
    result = shardy(", ".join(arguments), "\n".join([*lines, "return %h4 : t<64x8>"]), "t<64x8>")
    (finding,) = result.findings
    assert finding.code.name == "sharding-spec-odd"
    assert finding.remedy.options == {"pin": ("params.layer_2=P()",)}


def test_an_axis_that_splits_nothing_is_named():
    arguments = '%x: t<8x8> s[{"d"}, {}], %w: t<8x8> s[{}, {}]'
    body = f"%0 = {DOT.format('%x', '%w', '8x8', '8x8', '8x8')}\nreturn %0 : t<8x8>"
    result = shardy(arguments, body, "t<8x8>")
    assert result.headline() == "Data parallel 2: no shardings conflict."
    assert "does not use `m`" in result.summary()
