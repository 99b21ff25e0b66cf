"""Names the part of a model that a node is in, for tables that add up by scope."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from inspector.graph.instances import Frame, Instances
from inspector.graph.scope_paths import scope_path

_Path = tuple[str, ...]

_DEPTH = 4
_INFERRED_DEPTH = 3
_STRUCTURE = re.compile(r"while|body|cond|scan|branch_\d+_fun|eval_jaxpr|rematted_\w+|shard_map")
_MERGED = re.compile(r"(?<=/)\(([^:]*+):.*")
"""XLA names an op that it has merged from two `shared/(first:second)`."""
_NUMBER = re.compile(r"(?<![A-Za-z\d])(\d+)(?![A-Za-z\d])")


class ScopeNames:
    """Names the scope of a node. Layers that differ only in a number have one name."""

    def __init__(self, graph: Instances, inferred: Sequence[str] = ()) -> None:
        """`inferred` has a path for each node, to use instead of what the file says."""
        self._graph, self._inferred = graph, inferred
        self._of_frame: dict[Frame, _Path] = {}
        self._exact_names: dict[int, str] = {}
        for frame in graph.frames:  # Outer ones come first.
            self._of_frame[frame] = () if frame.caller is None else self._path(frame.caller)

    def of(self, node: int) -> str:
        """With `*` for each number. Empty if the file gives it none."""
        return _without_numbers(self._exact(node))

    def of_all(self, nodes: Iterable[int]) -> str:
        """The name of nodes that have the same scope, with `*` only where their numbers differ."""
        pieces = zip(*map(_NUMBER.split, set(map(self._exact, nodes))), strict=False)
        return "".join(alike[0] if len(set(alike)) == 1 else "*" for alike in pieces)

    def suffix(self, node: int) -> str:
        return f" in {scope}" if (scope := self._exact(node)) else ""

    def _exact(self, node: int) -> str:
        if (name := self._exact_names.get(node)) is None:
            name = self._exact_names[node] = "/".join(self._path(node))
        return name

    def _path(self, node: int) -> _Path:
        if self._inferred:
            return tuple(self._inferred[node].split("/")[:_INFERRED_DEPTH])
        name = self._graph.ops[node].origin_name
        folder = (_MERGED.sub(r"\1", name) if "/(" in name else name).rpartition("/")[0]
        return _inside(self._of_frame[self._graph.frame_of[node]], folder)


def scope_heading(names: Iterable[str]) -> str:
    """The heading of a column of these names, with a key if they need one."""
    return "scope (* is any number)" if any("*" in name for name in names) else "scope"


@lru_cache(maxsize=4096)
def _inside(outer: _Path, folder: str) -> _Path:
    """Some exporters name a called function's ops from the model's root, and some from it."""
    own = tuple(p for p in scope_path(folder) if not ("->" in p or _STRUCTURE.fullmatch(p)))
    starts_alike = own and outer and _without_numbers(own[0]) == _without_numbers(outer[0])
    is_from_root = folder.startswith(("jit(", "pjit(")) or starts_alike
    return (own if is_from_root and own else (*outer, *own))[:_DEPTH]


@lru_cache(maxsize=4096)
def _without_numbers(name: str) -> str:
    return _NUMBER.sub("*", name)
