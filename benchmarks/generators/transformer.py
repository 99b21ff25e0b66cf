"""A decoder-only transformer with unrolled layers, as JAX would lower it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field

Dims = tuple[int, ...]

BATCH, SEQUENCE, WIDTH, HEADS, HIDDEN = 4, 128, 512, 8, 2048
ACTIVATION = (BATCH, SEQUENCE, WIDTH)
MESH = {"data": 2, "model": 4}
BY_COLUMN, BY_ROW = ("", "model"), ("model", "")
OPS_PER_LAYER = 90
_MODEL = frozenset({"__init__", "_layer", "_norm", "_attention", "_softmax", "_mlp"})


@dataclass(frozen=True, slots=True)
class Op:
    """One op of the model."""

    number: int
    opcode: str
    shape: Dims
    operands: tuple[Op, ...]
    scope: str
    dims: tuple[Dims, ...] = ()
    """A broadcast's or a reduce's; or a dot's: left and right batch, left and right contracting."""
    axes: tuple[str, ...] = ()
    """For a parameter, the mesh axis that splits each dimension, or "" for none."""
    callee: str = ""
    line: int = 0
    """The line of the model, in this file, that made it."""


@dataclass(slots=True)
class Function:
    """A named list of ops."""

    name: str
    ops: list[Op] = field(default_factory=list)

    @property
    def parameters(self) -> list[Op]:
        return [op for op in self.ops if op.opcode == "parameter"]


class Model:
    """A graph that can be written as HLO or StableHLO. The last of `functions` is the entry."""

    def __init__(self) -> None:
        self.functions: dict[str, Function] = {}


class Transformer(Model):
    """A transformer of about so many ops. The layer in the middle may be given a fault."""

    def __init__(self, ops: int, fault: str = "", as_calls: bool = False) -> None:
        super().__init__()
        self._as_calls = as_calls
        self._function = Function("main")
        self._scope = "jit(transformer)"
        self._count = 0
        layers = ops // OPS_PER_LAYER
        tokens = self._op("parameter", (BATCH, SEQUENCE), axes=("data", ""))
        x = self._broadcast(tokens, ACTIVATION, (0, 1))
        for layer in range(layers):
            self._fault = fault if layer == layers // 2 else ""
            x = self._block(f"layer_{layer}", self._layer, x)
        self.functions["main"] = self._function

    # The model.

    def _layer(self, x: Op) -> Op:
        for name, block in (("attention", self._attention), ("mlp", self._mlp)):
            normal = self._block(f"{name}_norm", self._norm, x)
            x = self._map("add", x, self._block(name, block, normal))
        return x

    def _norm(self, x: Op) -> Op:
        centred = self._map("subtract", x, self._broadcast(self._mean(x, 2), x.shape, (0, 1)))
        variance = self._mean(self._map("multiply", centred, centred), 2)
        scale = self._map("rsqrt", self._with_constant("add", variance))
        x = self._map("multiply", centred, self._broadcast(scale, x.shape, (0, 1)))
        for opcode in ("multiply", "add"):
            x = self._map(opcode, x, self._broadcast(self._weight((WIDTH,), ("",)), x.shape, (2,)))
        return x

    def _attention(self, x: Op) -> Op:
        heads = (BATCH, SEQUENCE, HEADS, WIDTH // HEADS)
        q, k, v = (self._op("reshape", heads, self._dense(x, WIDTH, BY_COLUMN)) for _ in "qkv")
        square = (BATCH, HEADS, SEQUENCE, SEQUENCE)
        scores = self._op("dot", square, q, k, dims=((0, 2), (0, 2), (3,), (3,)))
        weights = self._block("softmax", self._softmax, self._with_constant("divide", scores))
        by_head = (BATCH, HEADS, SEQUENCE, WIDTH // HEADS)
        mixed = self._op("dot", by_head, weights, v, dims=((0, 1), (0, 2), (3,), (1,)))
        mixed = self._op("transpose", heads, mixed, dims=((0, 2, 1, 3),))
        return self._dense(self._op("reshape", ACTIVATION, mixed), WIDTH, BY_ROW)

    def _softmax(self, x: Op) -> Op:
        x = self._map("exponential", x)
        return self._map("divide", x, self._broadcast(self._sum(x, 3), x.shape, (0, 1, 2)))

    def _mlp(self, x: Op) -> Op:
        x = self._dense(x, HIDDEN, BY_COLUMN)
        if self._fault == "batch":
            x = self._map("subtract", x, self._broadcast(self._mean(x, 0), x.shape, (1, 2)))
        cube = self._map("multiply", self._map("multiply", x, x), x)
        gate = self._map("tanh", self._map("add", x, self._with_constant("multiply", cube)))
        x = self._map("multiply", x, self._with_constant("add", gate))
        return self._dense(x, WIDTH, ("", "data") if self._fault == "sharding" else BY_ROW)

    # Its ops.

    def _dense(self, x: Op, width: int, axes: tuple[str, str]) -> Op:
        weight = self._weight((x.shape[-1], width), axes)
        return self._op("dot", (*x.shape[:-1], width), x, weight, dims=((), (), (2,), (0,)))

    def _weight(self, shape: Dims, axes: tuple[str, ...]) -> Op:
        if self._as_calls:
            return self._broadcast(self._op("constant", ()), shape, ())
        return self._op("parameter", shape, axes=axes)

    def _mean(self, x: Op, axis: int) -> Op:
        return self._with_constant("divide", self._sum(x, axis))

    def _sum(self, x: Op, axis: int) -> Op:
        shape = x.shape[:axis] + x.shape[axis + 1 :]
        return self._op("reduce", shape, x, self._op("constant", ()), dims=((axis,),))

    def _with_constant(self, opcode: str, x: Op) -> Op:
        return self._map(opcode, x, self._broadcast(self._op("constant", ()), x.shape, ()))

    def _broadcast(self, x: Op, shape: Dims, dims: Dims) -> Op:
        return self._op("broadcast", shape, x, dims=(dims,))

    def _map(self, opcode: str, *operands: Op) -> Op:
        return self._op(opcode, operands[0].shape, *operands)

    def _block(self, name: str, body: Callable[[Op], Op], x: Op) -> Op:
        """A scope, or a call of the one function of that name."""
        function, scope = self._function, self._scope
        if not self._as_calls:
            self._scope = f"{scope}/{name}"
            x, self._scope = body(x), scope
            return x
        if name not in self.functions:
            self._function, self._scope = Function(name), f"jit({name})"
            body(self._op("parameter", x.shape))
            self.functions[name] = self._function
            self._function, self._scope = function, scope
        return self._op("call", x.shape, x, callee=name)

    def _op(
        self,
        opcode: str,
        shape: Dims,
        *operands: Op,
        dims: tuple[Dims, ...] = (),
        axes: tuple[str, ...] = (),
        callee: str = "",
    ) -> Op:
        self._count += 1
        op = Op(self._count, opcode, shape, operands, self._scope, dims, axes, callee, _line())
        self._function.ops.append(op)
        return op


def _line() -> int:
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name not in _MODEL:
        frame = frame.f_back
    return frame.f_lineno if frame else 0
