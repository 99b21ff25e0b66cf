"""The graph's uses as the compiler sees them: calls are inlined, and dead code is gone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from inspector.graph.instances import Instances
from inspector.passes.sharding.propagation.op_rules import is_constraint


class LiveUses:
    """Finds a value's readers, leaving out those that the compiler removes."""

    def __init__(self, graph: Instances, is_live: Sequence[bool]) -> None:
        self.graph, self._is_live = graph, is_live
        self._returned = set(graph.entry.results)

    def results(self, node: int, value: int) -> list[int]:
        """What a node makes of a value that it reads."""
        graph = self.graph
        outputs = graph.copies(value, node) if graph.forwards[node] else graph.outputs[node]
        return [output for output in outputs if self._is_live[output]]

    def readers(self, value: int) -> list[int]:
        graph = self.graph
        return [n for n in graph.users[value] if self.results(n, value) or not graph.outputs[n]]

    def only_reader(self, value: int) -> int | None:
        readers = self.readers(value)
        return readers[0] if len(readers) == 1 and value not in self._returned else None

    def final_readers(self, value: int) -> Iterator[tuple[int, int]]:
        """Yield each node that does more than copy the value, with the copy that it reads."""
        pending = [value]
        while pending:
            for node in self.readers(value := pending.pop()):
                copies = [v for v in self.results(node, value) if self.copied(v) == value]
                pending += copies
                if not copies:
                    yield node, value

    def copied(self, value: int) -> int | None:
        """The value that this one is a copy of, unless a loop, a branch or a barrier is between."""
        graph, node = self.graph, self.graph.producer[value]
        op, sources = graph.ops[node], graph.sources(value)
        if not graph.forwards[node]:
            is_copy = is_constraint(op) or op.kind in ("sharding_constraint", "copy")
            return graph.inputs[node][0] if is_copy and graph.inputs[node] else None
        enters_body = op.kind == "parameter" and graph.frame_of[node].caller in graph.controls
        is_plain = len(sources) == 1 and op.kind != "opt_barrier" and not enters_body
        return sources[0] if is_plain else None

    def original(self, value: int) -> int:
        while (source := self.copied(value)) is not None and source < value:
            value = source
        return value
