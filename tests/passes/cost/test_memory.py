"""The memory of small programs, whose right figures can be worked out on paper."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.model.document import Document
from tests.support import hlo, onnx_models
from tests.support.costs import MIB, codes, example, figures, square

PRODUCT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
X = "x = f32[512,512] parameter(0)\n"


def memory(text):
    """In MiB, the size of one `f32[512,512]`."""
    found = figures(Document.from_text(text))["memory"]
    return {key: round(size / MIB, 2) for key, size in found.items() if key != "at_peak"}


def compiled(body, functions="", header=""):
    return hlo.module(body, functions).replace(
        "HloModule m", f"HloModule m, is_scheduled=true{header}"
    )


def test_elementwise_ops_are_fused_and_take_no_memory():
    text = hlo.module(
        X + "a = f32[512,512] tanh(x)\nb = f32[512,512] add(a, x)\nc = f32[512,512] negate(b)"
    )
    assert memory(text) == {"arguments": 1, "outputs": 1, "donated": 0, "temporary": 0, "peak": 2}


def test_a_temporary_borrows_the_output_until_that_is_written():
    chain = X + "".join(
        f"{new} = f32[512,512] dot({old}, x), {PRODUCT}\n"
        for old, new in zip("xabc", "abcd", strict=True)
    )
    assert memory(hlo.module(chain))["temporary"] == 2  # `a` borrows, and `b` and `c` overlap.


def test_reading_a_shape_needs_none_of_the_data():
    product = f"a = f32[512,512] dot(x, x), {PRODUCT}\n"
    size = "n = s32[] get-dimension-size(a), dimensions={0}"
    assert memory(hlo.module(X + product + size))["temporary"] == 0


@pytest.mark.parametrize(("second", "reductions"), [("add", 1), ("maximum", 2)])
def test_reductions_are_repeats_only_if_their_bodies_are_alike(second, reductions):
    reduce = """%{0} = "stablehlo.reduce"(%x, %zero) ({{
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %c = stablehlo.{1} %a, %b : tensor<f32>
        stablehlo.return %c : tensor<f32>
      }}) {{dimensions = array<i64: 1>}} : (tensor<8x8xf32>, tensor<f32>) -> tensor<8xf32>"""
    text = f"""func.func @main(%x: tensor<8x8xf32>, %zero: tensor<f32>)
        -> (tensor<8xf32>, tensor<8xf32>) {{
      {reduce.format(0, "add")}
      {reduce.format(1, second)}
      return %0, %1 : tensor<8xf32>, tensor<8xf32>
    }}"""
    assert figures(Document.from_text(text))["flops"] == 64 * reductions


def test_dead_and_repeated_ops_are_free():
    twice = "".join(f"{name} = f32[512,512] dot(x, x), {PRODUCT}\n" for name in ("a", "b"))
    dead = f"dead = f32[512,512] dot(a, a), {PRODUCT}\n"
    found = figures(hlo.document(X + twice + dead + "y = f32[512,512] add(a, b)"))
    assert found["flops"] == 2 * 512**3 + 512**2


@pytest.mark.parametrize(
    "header", [", input_output_alias={ {}: (0, {}, may-alias) }", ", buffer_donor={ (0, {}) }"]
)
def test_a_donated_argument_is_updated_in_place(header):
    body = (
        X + "row = f32[1,512] parameter(1)\ni = s32[] parameter(2)\n"
        "y = f32[512,512] dynamic-update-slice(x, row, i, i)"
    )
    assert memory(compiled(body))["peak"] == 2
    assert memory(compiled(body, header=header))["peak"] == 1


def test_a_compiled_module_stores_all_that_it_does_not_fuse():
    steps = "a = f32[512,512] tanh({})\nb = f32[512,512] negate(a)\nc = f32[512,512] sine(b)\n"
    steps += "ROOT d = f32[] reduce(c, {}), dimensions={{0,1}}, to_apply=sum\n"
    fused = (
        "f {\np = f32[512,512] parameter(0)\nq = f32[] parameter(1)\n"
        + steps.format("p", "q")
        + "}"
    )
    assert memory(compiled(X + steps.format("x", "zero")))["temporary"] == 2
    assert (
        memory(compiled(X + "y = f32[] fusion(x, zero), kind=kInput, calls=f", fused))["temporary"]
        == 0
    )


BRANCHES = f"""
small {{
  p = f32[512,512] parameter(0)
  ROOT r = f32[512,512] dot(p, p), {PRODUCT}
}}
large {{
  q = f32[512,512] parameter(0)
  s = f32[512,512] dot(q, q), {PRODUCT}
  ROOT t = f32[512,512] dot(s, q), {PRODUCT}
}}
"""


def test_only_the_dearest_branch_counts():
    body = X + "c = pred[] parameter(1)\n"
    body += "y = f32[512,512] conditional(c, x, x), true_computation=small, false_computation=large"
    found = figures(hlo.document(body, BRANCHES))
    assert found["flops"] == 2 * 2 * 512**3
    assert found["memory"]["temporary"] == MIB


def test_a_loop_multiplies_the_operations_but_not_the_memory():
    short, long = (figures(square(steps)) for steps in (2, 200))
    assert short["memory"] == long["memory"]
    assert round(long["flops"] / short["flops"]) == 100


def test_rematerialising_trades_operations_for_memory():
    saved, redone = (figures(example(name)) for name in ("saved_activations", "rematerialised"))
    assert (
        redone["memory"]["at_peak"]["activations"] < saved["memory"]["at_peak"]["activations"] / 5
    )
    assert redone["flops"] / saved["flops"] == pytest.approx(7 / 6, rel=0.01)


def test_the_weights_in_an_onnx_file_are_arguments():
    model = onnx_models.model("float[4,2] x", "y = MatMul(x, w)")
    model.graph.initializer.add(name="w", dims=[2, 3], data_type=1, float_data=range(6))
    found = figures(onnx_models.document(model))
    assert found["memory"]["arguments"] == 4 * (8 + 6)
    assert found["flops"] == 2 * 4 * 2 * 3


OPS = [
    "tanh({0})",
    "add({0}, {1})",
    f"dot({{0}}, {{1}}), {PRODUCT.replace('{', '{{').replace('}', '}}')}",
]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(OPS), st.integers(0, 99), st.integers(0, 99)),
        min_size=1,
        max_size=12,
    )
)
def test_fusing_never_takes_more_than_storing_everything(ops):
    lines = ["v0 = f32[512,512] parameter(0)"]
    for number, (op, *operands) in enumerate(ops, 1):
        lines.append(
            f"v{number} = f32[512,512] " + op.format(*(f"v{n % number}" for n in operands))
        )
    document = hlo.document("\n".join(lines))
    found = figures(document)["memory"]
    assert 2 * MIB <= found["peak"] <= (len(ops) + 1) * MIB
    assert found["peak"] == found["arguments"] + found["outputs"] + found["temporary"]
    assert found["peak"] == sum(found["at_peak"].values())
    assert codes(document.run("cost")) == []


def test_weights_that_are_written_in_the_program_are_parameters():
    body = """x = f32[8,2] parameter(0)
        w = f32[2,2] constant({{1, 2}, {3, 4}})
        y = f32[8,2] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}"""
    at_peak = figures(hlo.document(body))["memory"]["at_peak"]
    assert at_peak == {"other inputs": 64, "outputs": 64, "parameters": 16}


def test_a_gradient_that_hlo_writes_last_is_computed_as_soon_as_it_can_be():
    lines = [X.replace("x =", "g0 =")]
    lines += [f"g{i + 1} = f32[512,512] dot(g{i}, g{i}), {PRODUCT}" for i in range(20)]
    lines += ["w = f32[512,1] parameter(1)", f"s20 = f32[512,1] dot(g20, w), {PRODUCT}"]
    for i in reversed(range(20)):
        lines += [f"d{i} = f32[512,1] dot(g{i}, w), {PRODUCT}"]
        lines += [f"s{i} = f32[512,1] add(s{i + 1}, d{i})"]
    assert memory(hlo.module("\n".join(lines)))["temporary"] < 3.1
