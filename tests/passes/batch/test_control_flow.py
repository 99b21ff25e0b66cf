import pytest

from inspector.model.document import Document
from tests.support.hlo import batch, errors, fact

STATE = "(f32[4,4], f32[4,4], f32[4,4])"


def loop(step, test="ROOT go = pred[] constant(true)", start="broadcast(zero), dimensions={}"):
    """The input takes two iterations to reach the first element, which is the output."""
    unpack = f"s = {STATE} parameter(0)\n" + "".join(
        f"s{i} = f32[4,4] get-tuple-element(s), index={i}\n" for i in range(3)
    )
    return batch(
        f"x = f32[4,4] parameter(0)\nz = f32[4,4] {start}\n"
        f"t = {STATE} tuple(z, z, x)\nw = {STATE} while(t), condition=test, body=step\n"
        "y = f32[4,4] get-tuple-element(w), index=0",
        f"test {{\n{unpack}{test}\n}}\n"
        f"step {{\n{unpack}{step}\nROOT r = {STATE} tuple(n, s2, s2)\n}}",
    )


def test_a_loops_state_becomes_batched_at_its_fixed_point():
    result = loop("n = f32[4,4] tanh(s1)")
    assert (result.verdict, fact(result, "y")["axis"], fact(result, "z")["axis"]) == (
        "accepted",
        0,
        0,
    )


def test_a_fault_that_shows_only_in_a_later_iteration_is_found():
    assert errors(loop("n = f32[4,4] reverse(s1), dimensions={0}")) == [("batch-rows-mixed", "n")]


def test_a_first_state_whose_rows_differ_is_one_finding_at_the_loop():
    result = loop("n = f32[4,4] tanh(s1)", start="iota(), iota_dimension=0")
    assert (errors(result), len(result.findings)) == ([("batch-size-built-in", "w")], 1)


def test_a_state_that_changes_its_axis_is_a_conflict():
    result = loop("t = f32[4,4] transpose(s0), dimensions={1,0}\nn = f32[4,4] add(t, s1)")
    assert errors(result) == [("batch-axis-conflict", "n")]


def test_a_condition_that_reads_the_rows_is_a_fault():
    result = loop(
        "n = f32[4,4] tanh(s1)",
        "k = f32[] constant(0)\nm = f32[] reduce(s0, k), dimensions={0,1}, to_apply=sum\n"
        "ROOT go = pred[] compare(m, k), direction=LT",
    )
    assert errors(result) == [("batch-controls-flow", "m")]


def test_a_function_has_its_own_facts_at_each_call():
    result = batch(
        "x = f32[4,4] parameter(0)\nw = f32[4,4] parameter(1)\n"
        "a = f32[4,4] call(w), to_apply=flip\nb = f32[4,4] call(x), to_apply=flip\n"
        "y = f32[4,4] dot(b, a), lhs_contracting_dims={1}, rhs_contracting_dims={0}",
        "flip {\np = f32[4,4] parameter(0)\nROOT r = f32[4,4] reverse(p), dimensions={0}\n}",
    )
    assert errors(result) == [("batch-rows-mixed", "r")]
    assert result.names.calls(result.findings[0].node) == ["main/b"]
    assert fact(result, "main/a>flip/r")["state"] == "unbatched"


def open_sized(lines):
    text = f"""func.func @main(%x: tensor<?x6xf32>) -> tensor<?x6xf32> {{
      %b = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x6xf32>) -> tensor<i32>
      %b1 = stablehlo.reshape %b : (tensor<i32>) -> tensor<1xi32>
      %six = stablehlo.constant dense<6> : tensor<1xi32>
      %shape = stablehlo.concatenate %b1, %six, dim = 0
        : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
      {lines}
      %y = stablehlo.add %x, %k : tensor<?x6xf32>
      return %y : tensor<?x6xf32>
    }}"""
    return Document.from_text(text).run("batch").verdict


SPREAD = (
    "%k = stablehlo.dynamic_broadcast_in_dim %v, %shape, dims = []"
    " : (tensor<f32>, tensor<2xi32>) -> tensor<?x6xf32>"
)


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        ("%v = stablehlo.constant dense<1.0> : tensor<f32>\n" + SPREAD, "accepted"),
        ("%v = stablehlo.convert %b : (tensor<i32>) -> tensor<f32>\n" + SPREAD, "rejected"),
        (
            "%k = stablehlo.dynamic_iota %shape, dim = 1 : (tensor<2xi32>) -> tensor<?x6xf32>",
            "accepted",
        ),
        (
            "%k = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<2xi32>) -> tensor<?x6xf32>",
            "rejected",
        ),
        (
            "%k = stablehlo.dynamic_reshape %x, %shape"
            " : (tensor<?x6xf32>, tensor<2xi32>) -> tensor<?x6xf32>",
            "accepted",
        ),
    ],
)
def test_an_open_batch_size_may_shape_values_but_not_be_data(lines, verdict):
    assert open_sized(lines) == verdict


@pytest.mark.parametrize(
    ("last", "faults"), [("tanh(g38)", []), ("reverse(g38), dimensions={0}", ["h39"])]
)
def test_the_batch_reaches_the_last_stage_of_a_long_pipeline(last, faults):
    state = f"({', '.join(['f32[4,4]'] * 40)})"
    stages = [*(f"tanh(g{max(i - 1, 0)})" for i in range(39)), last]
    body = [f"g{i} = f32[4,4] get-tuple-element(s), index={i}" for i in range(40)]
    body += [f"h{i} = f32[4,4] {stage}" for i, stage in enumerate(stages)]
    body.append(f"ROOT r = {state} tuple({', '.join(f'h{i}' for i in range(40))})")
    result = batch(
        "x = f32[4,4] parameter(0)\nz = f32[4,4] broadcast(zero), dimensions={}\n"
        f"t = {state} tuple(x{', z' * 39})\nw = {state} while(t), condition=test, body=step\n"
        "y = f32[4,4] get-tuple-element(w), index=39",
        f"test {{\ns = {state} parameter(0)\nROOT go = pred[] constant(true)\n}}\n"
        + "\n".join(["step {", f"s = {state} parameter(0)", *body, "}"]),
    )
    assert [name for _, name in errors(result)] == faults
    assert fact(result, "h38")["axis"] == 0
    assert faults or fact(result, "y")["axis"] == 0


def test_an_asynchronous_copy_keeps_the_batch():
    result = batch(
        "x = f32[4,8] parameter(0)\n"
        "s = (f32[4,8], f32[4,8], u32[]) copy-start(x)\n"
        "y = f32[4,8] copy-done(s)"
    )
    assert (result.verdict, fact(result, "y")["axis"]) == ("accepted", 0)
