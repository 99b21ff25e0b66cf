"""GSPMD's propagation, after XLA's `ShardingPropagation` pass.

Shardy decides each factor by itself. GSPMD takes or leaves a proposed sharding as a whole, and a
more specific one may replace what a value has.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import NamedTuple

from inspector.ops.factors.rule import FactorType
from inspector.passes.sharding.propagation.base import ShardingPropagation, UpdateEvent
from inspector.passes.sharding.propagation.dataflow import Site
from inspector.passes.sharding.propagation.factors import project_to_dim, project_to_factors
from inspector.passes.sharding.propagation.op_rules import PRODUCTS, OpShardingRule
from inspector.passes.sharding.propagation.step import DimUpdate
from inspector.sharding.mesh import num_shards
from inspector.sharding.mesh_conversion import convert_to_mesh
from inspector.sharding.prefixes import has_prefix, prefix_avoiding
from inspector.sharding.sharding import Sharding

_LEVELS = 4
_PASS_THROUGH = (
    *("edge", "boundary", "reshape", "transpose", "concatenate"),
    *("dynamic_slice", "dynamic_update_slice"),
)

_VisitCache = dict[object, tuple[int, tuple[DimUpdate, ...]]]
"""From all that a visit reads to the id of the sharding that it infers, and the updates."""


class _Proposal(NamedTuple):
    sharding: Sharding
    updates: tuple[DimUpdate, ...] = ()


class GspmdPropagation(ShardingPropagation):
    """Sweeps forwards and backwards to a fixed point, at each level of aggressiveness."""

    def _propagate(self) -> None:
        dataflow = self._dataflow
        sites = [*dataflow.sites, *dataflow.result_edges]
        # The backward sweep visits values from the last, and each value's users from the first.
        backwards = [(site, t) for site in sites for t in site.rule.operands]
        backwards.sort(key=lambda visit: -visit[0].slots[visit[1]])
        visits = [*((site, t) for site in sites for t in site.rule.results), *backwards]
        neighbours: list[list[int]] = [[] for _ in self.id_of]
        for index, (site, tensor) in enumerate(visits):
            for read in _tensors_read(site, tensor):
                neighbours[site.slots[read]].append(index)
        inner_uses = dataflow.uses - Counter(site.slots[0] for site in dataflow.result_edges)
        for level in range(_LEVELS):
            self._job.progress("Propagating shardings", level / _LEVELS)
            is_stale, cache = [True] * len(visits), _VisitCache()
            while any(is_stale):
                for index in compress(range(len(visits)), is_stale):
                    is_stale[index] = False
                    site, tensor = visits[index]
                    slot = site.slots[tensor]
                    if self._visit(site, tensor, level, inner_uses[slot] == 1, cache):
                        for other in neighbours[slot]:
                            is_stale[other] = True

    def _visit(
        self, site: Site, tensor: int, level: int, has_one_use: bool, cache: _VisitCache
    ) -> bool:
        """Infer one tensor's sharding, and return whether it changed."""
        read, id_of, slots = _tensors_read(site, tensor), self.id_of, site.slots
        ids = tuple([id_of[slots[other]] for other in read])
        key = site.rule, tensor, has_one_use, ids
        if key not in cache:
            shardings = dict(zip(read, map(self.shardings.__getitem__, ids), strict=True))
            inferred = _infer(site.rule, tensor, level, shardings, has_one_use)
            cache[key] = self._intern(inferred.sharding), inferred.updates
        sharding_id, updates = cache[key]
        if updates:
            self.id_of[site.slots[tensor]] = sharding_id
            self.history.append(UpdateEvent(site, tensor, sharding_id, updates))
        return bool(updates)


def _tensors_read(site: Site, tensor: int) -> Sequence[int]:
    """The tensors that a visit reads. Only in some ops does an operand read the others."""
    rule = site.rule
    if tensor in rule.results or rule.kind in PRODUCTS or rule.kind == "scatter":
        return range(len(site.slots))
    return (tensor, *rule.results)


def _infer(
    rule: OpShardingRule,
    tensor: int,
    level: int,
    shardings: Mapping[int, Sharding],
    has_one_use: bool,
) -> _Proposal:
    current, is_forwards = _Proposal(shardings[tensor]), tensor in rule.results
    if not any(rule.schedule) or level < _min_aggressiveness(rule, is_forwards):
        return current
    is_contraction = rule.kind in PRODUCTS and len(rule.operands) == 2
    sources = list(rule.operands if is_forwards else rule.results)
    if is_contraction:
        sources.sort(key=rule.num_elements, reverse=True)
    if rule.kind == "gather" and is_forwards:
        sources.reverse()  # The indices take precedence over the table.
    if rule.kind == "scatter" and not is_forwards and tensor >= len(rule.results):
        sources += [other for other in rule.operands[len(rule.results) :] if other != tensor]
    if is_forwards and rule.kind == "convolution":
        sources = _convolution_sources(rule, shardings[0], sources)
    proposals = [_project(rule, source, tensor, shardings) for source in sources]
    if is_contraction and not is_forwards:
        other = _project(rule, 1 - tensor, tensor, shardings)
        proposals = [_merge(proposals[0], other) or max(proposals[0], other, key=_num_tiles)]
    may_replace = is_forwards and has_one_use and not is_contraction
    for proposal in proposals:
        current = _maybe_improve(current, proposal, level > 0, may_replace)
    return current


def _min_aggressiveness(rule: OpShardingRule, is_forwards: bool) -> int:
    """The first level at which the op propagates in this direction. `_LEVELS` means never."""
    if rule.kind == "broadcast":
        return 3 if is_forwards else 2
    if rule.kind == "top_k" or (not is_forwards and _has_window(rule)):
        return _LEVELS
    return 0 if rule.is_elementwise or rule.kind in _PASS_THROUGH else 1


def _has_window(rule: OpShardingRule) -> bool:
    return rule.kind == "convolution" and FactorType.PERMUTATION in rule.factor_types


def _convolution_sources(rule: OpShardingRule, image: Sharding, default: list[int]) -> list[int]:
    """The operands that `InferConvolutionShardingFromOperands` takes a sharding from.

    A grouped or spatially sharded convolution can only copy the sharding of its input.
    """
    assert rule.op is not None
    attributes, (_, kernel, *_, result) = rule.op.attributes, rule.shapes
    is_grouped = attributes["feature_group_count"] * attributes["batch_group_count"] > 1
    is_spatially_sharded = any(image.dims[dim].axes for dim in attributes["input_spatial_dims"])
    if not (_has_window(rule) and (is_grouped or is_spatially_sharded)):
        return default
    spatial = zip(attributes["kernel_spatial_dims"], attributes["output_spatial_dims"], strict=True)
    is_small = _is_kernel_small([(kernel[window], result[dim]) for window, dim in spatial])
    return [0] if is_small and not image.dims[attributes["input_feature_dim"]].axes else []


def _is_kernel_small(sizes: list[tuple[int, int]]) -> bool:
    """`IsConvolutionKernelSmall`, from the kernel's and the result's size in each dimension."""
    window = positions = 1
    for index, (width, size) in enumerate(sizes):
        window, positions = window * width, positions * size
        if width >= size and (index < 2 or width > 3 or window >= positions):
            return False
    return True


def _project(
    rule: OpShardingRule, source: int, tensor: int, shardings: Mapping[int, Sharding]
) -> _Proposal:
    """The sharding that `source` implies for `tensor`, in its open dimensions."""
    own, incoming = shardings[tensor], shardings[source]
    projection = project_to_factors(rule, source, incoming)
    types = rule.factor_types
    axes = {f: s.axes for f, s in projection.items() if types[f] is not FactorType.BLOCKED}
    excluded = [*own.reserved_axes, *(a for dim in own.dims if not dim.is_open for a in dim.axes)]
    dims, updates = list(own.dims), []
    for dim, factors in enumerate(rule.mappings[tensor]):
        if dims[dim].is_open:
            new_axes = prefix_avoiding(project_to_dim(rule, factors, axes), excluded)
            dims[dim] = dims[dim]._replace(axes=new_axes)
            source_dim = next((projection[f].dim for f in factors if axes.get(f)), None)
            if new_axes and source_dim is not None:
                updates.append(DimUpdate(dim, source, source_dim))
    is_fixed = bool(excluded) and own.mesh != incoming.mesh
    if not updates or is_fixed:
        return _Proposal(own)
    return _Proposal(replace(own, mesh=incoming.mesh, dims=tuple(dims)), tuple(updates))


def _num_tiles(proposal: _Proposal) -> int:
    return num_shards(proposal.sharding.axes)


def _maybe_improve(
    current: _Proposal, proposal: _Proposal, may_merge: bool, may_replace: bool
) -> _Proposal:
    """The more specific of the two, or both merged: `MaybeImproveInstructionSharding`."""
    if not proposal.updates:
        return current
    if (pair := _on_one_mesh(current, proposal)) is None:
        return proposal if may_replace and _num_tiles(proposal) > _num_tiles(current) else current
    unchanged, (current, proposal) = current, pair
    dim_axes = zip(proposal.sharding.dim_axes, current.sharding.dim_axes, strict=True)
    is_finer = all(has_prefix(proposed, own) for proposed, own in dim_axes)
    combined = _merge(current, proposal, is_finer) if may_merge or is_finer else None
    if combined and _num_tiles(combined) > _num_tiles(current):
        return combined
    return proposal if may_replace and _num_tiles(proposal) > _num_tiles(current) else unchanged


def _on_one_mesh(first: _Proposal, second: _Proposal) -> tuple[_Proposal, _Proposal] | None:
    """Both on the mesh of either, since tile assignments may list the devices in two orders."""
    if (
        not (first.sharding.axes and second.sharding.axes)
        or first.sharding.mesh == second.sharding.mesh
    ):
        return first, second
    if converted := convert_to_mesh(second.sharding, first.sharding.mesh):
        return first, second._replace(sharding=converted)
    converted = convert_to_mesh(first.sharding, second.sharding.mesh)
    return (first._replace(sharding=converted), second) if converted else None


def _merge(first: _Proposal, second: _Proposal, may_extend: bool = False) -> _Proposal | None:
    """The axes of both, unless they shard a dimension differently or use an axis twice."""
    if not second.updates:
        return first
    if (pair := _on_one_mesh(first, second)) is None:
        return None
    first, second = pair
    dims, updated = list(first.sharding.dims), set()
    for dim, (own, other) in enumerate(zip(dims, second.sharding.dims, strict=True)):
        if other.axes not in ((), own.axes):
            if own.axes and not may_extend:
                return None
            dims[dim] = other
            updated.add(dim)
    axes = list(chain.from_iterable(dim.axes for dim in dims))
    if any(a.conflicts_with(b) for i, a in enumerate(axes) for b in axes[:i]):
        return None
    updates = [update for update in first.updates if update.dim not in updated]
    updates += [update for update in second.updates if update.dim in updated]
    return _Proposal(replace(second.sharding, dims=tuple(dims)), tuple(updates))
