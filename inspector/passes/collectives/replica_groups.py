"""Parses replica groups and source-target pairs, in each of HLO's and MLIR's forms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache

from inspector.graph.ir import Module, Op
from inspector.limits import Limits
from inspector.passes.collectives import codes
from inspector.passes.collectives.errors import ConstraintError
from inspector.passes.collectives.process_grid import IdGroups
from inspector.readers.mlir.ops.canonical import parse_integers
from inspector.readers.mlir.syntax import elements, fields, string, symbol
from inspector.readers.mlir.types import parse_type
from inspector.readers.scanning import excerpt
from inspector.sharding.errors import ShardingError
from inspector.sharding.hlo_text import read_hlo_mesh
from inspector.sharding.mesh import AxisList, AxisRef, Mesh, mesh_of, require_distinct
from inspector.sharding.shardy_text import read_shardy_mesh
from inspector.sharding.tokens import Tokens

PAIRS = "source_target_pairs"
GROUPS = "replica_groups"


class ReplicaGroupParser:
    """Parses a module's lists of ids, each distinct text once."""

    def __init__(self, module: Module, limits: Limits) -> None:
        self._defaults = module.defaults
        self._limits = limits
        declared = (op.attributes.written for op in module.declarations if op.opcode == "sdy.mesh")
        self._meshes = {symbol(one.get("sym_name", "")): one.get("mesh", "") for one in declared}
        self._parsed = cache(self._parse)

    def read(self, op: Op, name: str) -> IdGroups:
        """The rows of the attribute `name`; none if it is empty."""
        text = op.attributes.written.get(name, self._defaults.get(name))
        if text is None:
            raise ConstraintError(codes.MALFORMED, f"has no `{name}`")
        if text and "__elided__" in text:
            fix = "Dump the module again without eliding large attributes."
            raise ConstraintError(codes.NOT_UNDERSTOOD, f"has its `{name}` elided", fix)
        try:
            rows = self._parsed(text or "{}")
        except ShardingError as error:
            message, label = f"has invalid `{name}`: {error}", "C1" if name == PAIRS else ""
            raise ConstraintError(codes.MALFORMED, message, "", label) from None
        return rows if any(rows) else ()

    def _parse(self, text: str) -> IdGroups:
        if text.startswith("dense"):
            return self._matrix(text)
        if "replica_group_mesh_axes<" in text:
            return self._mlir_mesh_axes(text)
        tokens = Tokens(text, self._limits)
        if tokens.peek() == "mesh":
            mesh = read_hlo_mesh(tokens)
            rows = _groups_along(mesh, tokens.axes(mesh))
        elif tokens.peek() == "[":
            shape = tokens.enclosed("[", tokens.integer)
            tokens.expect("<=")
            rows = _reshaped(tokens.iota(), shape)
        else:
            rows = tokens.enclosed("{", lambda: tokens.enclosed("{", tokens.integer))
        tokens.expect_end()
        return rows

    def _matrix(self, text: str) -> IdGroups:
        """`dense<…> : tensor<2x4xi64>`, whether it is a list, a splat or hexadecimal."""
        type_ = parse_type(text.rpartition(":")[2].strip())
        shape = [size for size in getattr(type_, "shape", None) or () if isinstance(size, int)]
        if 0 in shape:
            return ()
        # Pairs name each device twice, and padding may do more.
        self._limits.check("devices", max(shape, default=0))
        return _reshaped(_integers(text), shape)

    def _mlir_mesh_axes(self, text: str) -> IdGroups:
        parts = fields(text)
        mesh = self._mesh(parts.get("mesh", ""))
        axes = tuple(_axis(mesh, ref) for ref in elements(parts.get("axes", "[]")))
        return _groups_along(mesh, axes)

    def _mesh(self, text: str) -> Mesh:
        if text.startswith("@"):
            if symbol(text) not in self._meshes:
                raise ShardingError(f"no mesh is named `{excerpt(text)}`")
            text = self._meshes[symbol(text)]
        parts = fields(text)
        if "axes" not in parts:
            return read_shardy_mesh(text, limits=self._limits)
        axes = map(fields, elements(parts["axes"]))
        shape = [(string(a.get("name", "")), Tokens(a.get("size", "")).integer()) for a in axes]
        return mesh_of(shape, _integers(parts.get("device_ids", "[]")), limits=self._limits)


def _axis(mesh: Mesh, reference: str) -> AxisRef:
    """`#stablehlo.axis_ref<name = "a", sub_axis_info = (1)2>`."""
    parts = fields(reference)
    name, part = parts.get("name", ""), parts.get("sub_axis_info")
    return Tokens(f"{name}:{part[part.find('(') :]}" if part else name).axis(mesh)


def _groups_along(mesh: Mesh, axes: AxisList) -> IdGroups:
    require_distinct(mesh, axes)
    return mesh.replica_groups(axes)


def _integers(text: str) -> tuple[int, ...]:
    try:
        return parse_integers(text)
    except ValueError:
        raise ShardingError(
            f"`{excerpt(text)}` does not have the number of ids that its type declares"
        ) from None


def _reshaped(ids: Sequence[int], shape: Sequence[int]) -> IdGroups:
    if len(shape) != 2:
        raise ShardingError(f"they must form a matrix, but have rank {len(shape)}")
    if min(shape) < 1 or math.prod(shape) != len(ids):
        raise ShardingError(f"{len(ids):,} ids do not fill {shape[0]:,} rows of {shape[1]:,}")
    return tuple(tuple(ids[start : start + shape[1]]) for start in range(0, len(ids), shape[1]))
