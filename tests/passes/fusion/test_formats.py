import onnx.parser

import inspector
from tests.support.relax import chain, groups, run, tensor

STABLEHLO_LAYER = """
  %h{i} = stablehlo.dot_general {x}, %w{i}, contracting_dims = [1] x [0] : ({T}, {W}) -> {T}
  %wide{i} = stablehlo.broadcast_in_dim %b{i}, dims = [1] : (tensor<8xf32>) -> {T}
  %biased{i} = stablehlo.add %h{i}, %wide{i} : {T}
  %active{i} = stablehlo.tanh %biased{i} : {T}
"""
RELAX_LAYER = "h{i} = R.matmul({x}, w{i}); biased{i} = h{i} + b{i}; active{i} = R.tanh(biased{i})"
OPTIMISED = """
HloModule m
fused_computation {
  p = f32[4] parameter(0)
  e = f32[4] exponential(p)
  ROOT n = f32[4] negate(e)
}
ENTRY main {
  x = f32[4] parameter(0)
  f = f32[4] fusion(x), kind=kLoop, calls=fused_computation
  a = f32[4] abs(f)
  ROOT b = f32[4] abs(a)
}
"""


def test_an_mlp_has_corresponding_groups_in_relax_and_in_stablehlo():
    types = {"T": "tensor<4x8xf32>", "W": "tensor<8x8xf32>"}
    weights = "".join(f", %w{i}: {types['W']}, %b{i}: tensor<8xf32>" for i in (1, 2))
    stablehlo = run(
        f"func.func @main(%x: {types['T']}{weights}) -> {types['T']} {{"
        + STABLEHLO_LAYER.format(i=1, x="%x", **types)
        + STABLEHLO_LAYER.format(i=2, x="%active1", **types)
        + f"  return %active2 : {types['T']}\n}}"
    )
    weights = "".join(f", w{i}: {tensor(8, 8)}, b{i}: {tensor(8)}" for i in (1, 2))
    layers = f"{RELAX_LAYER.format(i=1, x='x')}; {RELAX_LAYER.format(i=2, x='active1')}"
    relax = run(chain(layers, f"x: {tensor(4, 8)}{weights}"))

    assert groups(relax) == ["h1 biased1 active1", "h2 biased2 active2"]
    assert groups(stablehlo) == ["h1 wide1 biased1 active1", "h2 wide2 biased2 active2"]
    assert "TVM's rules would make" in stablehlo.assumption()
    assert relax.assumption() == ""


def test_optimised_hlo_shows_its_own_fusions_and_no_others():
    result = run(OPTIMISED)
    assert groups(result) == ["e n"]
    assert result.assumption() == "These fusions are read from the file, not predicted."
    assert {rejection.code.name for rejection in result.rejected} == {"fusion-compiled-apart"}


def test_a_wrong_shape_rejects_the_module():
    assert run(OPTIMISED.replace("b = f32[4]", "b = f32[5]")).verdict == "rejected"


def test_arithmetic_on_shapes_is_no_kernel_and_keeps_nothing_apart():
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 17]>
        g (float[n, 8] x) => (float[n, 8] y) {
            a = Exp(x)
            shape = Shape(a)
            one = Constant<value = int64[1] {1}>()
            same = Mul(shape, one)
            b = Relu(a)
            y = Reshape(b, same)
        }""")
    report = inspector.check(model, "fusion")
    (group,) = report.to_json()["groups"]
    assert group["members"] == ["main/a", "main/b"]
    assert "3 ops run as 2 kernels" in str(report)
    assert "only computes sizes" in report.why("same")[-1].message
