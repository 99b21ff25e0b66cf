"""Lays out and colours a view, after applying edits to what is open in it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from inspector.model.worker.context import Run, WorkerContext

if TYPE_CHECKING:
    from inspector.layout.scene import Colouring, Highlight, Scene
    from inspector.layout.state import ViewState
    from inspector.layout.view import ViewTree
    from inspector.model.document import Document
    from inspector.passes.result import Result


class EditContext(NamedTuple):
    """What a `ViewEdit` is given."""

    tree: ViewTree
    state: ViewState
    result: Result | None


ViewEdit: TypeAlias = "Callable[[EditContext], ViewState]"
"""One of the functions below, with its other arguments bound by `functools.partial`."""


class Drawing(NamedTuple):
    """A laid-out view. Later queries refer to it by its `number`."""

    number: int
    state: ViewState
    scene: Scene
    colouring: Colouring | None


def draw(
    context: WorkerContext,
    run: Run | None,
    state: ViewState | None,
    edits: Sequence[ViewEdit],
    left_to_right: bool = False,
) -> Drawing:
    """Lay out a view. Without a `state`, start from the one that suits the graph's size."""
    from inspector.layout.colouring import colour_scene

    tree, result = context.tree, context.result(run) if run else None
    if state is None:
        state = tree.initial()
    for edit in edits:
        state = edit(EditContext(tree, state, result))
    scene = tree.scene(state, result, context.progress, context.retyped(run), left_to_right)
    recent = context.cached(_recent_scenes)
    number = recent[-1][0] + 1 if recent else 0
    recent.append((number, scene))
    return Drawing(number, state, scene, colour_scene(tree, scene, result) if result else None)


def highlights(
    context: WorkerContext, number: int, paths: Sequence[tuple[Sequence[int], Sequence[int]]]
) -> list[Highlight]:
    """What each path of values and resultless nodes runs through, in the drawing of that number."""
    scene = recent_scene(context, number)
    return [context.tree.highlight(scene, *path) for path in paths] if scene else []


def names_of_open_scopes(context: WorkerContext, state: ViewState) -> tuple[str, ...]:
    return context.tree.open_scopes(state)


def recent_scene(context: WorkerContext, number: int) -> Scene | None:
    return dict(context.cached(_recent_scenes)).get(number)


def _recent_scenes(document: Document) -> deque[tuple[int, Scene]]:
    """The last two scenes, since the window may have stopped waiting for the last one."""
    return deque(maxlen=2)


def reveal(view: EditContext, node: int) -> ViewState:
    tree, state, result = view
    if state.only is not None and node not in state.only:
        state = tree.only(state, None)
    return tree.reveal(state, node, result)


def toggle(view: EditContext, scope: int) -> ViewState:
    return view.tree.toggle(view.state, scope)


def reveal_scope(view: EditContext, scope: int) -> ViewState:
    """Opening a scope opens those around it, so this leaves it in view, as open as it was."""
    tree, state, _ = view
    return tree.toggle(tree.toggle(tree.only(state, None), scope), scope)


def open_scopes(view: EditContext, names: Collection[str]) -> ViewState:
    return view.tree.with_open_scopes(names)


def expand_all(view: EditContext) -> ViewState:
    return view.tree.expand_all(view.state)


def whole_if_small(view: EditContext) -> ViewState:
    """A class follows a pass op by op, so a lesson opens a graph whole if that is practical."""
    return view.tree.whole_if_small(view.state)


def collapse_all(view: EditContext) -> ViewState:
    return view.tree.collapse_all(view.state)


def show_groups(view: EditContext) -> ViewState:
    """Open a new result's groups, and in a small graph the scopes that would hide them."""
    tree, state, result = view
    state = tree.collapse_groups(state, result, collapsed=False)
    return tree.whole_if_small(state) if result and tree.index_of(result).groups else state


def collapse_groups(view: EditContext, collapsed: bool) -> ViewState:
    return view.tree.collapse_groups(view.state, view.result, collapsed)


def only(view: EditContext, nodes: Collection[int] | None) -> ViewState:
    return view.tree.only(view.state, nodes)


def only_neighbours(view: EditContext, node: int, scope: int | None) -> ViewState:
    """Those of the node, or of the scope around it, which stays as open as it is."""
    scopes = view.tree.scopes
    if scope is None or scope >= len(scopes):
        return only(view, view.tree.neighbours(node))
    near = view.tree.neighbours(*scopes.nodes_in(scope, scope).tolist())
    return replace(view.state, only=frozenset(near))
