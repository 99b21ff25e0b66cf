"""A difference in words: sentences that sum it up, and a row for each change."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from inspector.diff.counts import counted_ops
from inspector.diff.difference import Difference
from inspector.graph.ir import File
from inspector.passes.exhibits import Table
from inspector.passes.result import Result
from inspector.wording import counted, format_bytes, listed


class _TableRow(NamedTuple):
    node: int | None
    """In the later graph, if it is there."""
    cells: tuple[str, ...]


def headline(difference: Difference) -> str:
    """The whole difference in one line."""
    values, new, resolved = difference.values, difference.new_findings, difference.resolved_findings
    counts = (
        (values and counted(len(values), "value"), "changed"),
        (counted_ops(difference.after.graph, difference.added), "added"),
        (counted_ops(difference.before.graph, difference.removed), "removed"),
        (new and counted(len(new), "finding"), "added"),
        (resolved and counted(len(resolved), "finding"), "resolved"),
    )
    clauses = [f"{count} {verb}" for count, verb in counts if count]
    if not difference:
        return "Nothing differs."
    return f"{listed(clauses, most=len(counts)) or 'Only the costs changed'}."


def summaries(difference: Difference) -> list[str]:
    """The headline, and a sentence each for the verdict and each cost, if they changed."""
    before, after = difference.before, difference.after
    lines = [headline(difference)]
    if before.verdict is not after.verdict:
        lines.append(f"The verdict was {before.verdict} and is now {after.verdict}.")
    old, new = before.communication(), after.communication()
    if old is not None and new is not None and old != new:
        way = "rises" if new > old else "falls"
        change, first, second = map(format_bytes, (abs(new - old), old, new))
        lines.append(f"Communication {way} by {change}, from {first} to {second}.")
    return [*lines, *difference.price_changes]


def tables(difference: Difference, limit: int, file: File) -> list[Table]:
    """A table for each kind of change but findings, cut to `limit` rows. `file` is the later."""
    after, before = difference.after, difference.before
    change, op = ("value", "before", "after"), ("op", "opcode", "scope")
    sections = (
        ("Where the changes start", (*change, "downstream", "where"), _origins(difference, file)),
        ("Changed values", change, (_change(difference, v) for v in difference.values)),
        ("Added ops", op, (_TableRow(n, _op_cells(after, n)) for n in difference.added)),
        ("Removed ops", op, (_TableRow(None, _op_cells(before, n)) for n in difference.removed)),
    )
    lengths = map(
        len, (difference.origins, difference.values, difference.added, difference.removed)
    )
    found = []
    for (title, header, rows), length in zip(sections, lengths, strict=True):
        if shown := list(islice(rows, limit)):
            if length > limit:
                title += f" (the first {limit:,} of {length:,})"
            found.append(Table(title, header, [r.cells for r in shown], [r.node for r in shown]))
    return found


def format_facts(difference: Difference, value: int) -> tuple[str, str]:
    """A changed value's fact before and after, as briefly as shows the change."""
    before, after, old = difference.before, difference.after, difference.values.get(value)
    if old is None:
        return "(a new op)", _brief(after, value)
    if before.fact_key(old) == after.fact_key(value):
        sizes = difference.group_sizes(value)
        first, second = (f"in a group of {n:,}" if n else "in no group" for n in sizes)
        return first, f"{second}, with other members" if first == second else second
    if (first := _brief(before, old)) != (second := _brief(after, value)):
        return first, second
    return before.brief_fact(old), after.brief_fact(value)


def _origins(difference: Difference, file: File) -> Iterator[_TableRow]:
    for value, count in difference.origins.items():
        node, cells = _change(difference, value)
        op = difference.after.graph.op_of(value)
        where = (f"line {op.line}" if op.line and not file.is_listing else "", op.origin.source)
        follow = counted(count, "value") if count else ""
        yield _TableRow(node, (*cells, follow, ", ".join(filter(None, where))))


def _change(difference: Difference, value: int) -> _TableRow:
    after = difference.after
    name = after.names.model_name(value) or after.names.brief(value)
    return _TableRow(after.graph.producer[value], (name, *format_facts(difference, value)))


def _op_cells(result: Result, node: int) -> tuple[str, ...]:
    op, outputs = result.graph.ops[node], result.graph.outputs[node]
    name = result.names.brief(outputs[0]) if outputs else ""
    is_said = f"/{name}".endswith(f"/{op.origin.name}")
    return name, op.opcode, "" if is_said else op.origin.name


def _brief(result: Result, value: int) -> str:
    return result.badge(value) or result.categories[result.colours[value]].label
