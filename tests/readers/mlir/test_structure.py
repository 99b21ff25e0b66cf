"""Modules, functions, regions and the names in them."""

import pytest

from inspector.graph.types import tensor
from inspector.ops.expansion import expand
from inspector.readers.load import load_text
from tests.support.mlir import MANY_FORMS, in_main, last_op, names, read_module, read_modules


def test_a_module_with_its_declarations_and_counts():
    (module,) = load_text(MANY_FORMS).modules
    assert (module.name, module.attributes) == ("model", {"mhlo.num_replicas": "2 : i32"})
    assert module.declarations[0].attributes.written == {"sym_name": '"mesh"', "mesh": '<["x"=2]>'}
    assert (module.opcodes["stablehlo.add"], module.opcodes.total()) == (2, 11)
    assert expand(module).problems == []


def test_arguments_and_results_keep_their_attributes():
    main = read_module(MANY_FORMS).entry
    x, p = main.parameters
    assert x.attributes.written == {"sdy.sharding": '#sdy.sharding<@mesh, [{"x"}, {}]>'}
    assert (x.origin.name, x.line, p.line) == ("tokens", 6, 7)
    assert main.result_attributes[0].written == {"jax.result_info": '"y"'}


@pytest.mark.parametrize(
    "value", ['"}, %z: tensor<f32>"', '#a<[{"x":(1)2}, {}]>', "{b = {c = {d}}}", "(f32) -> f32"]
)
def test_an_arguments_attribute_may_hold_any_brackets(value):
    main = read_module(
        f'func.func @main(%x: tensor<2xf32> {{a = {value}}} loc("x"), %y: tensor<3xf32>) {{\n'
        "  return\n}"
    ).entry
    x, y = main.parameters
    assert (x.attributes.written, x.origin.name) == ({"a": value}, "x")
    assert y.results[0].type is tensor("f32", (3,))


def test_regions_see_outer_values_and_reuse_names():
    module = read_module(MANY_FORMS)
    *_, reduce, loop, branch, _ = module.entry.ops
    assert (reduce.line, reduce.last_line) == (9, 10)
    assert reduce.origin[:3] == ("jit(f)/pool/sum", "model.py", 17)
    assert reduce.bodies[0].ops[-1].kind == "add"
    assert [names(p.results[0] for p in body.parameters) for body in loop.bodies] == [
        ["a", "b"]
    ] * 2
    assert loop.bodies[1].ops[-1].bodies == [module.functions[1]]
    assert [body.ops[0].operands for body in branch.bodies] == [
        loop.results[:1],
        list(reduce.results),
    ]


def test_a_reducer_takes_its_accumulators_first():
    op = last_op("""%0:2 = stablehlo.reduce(%a init: %b), (%a init: %b) across dimensions = [0]
        : (tensor<2xf32>, tensor<2xf32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
        reducer(%p: tensor<f32>, %q: tensor<f32>) (%r: tensor<f32>, %s: tensor<f32>) {
          stablehlo.return %p, %r : tensor<f32>, tensor<f32>
        }""")
    assert names(op.operands) == ["a", "a", "b", "b"]
    assert names(p.results[0] for p in op.bodies[0].parameters) == ["p", "r", "q", "s"]


def test_a_generic_module():
    module = read_module(""""builtin.module"() ({
      "func.func"() ({
      ^bb0(%x: tensor<2xf32>):
        "func.return"(%x) : (tensor<2xf32>) -> ()
      }) {arg_attrs = [{k = 1}], function_type = (tensor<2xf32>) -> tensor<2xf32>,
          sym_name = "f"} : () -> ()
    }) {sym_name = "m"} : () -> ()""")
    assert (module.name, module.entry.name, module.problems) == ("m", "f", [])
    assert module.entry.parameters[0].attributes.written == {"k": "1"}


def test_islands_may_read_later_ones():
    graph = last_op("""%g = tf_executor.graph {
        %0:2 = tf_executor.island(%done) wraps "tf.Neg"(%1) : (tensor<2xf32>) -> tensor<2xf32>
        %1, %done = tf_executor.island {
          tf_executor.yield %a : tensor<2x3xf32>
        }
        tf_executor.fetch %0#0, %done : tensor<2xf32>, !tf_executor.control
      }""")
    (body,) = graph.bodies
    assert (graph.kind, body.in_order, names(body.results)) == ("call", False, ["0#0"])
    assert graph.results[0].type is tensor("f32", (2,))
    assert body.ops[0].bodies[0].ops[0].operands == body.ops[1].results[:1]


def test_basic_blocks_are_not_straight_line_code():
    module = read_module("""func.func @f(%p: i1, %x: tensor<f32>) -> tensor<f32> {
      cf.cond_br %p, ^left(%x : tensor<f32>), ^right
    ^left(%y: tensor<f32>):
      return %y : tensor<f32>
    ^right:
      return %x : tensor<f32>
    }""")
    *_, branch, join, merge = module.entry.ops
    assert {branch.kind, join.kind, merge.kind} == {"unknown"}
    assert (names(join.operands), names(merge.operands)) == (["p", "x"], ["y", "x"])
    assert module.entry.results == merge.results


def test_an_unknown_dialect_may_declare_names_in_its_own_way():
    op = last_op("""%0 = my.loop (%i) over %a carrying(%sum = %b) -> (tensor<f32>) {
        %1 = my.step %i, %sum : tensor<f32>
        my.yield %1 : tensor<f32>
      }""")
    assert (names(op.operands), names(op.bodies[0].results)) == (["a", "b"], ["1"])


def test_several_ops_on_one_line():
    module = read_module(
        "func.func @f(%x: i8) { %0 = a.b %x : i8 %1 = a.c %0 : i8 return %1 : i8 }"
    )
    assert (module.opcodes, names(module.entry.results)) == ({"a.b": 1, "a.c": 1}, ["1"])


def test_repeated_lines_keep_their_own_names_and_locations():
    lines = [f'%{n + 1} = stablehlo.add %{n}, %a : tensor<f32> loc("n{n}")' for n in range(5)]
    ops = read_module(in_main("\n".join(lines), "%a: tensor<f32>, %0: tensor<f32>")).entry.ops[2:]
    assert [(op.line, op.origin.name, names(op.operands)) for op in ops] == [
        (n + 2, f"n{n}", [str(n), "a"]) for n in range(5)
    ]


def test_modules_between_separators_banners_and_log_lines():
    first, second, third = (MANY_FORMS.replace("pool", name) for name in "abc")
    text = f"log (\n{first}// -----\n{second}{{'step': 1}}\n{third}"
    text += "// -----// IR Dump After CSE //----- //\nmodule { module @inner { } }\n{'a': 1}"
    *modules, inner = read_modules(text)
    assert [m.entry.ops[2].origin.name for m in modules] == [f"jit(f)/{n}/sum" for n in "abc"]
    assert inner.name == "inner"
    assert not any(module.problems for module in [*modules, inner])


def test_a_fused_location_gives_the_node_and_not_its_type():
    op = last_op(
        '%0 = a.b : i8 loc(fused["Add:", callsite("dense/add@f"("m.py":3:0) at "n.py":9:0)])'
    )
    assert op.origin[:3] == ("dense/add", "m.py", 3)
