"""Propagates the batch axis through one op, along the factors of its rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from inspector.graph.dims import Dim, Size, divide_exactly, multiply, product
from inspector.graph.types import Shape
from inspector.ops.factors.rule import Layout, Mark, Rule
from inspector.passes.batch import codes
from inspector.passes.batch.facts import (
    NO_AXIS,
    BatchAxis,
    Dependence,
    Fact,
    Fault,
    UniformityConstraint,
)

_CODE_OF_MARK = {
    Mark.REDUCED: codes.REDUCED,
    Mark.MIXED: codes.MIXED,
    Mark.RESIZED: codes.PICKED,
    Mark.BLOCKED: codes.NO_RULE,
}


class BatchFactor(NamedTuple):
    """The batch within one factor of a rule, whose size is `outer * size * inner`."""

    id: int
    size: Size
    outer: Dim
    inner: Dim


class TransferResult(NamedTuple):
    """The facts of one node's results, with any constraints on its inputs and any fault."""

    facts: tuple[Fact, ...]
    via: int
    """The index of the input that the results' facts come from."""
    constraints: tuple[UniformityConstraint, ...] = ()
    fault: Fault | None = None


def stopped_by(fault: Fault, result_count: int) -> TransferResult:
    """The result of a fault after which no result has a batch axis."""
    return TransferResult((Dependence.ROWS,) * result_count, fault.operand, fault=fault)


def project_to_factor(rule: Rule, layout: Layout, batch: BatchAxis) -> BatchFactor | None:
    """The factor that holds the batch; None if the batch spans two factors."""
    factors = layout[batch.axis]
    if len(factors) == 1:
        return BatchFactor(factors[0], batch.size, batch.outer, batch.inner)
    for index, factor in enumerate(factors):
        sizes = [rule.sizes[f] for f in factors]
        outer = divide_exactly(batch.outer, product(sizes[:index]))
        inner = divide_exactly(batch.inner, product(sizes[index + 1 :]))
        if outer is not None and inner is not None:
            return BatchFactor(factor, batch.size, outer, inner)
    return None


@lru_cache(maxsize=4096)
def project_from_factor(rule: Rule, layout: Layout, factor: BatchFactor) -> BatchAxis | None:
    """The axis on which a tensor has that factor; None if it has none."""
    for axis, factors in enumerate(layout):
        if factor.id in factors:
            sizes, index = [rule.sizes[f] for f in factors], factors.index(factor.id)
            outer = product([*sizes[:index], factor.outer])
            return BatchAxis(axis, factor.size, outer, product([factor.inner, *sizes[index + 1 :]]))
    return None


def transfer_by_rule(rule: Rule, facts: Sequence[Fact], shapes: Sequence[Shape]) -> TransferResult:
    """`facts` include a `BatchAxis`. `shapes` are those of the operands and then the results."""
    batched = {
        index: fact
        for index, fact in enumerate(facts)
        if isinstance(fact, BatchAxis) and fact.axis != NO_AXIS
    }
    if not batched:
        via = next(index for index, fact in enumerate(facts) if isinstance(fact, BatchAxis))
        return TransferResult(tuple(map(_first_unit_axis, shapes[len(facts) :])), via)

    options = {
        i: _candidate_factors(rule, rule.operands[i], at, shapes[i]) for i, at in batched.items()
    }
    via = min(batched, key=lambda index: batched[index].guessed)
    if batched[via].guessed:  # All are guesses, so one that is no fault is the likeliest.
        via = min(batched, key=lambda index: _is_faulty(rule, options[index][0]))
    factor = options[via][0]
    if factor is None:
        marks = (rule.marks.get(f) for f in rule.operands[via][batched[via].axis])
        code = _CODE_OF_MARK[next(filter(None, marks), Mark.MIXED)]
        return stopped_by(Fault(code, via), len(rule.results))

    results = tuple(
        project_from_factor(rule, layout, factor) or Dependence.ROWS for layout in rule.results
    )
    if mark := rule.marks.get(factor.id):
        fault = Fault(_CODE_OF_MARK[mark], via)
        # Rows that were only permuted keep their axis, so later faults can still be found.
        sizes = zip(results, shapes[len(facts) :], strict=False)
        is_cut = any(_is_resized(fact, shape) for fact, shape in sizes)
        if mark is Mark.MIXED and not is_cut:
            return TransferResult(results, via, fault=fault)
        return stopped_by(fault, len(results))
    # A guessed axis never causes a conflict.
    conflicting = (i for i, at in batched.items() if not at.guessed and factor not in options[i])
    if (other := next(conflicting, None)) is not None:
        return stopped_by(Fault(codes.CONFLICT, via, other), len(results))

    unbatched = (index for index in range(len(facts)) if index not in batched)
    needed = ((i, project_from_factor(rule, rule.operands[i], factor)) for i in unbatched)
    constraints = tuple(UniformityConstraint(index, batch, via) for index, batch in needed if batch)
    if batched[via].guessed:
        results = tuple(map(_still_guessed, results, shapes[len(facts) :]))
    return TransferResult(results, via, constraints)


def _is_resized(fact: Fact, shape: Shape) -> bool:
    if not isinstance(fact, BatchAxis) or not isinstance(fact.extent, int):
        return False
    return shape[fact.axis : fact.axis + 1] != (fact.extent,)


def _candidate_factors(
    rule: Rule, layout: Layout, batch: BatchAxis, shape: Shape
) -> list[BatchFactor | None]:
    """The factors that may be the batch, the likeliest first: one, unless it was guessed."""
    if not batch.guessed:
        return [project_to_factor(rule, layout, batch)]
    candidates = [project_to_factor(rule, layout, at) for at in (batch, *_unit_axes(shape))]
    return sorted(candidates, key=lambda factor: _is_faulty(rule, factor))


def _is_faulty(rule: Rule, factor: BatchFactor | None) -> bool:
    return factor is None or factor.id in rule.marks


def _unit_axes(shape: Shape) -> Iterator[BatchAxis]:
    return (BatchAxis(axis, 1, guessed=True) for axis, size in enumerate(shape) if size == 1)


def _first_unit_axis(shape: Shape) -> BatchAxis:
    merged = BatchAxis(0, 1, 1, shape[0], True) if shape else BatchAxis(NO_AXIS, 1, guessed=True)
    return next(_unit_axes(shape), merged)


def _still_guessed(fact: BatchAxis | Dependence, shape: Shape) -> BatchAxis | Dependence:
    """Keep a guessed axis marked so, and move it to a leading axis of size 1 if there is one."""
    if not isinstance(fact, BatchAxis):
        return fact
    if fact.multiplier != 1 and shape[0] == 1:
        return BatchAxis(0, 1, guessed=True)
    return fact._replace(guessed=True)


@lru_cache(maxsize=4096)
def through_reshape(batch: BatchAxis, before: Shape, after: Shape) -> BatchAxis | None:
    """The batch axis after a reshape; None if no single axis holds the batch.

    Factors cannot say this exactly: `[2, 3*B] -> [3, 2*B]` keeps the batch, yet shares none.
    """
    if batch.axis == NO_AXIS or (batch.size == 1 and not after):
        return _first_unit_axis(after)
    major = product([*before[: batch.axis], batch.outer])
    found = list(_axes_containing(batch.size, major, after))
    if not found:
        # Where sizes on the major side are unknown, those on the minor side may not be.
        minor = product([batch.inner, *before[batch.axis + 1 :]])
        mirrored = _axes_containing(batch.size, minor, after[::-1])
        found = [BatchAxis(len(after) - 1 - p.axis, p.size, p.inner, p.outer) for p in mirrored]
    if batch.size != 1 or not found:
        return next(iter(found), None)
    return _guess_unit_axis(batch, before, after, found)


def _axes_containing(size: Size, major: Dim, shape: Shape) -> Iterator[BatchAxis]:
    """The axes that contain a factor of this size, preceded by factors of product `major`."""
    passed: Dim = 1
    for axis, extent in enumerate(shape):
        outer = divide_exactly(major, passed)
        if (inner := divide_exactly(extent, multiply(outer, size))) is not None:
            yield BatchAxis(axis, size, outer, inner)
        passed = multiply(passed, extent)


def _guess_unit_axis(
    batch: BatchAxis, before: Shape, after: Shape, found: list[BatchAxis]
) -> BatchAxis:
    """Choose the axis for a batch of size 1: the candidate most like its previous axis."""
    units = [candidate for candidate in found if candidate.multiplier == 1]
    if not units:
        # Compilers write the transpose of an axis of size 1 as a reshape.
        is_move = batch.multiplier == 1 and sorted(map(str, before)) == sorted(map(str, after))
        return _first_unit_axis(after) if is_move else found[0]._replace(guessed=True)
    major = product([*before[: batch.axis], batch.outer])
    unit_run = [at.axis for at in _axes_containing(1, major, before) if at.multiplier == 1]
    index = unit_run.index(batch.axis) if batch.axis in unit_run else 0
    is_certain = len(units) == len(unit_run) and not batch.guessed
    return units[min(index, len(units) - 1)]._replace(guessed=not is_certain)
