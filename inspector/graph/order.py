"""Walks over functions that need no instances: captured values and dependency order."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from inspector.graph.ir import Function, Op, Value

T = TypeVar("T", bound=Hashable)


def nested_ops(function: Function) -> Iterator[Op]:
    """Yield the ops of a function and of the regions in it, in the file's order."""
    pending = [iter(function.ops)]
    while pending:
        for op in pending[-1]:
            yield op
            if op.bodies:
                pending += [iter(body.ops) for body in reversed(op.bodies) if body.is_region]
                break
        else:
            pending.pop()


def captures(op: Op) -> list[Value]:
    """The values that an op's regions read from outside it, in order of first use."""
    read: list[Value] = []
    defined: set[Value] = set()
    for region in op.bodies:
        if region.is_region:
            for inner in nested_ops(region):
                read += inner.operands
                for body in inner.bodies:
                    read += body.results if body.is_region else ()
                defined.update(inner.results)
            read += region.results
    return [] if defined.issuperset(read) else [v for v in dict.fromkeys(read) if v not in defined]


def dependency_order(function: Function) -> list[Op]:
    """The function's ops, each after those that it reads. A cycle is cut where it closes."""
    if function.in_order:
        return function.ops
    definer = {value: op for op in function.ops for value in op.results}

    def needs(op: Op) -> list[Op]:
        read = (*op.operands, *captures(op)) if op.bodies else op.operands
        return [definer[value] for value in reversed(read) if value in definer]

    return topological_sort(function.ops, needs)


def topological_sort(items: Sequence[T], needs: Callable[[T], Iterable[T]]) -> list[T]:
    """The items as given, but with what each needs moved ahead of it, last need first."""
    ordered: list[T] = []
    seen: set[T] = set()
    pending = [(item, False) for item in reversed(items)]
    while pending:
        item, is_ready = pending.pop()
        if is_ready:
            ordered.append(item)
        elif item not in seen:
            seen.add(item)
            pending.append((item, True))
            pending += [(need, False) for need in needs(item) if need not in seen]
    return ordered
