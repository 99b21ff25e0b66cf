from inspector.files.bundled import EXAMPLES
from tests.support.relax import chain, function, groups, module, node, run, tensor


def example(name):
    return run((EXAMPLES / "fusion" / f"{name}.relax").read_text())


def shown(result, name):
    return {exhibit.title: exhibit for exhibit in result.details(node(result, name))}


def test_add_exp_squeeze_becomes_one_function_with_its_own_symbols():
    result = example("add_exp_squeeze")
    (group,) = result.extra_json()["groups"]
    assert (group["name"], group["bytes_saved"]) == ("fused_add_exp_squeeze", "8*m*n")
    exhibits = shown(result, "grown")
    assert "tir_vars" not in exhibits["Fused function"].text
    assert exhibits["Its symbolic variables"].rows == [
        ("m", "main's m", "axis 1 of x"),
        ("n", "main's n", "axis 0 of x"),
    ]


def test_symbols_that_no_parameter_gives_are_passed_as_a_shape():
    exhibits = shown(example("blocked"), "biased")
    assert 'tir_vars: R.Shape(["m", "n"])' in exhibits["Fused function"].text
    assert exhibits["Its call in main"].text.endswith("(rows, bias, R.shape([m, n]))")


def test_attention_fuses_each_anchor_with_what_follows_it():
    wanted = ["scores scaled masked", "projected biased residual", "normed result"]
    assert groups(example("attention")) == wanted


def test_a_tuple_that_is_only_indexed_is_passed_as_the_fields_used():
    result = run(
        chain("a = p[0]; b = R.exp(a); y = R.abs(b)", f"p: R.Tuple({tensor('n')}, {tensor('m')})")
    )
    assert result.extra_json()["groups"][0]["symbols"] == ["n"]
    assert "b = R.exp(p_0)" in shown(result, "b")["Fused function"].text


def test_a_scalar_is_built_in_and_any_other_constant_is_a_parameter():
    result = run(chain("a = x + R.const(1.0); y = a * R.const([2.0])"))
    text = shown(result, "a")["Fused function"].text
    assert "a = R.add(x, R.const(1.0))" in text
    assert "gv = R.multiply(a, param_0)" in text


def test_identical_functions_share_a_name():
    layer = "h{0} = R.matmul({1}, w); a{0} = R.nn.relu(h{0})"
    layers = f"{layer.format(1, 'x')}; {layer.format(2, 'a1')}"
    result = run(chain(layers, f"x: {tensor('n', 8)}, w: {tensor(8, 8)}"))
    assert [group.name for group in result.groups()] == ["fused_matmul_relu"] * 2


def test_a_primitive_function_is_one_group_however_often_it_is_called():
    body = 'R.func_attr({"Primitive": 1}); b = R.exp(a); c = R.sort(b); return c'
    fused = function(body, f"a: {tensor('k', 8)}", "fused")
    result = run(module(fused, function("y = Module.fused(x); z = Module.fused(y); return z")))
    assert groups(result) == ["b c"]
    assert len(result.groups()) == 2
    assert "read from the file" in result.assumption()
    assert shown(result, "fused/b")["Its symbolic variables"].rows[0][1] == "main's n"


def test_the_group_that_saves_most_comes_first_and_is_put_on_show():
    result = example("attention")
    table = result.overview()[0]
    assert table.captions[0] == "3 ops; saves 8·batch·length² bytes"
    assert result.names.short_of_node(result.focus_node()) == "masked"


def test_a_long_name_keeps_each_computing_op_once():
    steps = ["R.reshape({}, (4, 8))"] * 8 + ["R.exp({})"] * 2 + ["R.abs({})"]
    bindings = (f"v{i + 1} = {step.format(f'v{i}')}" for i, step in enumerate(steps))
    (group,) = run(chain("; ".join(bindings), f"v0: {tensor(4, 8)}")).extra_json()["groups"]
    assert group["name"] == "fused_tir_exp_tir_abs_etc_11_ops"


def test_an_unknown_op_without_an_annotation_is_never_accepted():
    assert run(chain("y = R.nn.rellu(x)")).verdict == "undecided"
