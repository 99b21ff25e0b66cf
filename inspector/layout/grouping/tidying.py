"""Takes out of a large graph's scopes what only its exporter cared about."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from inspector.graph.instances import Instances
from inspector.layout.blocks.phases import BACKWARD
from inspector.layout.grouping.stacking import shared_prefix
from inspector.layout.tree.file_scopes import ScopeKind, ScopeNode
from inspector.ops.loops import ExecutionCounts

_TRACING = "eval_jaxpr"
"""A scope that JAX adds while it traces."""
_EXPORTED_MODULE = re.compile(
    r"[a-z]+_(?:nn_modules|models)_[a-z\d_]+?_[A-Z][A-Za-z\d]*_(?:getattr_)*(?:L__self___)?(.+)_\d+"
)
"""PyTorch's ONNX exporter names a function by its package, class, attribute and number of call."""
_MIN_DROPPED_PREFIX, _MIN_KEPT = 12, 8
_SEPARATORS = "_./-"


def tidy(graph: Instances, root: ScopeNode) -> None:
    trip_counts = ExecutionCounts(graph).trip_counts if graph.controls else {}
    for scope in reversed(root.descendants()):
        if scope.caller is not None and (trips := trip_counts.get(scope.caller)) and trips.is_exact:
            scope.title = f"{graph.ops[scope.caller].short_opcode} ×{trips.steps:,}"
        if scope.children:
            _tidy_one(graph, scope)


def _tidy_one(graph: Instances, scope: ScopeNode) -> None:
    kind = None if scope.caller is None else graph.ops[scope.caller].kind
    is_loop = scope.kind is ScopeKind.CONTROL and kind == "while"
    is_only_child = len(scope.children) == 1 and not scope.items
    children = []
    for child in scope.children:
        child.title = _tidy_title(child.title, scope)
        is_call = child.kind is ScopeKind.BODY and scope.kind is not ScopeKind.CONTROL
        is_plain_call = is_call and not _is_fusion(graph, child)
        is_loop_part = is_loop and (child.title == "body" or child.size == 1)
        if (
            is_loop_part
            or not child.title
            or (is_plain_call and (child.size == 1 or is_only_child))
        ):
            scope.items += child.items
            children += child.children
        else:
            children.append(child)
    scope.children = children
    _drop_shared_prefix([child for child in children if not _is_fusion(graph, child)])


def _tidy_title(title: str, parent: ScopeNode) -> str:
    """`blocks.3/blocks.3.0` as `blocks.3.0`, and `2` within `stages` as `stages.2`."""
    if exported := _EXPORTED_MODULE.fullmatch(title):
        return exported[1].replace("___", ".")
    outer, _, inner = title.partition("/")
    title = inner if outer == _TRACING or (inner and inner.startswith(outer)) else title
    is_index = title[:1].isdigit() and parent.kind is ScopeKind.NAMED
    return f"{parent.title.rpartition('/')[2]}.{title}" if is_index else title


def _is_fusion(graph: Instances, scope: ScopeNode) -> bool:
    return scope.caller is not None and graph.ops[scope.caller].kind == "fusion"


def _drop_shared_prefix(siblings: list[ScopeNode]) -> None:
    """`torch_nn_modules_conv1` among its like is `conv1`."""
    long = [scope.title for scope in siblings if len(scope.title) > _MIN_DROPPED_PREFIX + _MIN_KEPT]
    if 2 * len(long) <= len(siblings):
        return
    starts = Counter(title[:_MIN_DROPPED_PREFIX] for title in long)
    ((start, count),) = starts.most_common(1)
    if 2 * count <= len(siblings):
        return
    alike = [scope for scope in siblings if scope.title.startswith(start)]
    prefix = shared_prefix(scope.title for scope in alike)
    while prefix and not all(_is_a_name(_rest(scope, prefix)) for scope in alike):
        prefix = prefix[: max(0, *map(prefix.rfind, _SEPARATORS))]
    if len(prefix) >= _MIN_DROPPED_PREFIX and len({scope.title for scope in alike}) > 1:
        _drop_prefix(alike, prefix)


def _is_a_name(text: str) -> bool:
    return len(text) >= _MIN_KEPT and text[0].isalpha()


def _drop_prefix(scopes: list[ScopeNode], prefix: str) -> None:
    for scope in scopes:
        scope.title = _rest(scope, prefix) or scope.title


def _rest(scope: ScopeNode, prefix: str) -> str:
    return scope.title.removeprefix(prefix).lstrip(_SEPARATORS)


def finish_titles(root: ScopeNode) -> None:
    """Numbers the like layers of each stack, and drops from children the name of their part."""
    pending = [(root, False)]
    while pending:
        scope, is_backward = pending.pop()
        if scope.kind is ScopeKind.PART and scope.detail:
            prefixed = [one for one in scope.children if one.title.startswith(scope.title)]
            _drop_prefix(prefixed, scope.title)
        stacks = [child for child in scope.children if child.kind is ScopeKind.STACK]
        counts: dict[str, int] = defaultdict(int)
        # The backward pass meets the layers in reverse, and gives each the number that it had.
        for stack in reversed(stacks) if is_backward else stacks:
            layers = stack.children
            if all(layer.kind is ScopeKind.PART and layer.title == stack.title for layer in layers):
                for layer in reversed(layers) if is_backward else layers:
                    layer.title += f" {counts[stack.title]}"
                    counts[stack.title] += 1
        pending += [
            (child, is_backward or child.title == BACKWARD)
            for child in scope.children
            if child.children
        ]
