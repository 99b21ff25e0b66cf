"""The parts of a tab's state that a workspace or a lesson sets."""

from __future__ import annotations

from typing import NamedTuple

from inspector.model.state.analysis import AnalysisState
from inspector.model.state.editor import EditorState
from inspector.model.state.opener import OpenedDocument
from inspector.model.state.selection import Selection
from inspector.model.state.viewer import Viewer
from inspector.model.worker.client import WorkerClient


class CoreState(NamedTuple):
    """The document with its text, pass, view and selection."""

    client: WorkerClient
    opened: OpenedDocument
    analysis: AnalysisState
    editor: EditorState
    viewer: Viewer
    selection: Selection
