"""Writes a workspace, and looks up what one names in the graph."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from inspector.errors import OptionError
from inspector.files.saving import refuse_to_overwrite
from inspector.model.queries.place import GraphPlace, place_of_value
from inspector.model.worker.context import Run, WorkerContext
from inspector.model.workspace.file_format import VERSION, Workspace, relative_path, write_workspace
from inspector.model.workspace.graph_path import content_hash, is_unchanged
from inspector.model.workspace.settings import find_or_none

if TYPE_CHECKING:
    from inspector.layout.state import ViewState


class ResolvedWorkspace(NamedTuple):
    """Whether a workspace's graph is unchanged, and where its selection now is."""

    is_same_graph: bool
    selected: GraphPlace | None
    workspace: Workspace
    """In the present version."""


def save_workspace(
    context: WorkerContext, path: Path, workspace: Workspace, state: ViewState | None, fits: bool
) -> None:
    """Add what only the worker knows, and write it. Its `graph` is still the whole path.

    Unless every pin `fits`, no hash is stored, so the pinned names are checked when it is opened.
    """
    graph, document = Path(workspace.graph), context.document
    refuse_to_overwrite(path, [graph])
    modules = document.file.modules
    is_named = [module.name for module in modules].count(document.module.name) == 1
    module = document.module.name if is_named else str(modules.index(document.module) + 1)
    whole = replace(
        workspace,
        graph=relative_path(graph, path),
        sha256=content_hash(graph) if fits and graph.is_file() else "",
        module=module if len(modules) > 1 and module else None,
        open_scopes=context.tree.open_scopes(state) if state else None,
    )
    write_workspace(path, whole)


def resolve_workspace(
    context: WorkerContext, graph: Path, workspace: Workspace
) -> ResolvedWorkspace:
    value = find_or_none(context.document.names, workspace.selected) if workspace.selected else None
    place = None if value is None else place_of_value(context, value)
    return ResolvedWorkspace(is_unchanged(workspace, graph), place, _migrated(context, workspace))


def _migrated(context: WorkerContext, workspace: Workspace) -> Workspace:
    if workspace.version == VERSION or workspace.open_scopes is None:
        return workspace
    from inspector.model.workspace.migration import ViewMigration

    result = None
    if workspace.viewport and (name := workspace.pass_name):
        # Options that no longer apply are reported when the pass is run to be shown.
        with suppress(OptionError):
            result = context.result(Run(name, workspace.options.get(name, {})))
    migration = ViewMigration(context.tree, context.document.names, workspace.open_scopes)
    return replace(
        workspace,
        open_scopes=context.tree.open_scopes(migration.state),
        viewport=workspace.viewport and migration.viewport(workspace.viewport, result),
        version=VERSION,
    )
