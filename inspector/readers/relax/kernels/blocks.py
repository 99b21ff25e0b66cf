"""Reads a `T.prim_func`: its loop blocks, and from them its fusion pattern."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from inspector.ops.definition import FusionPattern
from inspector.readers.relax.syntax import (
    argument,
    callee,
    dotted,
    elements,
    function_attributes,
    literal,
)

_BLOCKS = ("T.block", "T.sblock")
_BUFFERS = ("alloc_buffer", "match_buffer", "decl_buffer", "Buffer")
_DECLARATIVE = ("T.reads", "T.writes", "T.block_attr", "T.sblock_attr", "T.func_attr")


class Access(NamedTuple):
    """A load from a buffer, or a store to one."""

    buffer: str
    indices: list[ast.expr]

    @property
    def variables(self) -> list[str | None]:
        """For each index, the variable that it is, if it is just one."""
        return [index.id if isinstance(index, ast.Name) else None for index in self.indices]

    def mentions(self) -> set[str]:
        return {name for index in self.indices for name in names_in(index)}


@dataclass(slots=True)
class KernelBlock:
    """One `T.block`: its loop variables, loads and stores."""

    axes: set[str] = field(default_factory=set)
    reduced: set[str] = field(default_factory=set)
    stores: list[tuple[Access, ast.expr]] = field(default_factory=list)
    """Each with the value that is stored."""
    loads: list[Access] = field(default_factory=list)
    is_plain: bool = True
    """It holds nothing but its axes, its initial value and stores."""


class Kernel:
    """A `T.prim_func`, reduced to its blocks."""

    def __init__(self, definition: ast.FunctionDef) -> None:
        self.name = definition.name
        self.blocks: list[KernelBlock] = []
        self.outside = KernelBlock()
        """What stands in no block."""
        self.parameters: list[str] = []
        """The buffers among them."""
        self.shapes: dict[str, list[ast.expr]] = {}
        self.dtypes: dict[str, object] = {}
        self._declared = literal(function_attributes(definition).get("op_pattern"))
        for parameter in definition.args.args:
            type_ = parameter.annotation
            if type_ is None or not dotted(type_).startswith(("T.int", "T.uint", "T.float")):
                self.parameters.append(parameter.arg)
            if isinstance(type_, ast.Call):
                self._declare(parameter.arg, type_)
        self._visit(definition.body, self.outside)

    @cached_property
    def pattern(self) -> tuple[FusionPattern, str]:
        """With the reason for it."""
        if self._declared and self._declared in tuple(FusionPattern):
            return FusionPattern(self._declared), f"its kernel's `op_pattern` is {self._declared}"
        pattern = FusionPattern.ELEMENTWISE
        for block in self.blocks:
            pattern = self._after(block, pattern)
        if not _stores_agree(self.outside):
            pattern = FusionPattern.OPAQUE
        return pattern, f"that is how the loops of `{self.name}` index their buffers"

    def _after(self, block: KernelBlock, so_far: FusionPattern) -> FusionPattern:
        if not block.stores or not _stores_agree(block):
            return FusionPattern.OPAQUE
        store, value = block.stores[-1]
        grades = {self._grade(store, load) for load in block.loads}
        if FusionPattern.OPAQUE not in grades:
            if so_far is FusionPattern.REDUCE and store.buffer in self.parameters:
                return FusionPattern.OUT_ELEMENTWISE_FUSABLE
            if FusionPattern.ELEMENTWISE in grades:
                grades.discard(FusionPattern.BROADCAST)
            return max([so_far, *grades])
        if not block.reduced:
            return FusionPattern.OPAQUE
        compound = (i for load in block.loads for i in load.indices if not isinstance(i, ast.Name))
        slides = any(block.reduced.intersection(names_in(index)) for index in compound)
        is_anchor = slides or _multiplies_and_adds(store, value)
        return max(
            so_far, FusionPattern.OUT_ELEMENTWISE_FUSABLE if is_anchor else FusionPattern.REDUCE
        )

    def _grade(self, store: Access, load: Access) -> FusionPattern:
        stored = store.variables
        if None not in stored and load.variables == stored:
            return FusionPattern.ELEMENTWISE
        read = [name for axis, name in enumerate(load.variables) if not self.is_unit(load, axis)]
        if all(name and name in stored for name in read):
            positions = [stored.index(name) for name in read]
            if positions == sorted(positions):
                return FusionPattern.BROADCAST
        is_injective = None not in stored and load.mentions().issubset(stored)
        return FusionPattern.INJECTIVE if is_injective else FusionPattern.OPAQUE

    def is_unit(self, access: Access, axis: int) -> bool:
        """Whether that index is a 0 on an axis of size 1."""
        size = self.shapes.get(access.buffer, [])[axis : axis + 1]
        return literal(access.indices[axis]) == 0 and [literal(node) for node in size] == [1]

    def _visit(self, statements: Sequence[ast.stmt], block: KernelBlock) -> None:
        for statement in statements:
            match statement:
                case ast.With(items=[ast.withitem(context_expr=ast.Call() as call), *_]):
                    self._enter(call, statement.body, block)
                case ast.For() | ast.While() | ast.If():
                    is_loop = isinstance(statement, ast.For)
                    block.is_plain &= is_loop and block is self.outside
                    block.loads += loads_in(getattr(statement, "test", ast.Pass()))
                    self._visit([*statement.body, *statement.orelse], block)
                case ast.Assign(targets=[target], value=value):
                    self._assign(target, value, block)
                case ast.AugAssign(target=target, op=operator, value=value):
                    self._assign(target, ast.BinOp(target, operator, value), block)
                case ast.AnnAssign(target=target, value=ast.expr() as value):
                    self._assign(target, value, block)
                case ast.Expr(value=value) if callee(value) in _DECLARATIVE or literal(value):
                    pass
                case _:
                    block.is_plain = False

    def _enter(self, call: ast.Call, body: list[ast.stmt], block: KernelBlock) -> None:
        if callee(call) in _BLOCKS and literal(argument(call, 0, "name")) != "root":
            count = len(self.blocks)
            self._visit(body, inner := KernelBlock())
            if len(self.blocks) > count:  # TVM grades it by the last block that it holds.
                last = self.blocks[-1]
                inner.stores, inner.loads, inner.is_plain = last.stores, last.loads, False
            self.blocks.append(inner)
        elif callee(call) != "T.init":
            self._visit(body, block)

    def _assign(self, target: ast.expr, value: ast.expr, block: KernelBlock) -> None:
        names, called = [dotted(node) for node in elements(target)], callee(value)
        if isinstance(target, ast.Subscript):
            block.stores.append((_access(target), value))
            block.loads += [*loads_in(value), *loads_in(target.slice)]
        elif isinstance(value, ast.Call) and called.startswith("T.axis."):
            is_remap = called == "T.axis.remap"
            sorts = (
                str(literal(argument(value, 0, "kinds")))
                if is_remap
                else called.rpartition(".")[2][0].upper()
            )
            block.axes.update(names)
            block.reduced.update(n for n, sort in zip(names, sorts, strict=False) if sort == "R")
        elif isinstance(value, ast.Call) and called.endswith(_BUFFERS):
            self._declare(names[0], value)
        elif block is not self.outside:
            block.loads += loads_in(value)
            block.is_plain = False

    def _declare(self, name: str, call: ast.Call) -> None:
        is_match = callee(call) == "T.match_buffer"
        first = 1 if is_match else 0  # The handle comes before the shape.
        shape = argument(call, first, "shape")
        if isinstance(shape, ast.Tuple | ast.List) or (shape and literal(shape)):
            self.shapes[name] = elements(shape)
            dtype = argument(call, first + 1, "dtype")
            self.dtypes[name] = literal(dtype) if dtype else "float32"
        if is_match and call.args and (handle := dotted(call.args[0])) in self.parameters:
            self.parameters[self.parameters.index(handle)] = name


def names_in(node: ast.AST) -> Iterator[str]:
    """The variables and buffers that an expression mentions."""
    return (n.id for n in ast.walk(node) if isinstance(n, ast.Name) and n.id != "T")


def loads_in(node: ast.AST) -> list[Access]:
    return [_access(inner) for inner in ast.walk(node) if isinstance(inner, ast.Subscript)]


def _access(node: ast.Subscript) -> Access:
    return Access(dotted(node.value), elements(node.slice))


def _stores_agree(block: KernelBlock) -> bool:
    indices = {tuple(store.variables) for store, _ in block.stores}
    return len(block.stores) < 2 or (len(indices) == 1 and None not in indices.pop())


def _multiplies_and_adds(store: Access, value: ast.expr) -> bool:
    """Whether it is `C[…] + A[…] * B[…]`, and each element of A and of B serves many of C."""
    match _uncast(value):
        case ast.BinOp(left=total, op=ast.Add(), right=term):
            total, term = _uncast(total), _uncast(term)
        case _:
            return False
    if not (isinstance(term, ast.BinOp) and isinstance(term.op, ast.Mult)):
        return False
    nodes = (total, _uncast(term.left), _uncast(term.right))
    loads = [_access(node) for node in nodes if isinstance(node, ast.Subscript)]
    stored = store.variables
    if len(loads) != 3 or None in stored:
        return False
    accumulates = (loads[0].buffer, loads[0].variables) == (store.buffer, stored)
    return accumulates and not any(load.mentions().issuperset(stored) for load in loads[1:])


def _uncast(node: ast.expr) -> ast.expr:
    while isinstance(node, ast.Call) and callee(node) in ("T.Cast", "T.cast") and node.args:
        node = node.args[-1 if callee(node) == "T.Cast" else 0]
    return node
