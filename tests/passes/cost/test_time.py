"""What limits each kernel, and what collectives add."""

import pytest

from inspector.diff.difference import compare
from inspector.diff.rows import format_facts
from inspector.files.bundled import hardware_names
from inspector.passes.cost.hardware import load_hardware
from tests.support import hlo
from tests.support.costs import H100, example, figures


def product(rows, dtype="bf16"):
    body = f"x = {dtype}[{rows},8192] parameter(0)\nw = {dtype}[8192,8192] parameter(1)\n"
    body += f"y = {dtype}[{rows},8192] dot(x, w), "
    body += "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
    return figures(hlo.document(body), **H100)


def test_a_large_product_is_bound_by_compute_and_a_thin_one_by_memory():
    large, thin = product(8192), product(1)
    assert large["time"]["memory_bound"] == thin["time"]["compute_bound"] == 0
    assert 1 < large["seconds"] / (2 * 8192**3 / 989e12) < 2
    assert 1 < thin["seconds"] / (2 * 8192**2 / 3.35e12) < 2


def time_by_scope(body):
    overview = hlo.document(body).run("cost", H100).overview()
    return next(table for table in overview if table.title == "Estimated time by scope")


def test_a_tiny_kernel_is_bound_by_its_launch():
    body = "x = f32[4] parameter(0)\ny = f32[4] tanh(x)"
    found = figures(hlo.document(body), **H100)
    assert found["time"]["launch_bound"] == found["seconds"]
    table = time_by_scope(body)
    assert dict(zip(table.header, table.rows[0], strict=True))["bound by"] == "launch"
    assert "memory" not in table.header


def test_a_token_takes_no_time():
    assert figures(hlo.document("t = token[] after-all()"), **H100)["seconds"] == 0


def test_a_scope_has_a_star_only_where_its_members_differ():
    scopes = ["net_1/layer_0", "net_1/layer_1", "net_1/head_2"]
    dots = (
        f"v{i + 1} = f32[4,4] dot(v{i}, v0), lhs_contracting_dims={{1}}, "
        f'rhs_contracting_dims={{0}}, metadata={{op_name="{scope}/dot"}}'
        for i, scope in enumerate(scopes)
    )
    table = time_by_scope("\n".join(["v0 = f32[4,4] parameter(0)", *dots]))
    assert [row[0] for row in table.rows] == ["net_1/layer_*", "net_1/head_2"]


def test_wider_floats_are_slower():
    assert product(8192, "f32")["seconds"] / product(8192)["seconds"] == pytest.approx(2, rel=0.01)


def test_a_lookup_reads_only_its_rows():
    body = "table = f32[1000000,256] parameter(0)\ni = s32[] parameter(1)\n"
    body += "y = f32[1,256] dynamic-slice(table, i, i), dynamic_slice_sizes={1,256}"
    assert figures(hlo.document(body), **H100)["seconds"] < 1e-5


def test_communication_gives_a_range():
    found = figures(example("replicated_weights"), **H100)
    time = found["time"]
    assert time["communication"] > found["traffic"]["bytes"] / 450e9 > 0
    assert time["overlapped"] == pytest.approx(found["seconds"] - time["communication"])


def test_there_is_no_time_without_hardware():
    assert figures(example("rematerialised"))["seconds"] is None


@pytest.mark.parametrize("name", hardware_names())
def test_each_shipped_device_multiplies_narrow_types_fastest(name):
    hardware = load_hardware(name.upper())
    assert hardware.matrix_rate(4) > hardware.matrix_rate(16) > hardware.matrix_rate(128)


def test_a_difference_gives_a_fused_value_in_figures():
    body = "x = f32[{0}] parameter(0)\nt = f32[{0}] negate(x)\ny = f32[{0}] negate(t)"
    before, after = (hlo.document(body.format(size)).run("cost", {}) for size in (4, 8))
    facts = format_facts(compare(before, after), after.names.find("t"))
    assert facts == ("16 B, 4 FLOP", "32 B, 8 FLOP")
