"""Writes a model as StableHLO, and a checkpoint's restore in TensorFlow's dialect."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks.generators.transformer import MESH, Function, Model, Op

_FORMS = {
    "constant": "stablehlo.constant dense<0.0> : {result}",
    "broadcast": "stablehlo.broadcast_in_dim {operands}, dims = {0} : {signature}",
    "transpose": "stablehlo.transpose {operands}, dims = {0} : {signature}",
    "reshape": "stablehlo.reshape {operands} : {signature}",
    "reduce": "stablehlo.reduce({names[0]} init: {names[1]}) applies stablehlo.add "
    "across dimensions = {0} : {signature}",
    "dot": "stablehlo.dot_general {operands}, batching_dims = {0} x {1}, "
    "contracting_dims = {2} x {3} : {signature}",
    "call": "call @{op.callee}({operands}) : {signature}",
}
_ELEMENTWISE = "stablehlo.{op.opcode} {operands} : {result}"


def stablehlo(model: Model, sharded: bool = False) -> bytes:
    lines = ["module @jit_transformer {"]
    if sharded:
        axes = ", ".join(f'"{name}"={size}' for name, size in MESH.items())
        lines.append(f"  sdy.mesh @mesh = <[{axes}]>")
    for function in model.functions.values():
        lines += _function(function, sharded)
    return "\n".join([*lines, "}\n"]).encode()


def _function(function: Function, sharded: bool) -> Iterator[str]:
    names = {op.number: f"%arg{at}" for at, op in enumerate(function.parameters)}
    parameters = ", ".join(
        f"{names[op.number]}: {_type(op)}{_sharding(op) if sharded else ''}"
        for op in function.parameters
    )
    last = function.ops[-1]
    visibility = "public" if function.name == "main" else "private"
    yield f"  func.func {visibility} @{function.name}({parameters}) -> {_type(last)} {{"
    for op in function.ops:
        if op.opcode != "parameter":
            names[op.number] = f"%{op.number}"
            yield f'    %{op.number} = {_op(op, names)} loc("{op.scope}/{op.opcode}")'
    yield f"    return %{last.number} : {_type(last)}"
    yield "  }"


def _op(op: Op, names: dict[int, str]) -> str:
    operands = [names[operand.number] for operand in op.operands]
    return _FORMS.get(op.opcode, _ELEMENTWISE).format(
        *map(list, op.dims),
        op=op,
        names=operands,
        operands=", ".join(operands),
        result=_type(op),
        signature=f"({', '.join(map(_type, op.operands))}) -> {_type(op)}",
    )


def _type(op: Op) -> str:
    return f"tensor<{'x'.join([*map(str, op.shape), 'f32'])}>"


def _sharding(op: Op) -> str:
    dims = ", ".join(f'{{"{axis}"}}' if axis else "{}" for axis in op.axes)
    return f" {{sdy.sharding = #sdy.sharding<@mesh, [{dims}]>}}"


def restore(tensors: int) -> bytes:
    """One `RestoreV2`, each result of which is sent to another mesh and assigned there."""
    unranked, variable = "tensor<*xf32>", "tensor<!tf_type.resource<tensor<512x128xf32>>>"
    string, strings = "tensor<!tf_type.string>", f"tensor<{tensors}x!tf_type.string>"
    each = range(tensors)
    variables = ", ".join(f"%variable{n}: {variable}" for n in each)
    names = ", ".join(f'"weight_{n}"' for n in each)
    lines = [
        f"func.func @main(%path: {string}, %slices: {strings}, {variables}) {{",
        f'%names = "tf.Const"() {{value = dense<[{names}]> : {strings}}} : () -> {strings}',
        f'%restored:{tensors} = "tf.RestoreV2"(%path, %names, %slices) : '
        f"({string}, {strings}, {strings}) -> ({', '.join([unranked] * tensors)})",
    ]
    for n in each:
        lines += [
            f'"tf.DTensorSend"(%restored#{n}) {{key = "{n}"}} : ({unranked}) -> ()',
            f'%got{n} = "tf.DTensorRecv"() {{key = "{n}"}} : () -> {unranked}',
            f'%copy{n} = "tf.Identity"(%got{n}) : ({unranked}) -> {unranked}',
            f'"tf.AssignVariableOp"(%variable{n}, %copy{n}) : ({variable}, {unranked}) -> ()',
        ]
    return "\n".join([*lines, "return", "}\n"]).encode()
