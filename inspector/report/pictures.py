"""Chooses what to draw of a graph when there is no window to explore it in."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from inspector.drawing.picture import Picture
from inspector.drawing.theme import Theme, load_theme
from inspector.graph.instances import Instances
from inspector.graph.names import Names
from inspector.layout.colouring import colour_scene
from inspector.layout.state import ViewState
from inspector.layout.view import ViewTree
from inspector.passes.exhibits import Tone, chart_in
from inspector.passes.findings import Finding, Severity
from inspector.passes.result import Result

_MAX_PATH_STEPS = 9


@dataclass(frozen=True, eq=False)
class PictureBuilder:
    """Makes the pictures of one graph for reports and notebooks."""

    graph: Instances
    names: Names
    file_name: str
    theme: Theme = field(default_factory=load_theme)
    left_to_right: bool = False

    @cached_property
    def _tree(self) -> ViewTree:
        return ViewTree(self.graph, self.names)

    def overview(self, result: Result | None) -> Picture:
        """The whole graph, opened as far as the first finding."""
        state, title = self._tree.initial(), Path(self.file_name).name
        if result is None:
            scene = self._tree.scene(state, left_to_right=self.left_to_right)
            return Picture(scene, theme=self.theme, title=title)
        first = next((f for f in result.findings if f.severity is not Severity.NOTE), None)
        if first and first.node is not None:
            state = self._tree.reveal(state, first.node, result)
        highlighted = first if first and first.severity is Severity.ERROR else None
        return self._picture(state, result, highlighted, f"{title}: {result.headline()}")

    def with_chart(self, result: Result | None) -> Picture:
        """The overview, under the result's chart if it has one."""
        return replace(self.overview(result), chart=chart_in(result.overview() if result else ()))

    def path(self, result: Result, finding: Finding) -> Picture | None:
        """Only the finding's op, the last few steps of its paths, and their cost."""
        if finding.node is None:
            return None
        paths = (finding.path, finding.other_path)
        values = [value for path in paths for value in path[-_MAX_PATH_STEPS:]]
        nodes = {finding.node, *(self.graph.producer[value] for value in values)}
        if len(nodes) == 1:
            nodes |= self._tree.neighbours(finding.node)
        nodes |= self._costly_edges_at(result, nodes | self._tree.neighbours(finding.node))
        state = self._tree.reveal(
            self._tree.only(self._tree.initial(), nodes), finding.node, result
        )
        return self._picture(state, result, finding, "")

    def _costly_edges_at(self, result: Result, nodes: set[int]) -> set[int]:
        """Both ends of each edge into the nodes that carries a warning."""
        labels = (label for label in result.edge_labels() if label.tone is Tone.WARNING)
        edges = ((self.graph.producer[label.source], label.target) for label in labels)
        return {end for tail, head in edges if head in nodes for end in (tail, head)}

    def _picture(
        self, state: ViewState, result: Result, highlighted: Finding | None, title: str
    ) -> Picture:
        scene = self._tree.scene(state, result, left_to_right=self.left_to_right)
        path = (
            self._tree.highlight(scene, [*highlighted.path, *highlighted.other_path])
            if highlighted and highlighted.path
            else None
        )
        is_fault = highlighted is not None and highlighted.severity is Severity.ERROR
        return Picture(
            scene, colour_scene(self._tree, scene, result), self.theme, path, title, is_fault
        )
