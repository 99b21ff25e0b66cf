"""Tells which part of the model a collective belongs to."""

from __future__ import annotations

from functools import cache
from pathlib import PureWindowsPath

from inspector.graph.instances import Instances
from inspector.graph.scope_names import ScopeNames

_MOST_READERS = 64


class Attribution:
    """A collective with no source line of its own takes that of the op that needs it."""

    def __init__(self, graph: Instances) -> None:
        self._graph, self._scopes = graph, ScopeNames(graph)
        self._owner = cache(self._find_owner)
        self._has_sources = cache(lambda: any(op.origin.file for op in graph.ops))

    def source(self, node: int) -> str:
        """`model.py:17`, or empty."""
        return PureWindowsPath(self._graph.source(self._owner(node)) or "").name

    def scope(self, node: int) -> str:
        return self._scopes.of(self._owner(node))

    def _find_owner(self, node: int) -> int:
        """The node itself if it has a source line, or else the nearest reader that has."""
        graph = self._graph
        found = [node] if self._has_sources() else []
        for candidate in found:
            if graph.ops[candidate].origin.file and not graph.forwards[candidate]:
                return candidate
            if len(found) < _MOST_READERS and graph.ops[candidate].kind != "tuple":
                readers = (
                    user for value in graph.outputs[candidate] for user in graph.users[value]
                )
                found += (reader for reader in dict.fromkeys(readers) if reader not in found)
        return node
