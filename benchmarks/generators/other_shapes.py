"""Graphs of unusual shapes, as MLIR, Relax and ONNX."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from benchmarks.generators.hlo_shapes import scattered

OnnxNode: TypeAlias = tuple[str, list[str], str, dict[str, Any]]
"""The operator, its inputs, its output and its attributes."""
_Constant: TypeAlias = tuple[int, list[int], list[int]]
"""ONNX's number for the element type, the shape and the elements."""

_TENSOR = "tensor<8x16xf32>"


def _sharded_module(body: Sequence[str], last: str) -> str:
    argument = f'%v0: {_TENSOR} {{sdy.sharding = #sdy.sharding<@mesh, [{{"a"}}, {{}}]>}}'
    head = [
        "module {",
        '  sdy.mesh @mesh = <["a"=2, "b"=4]>',
        f"  func.func @main({argument}) -> {_TENSOR} {{",
    ]
    return "\n".join([*head, *body, f"    return {last} : {_TENSOR}", "  }", "}", ""])


def conflicts(n: int) -> str:
    """n sharding constraints in a chain, each at odds with the last."""
    body = []
    for i in range(n):
        layout = ('[{}, {"a"}]', '[{"a"}, {}]')[i % 2]
        body += [
            f"    %u{i} = stablehlo.tanh %v{i} : {_TENSOR}",
            f"    %v{i + 1} = sdy.sharding_constraint %u{i} <@mesh, {layout}> : {_TENSOR}",
        ]
    return _sharded_module(body, f"%v{n}")


def running_sums(n: int) -> str:
    """n sharded parameters, and n results that each add one more of them."""
    split = '{sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}'
    inputs = ", ".join(f'%p{i}: {_TENSOR} {split} loc("params[{i}]")' for i in range(n))
    sums = ["%p0", *(f"%s{i}" for i in range(1, n))]
    body = (f"{sums[i]} = stablehlo.add {sums[i - 1]}, %p{i} : {_TENSOR}" for i in range(1, n))
    types = ", ".join([_TENSOR] * n)
    head = ['sdy.mesh @mesh = <["a"=2]>', f"func.func @main({inputs}) -> ({types}) {{"]
    return "\n".join([*head, *body, f"return {', '.join(sums)} : {types}", "}", ""])


def far_conflicts(n: int) -> str:
    """n sharding conflicts, each with a layout that came down one long chain."""
    body = [f'    %k = sdy.sharding_constraint %v0 <@mesh, [{{}}, {{"a"}}]> : {_TENSOR}']
    for i in range(n):
        body += [
            f"    %u{i} = stablehlo.tanh %v{i} : {_TENSOR}",
            f"    %v{i + 1} = stablehlo.add %u{i}, %k : {_TENSOR}",
        ]
    return _sharded_module(body, f"%v{n}")


def mlir_constant(n: int) -> str:
    """One inline constant of 100 n numbers, in decimal."""
    row = "[" + ", ".join(f"{i % 97}.5" for i in range(100 * n // 8)) + "]"
    type_ = f"tensor<8x{100 * n // 8}xf32>"
    return (
        f"func.func @main(%x: {type_}) -> {type_} {{\n"
        f"  %c = stablehlo.constant dense<[{', '.join([row] * 8)}]> : {type_}\n"
        f"  %y = stablehlo.add %x, %c : {type_}\n  return %y : {type_}\n}}\n"
    )


def restore_chain(n: int) -> str:
    """One restored tensor that goes down a chain, and to a variable at each step."""
    any_, text = "tensor<*xf32>", "tensor<!tf_type.string>"
    variable = "tensor<*x!tf_type.resource<tensor<{}x8xf32>>>".format
    arguments = ", ".join(f"%a{i}: {variable(4 + i % 2)}" for i in range(n))
    lines = [
        f"func.func @main(%p: {text}, {arguments}) {{",
        f'  %v0 = "tf.RestoreV2"(%p, %p, %p) : ({text}, {text}, {text}) -> {any_}',
    ]
    for i in range(n):
        lines += [
            f'  %v{i + 1} = "tf.Identity"(%v{i}) : ({any_}) -> {any_}',
            f'  "tf.AssignVariableOp"(%a{i}, %v{i + 1}) : ({variable(4 + i % 2)}, {any_}) -> ()',
        ]
    return "\n".join([*lines, "  return", "}", ""])


def relax_module(bindings: Sequence[str], last: str) -> str:
    head = ["@I.ir_module", "class Module:", "    @R.function"]
    head += ['    def main(v0: R.Tensor((8, 16), "float32")):', "        with R.dataflow():"]
    body = [f"            {line}" for line in [*bindings, f"R.output({last})"]]
    return "\n".join([*head, *body, f"        return {last}", ""])


def relax_chain(n: int) -> str:
    """n bindings in a line."""
    return relax_module([f"v{i + 1} = R.exp(v{i})" for i in range(n)], f"v{n}")


def relax_skips(n: int) -> str:
    """n bindings, each of which also reads one from anywhere before it."""
    return relax_module(
        [f"v{i} = R.add(v{i - 1}, v{scattered(i, i)})" for i in range(1, n + 1)], f"v{n}"
    )


def relax_fan(n: int) -> str:
    """One binding read n times, and one concat of all n."""
    bindings = ["e = R.exp(v0)", *(f"u{i} = R.exp(e)" for i in range(n))]
    return relax_module(
        [*bindings, f"c = R.concat(({', '.join(f'u{i}' for i in range(n))}), axis=1)"], "c"
    )


def onnx_model(
    nodes: Sequence[OnnxNode], last: str, constants: Mapping[str, _Constant] | None = None
) -> bytes:
    from onnx import TensorProto, helper

    def value(name: str, sizes: Sequence[int] | None) -> Any:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, sizes)

    made = [helper.make_node(op, reads, [name], name, **more) for op, reads, name, more in nodes]
    given = [helper.make_tensor(name, *rest) for name, rest in (constants or {}).items()]
    graph = helper.make_graph(made, "main", [value("v0", [8, 16])], [value(last, None)], given)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])
    return bytes(model.SerializeToString())


def onnx_chain(n: int) -> bytes:
    """n nodes in a line, stored last first."""
    return onnx_model([("Relu", [f"v{i}"], f"v{i + 1}", {}) for i in reversed(range(n))], f"v{n}")


def onnx_fan(n: int) -> bytes:
    """One value read n times, and one Concat of all n."""
    nodes: list[OnnxNode] = [("Relu", ["v0"], f"u{i}", {}) for i in range(n)]
    return onnx_model([*nodes, ("Concat", [f"u{i}" for i in range(n)], "c", {"axis": 1})], "c")


def onnx_reshapes(n: int) -> bytes:
    """n Reshapes that each have the batch size built in."""
    nodes: list[OnnxNode] = [("Reshape", [f"v{i}", f"s{i}"], f"v{i + 1}", {}) for i in range(n)]
    sizes = [([8, 4, 4], [8, 2, 8])[i % 2] for i in range(n)]
    return onnx_model(nodes, f"v{n}", {f"s{i}": (7, [3], s) for i, s in enumerate(sizes)})


def onnx_rows(n: int) -> bytes:
    """n constants of equal rows, each with the batch size built in."""
    nodes: list[OnnxNode] = [("Add", [f"v{i}", f"c{i}"], f"v{i + 1}", {}) for i in range(n)]
    return onnx_model(nodes, f"v{n}", {f"c{i}": (1, [8, 16], [*range(16)] * 8) for i in range(n)})
