"""One step of a replay, as it looks in a drawing."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from inspector.model.queries.drawing import recent_scene
from inspector.model.queries.place import GraphPlace
from inspector.model.worker.context import Run, WorkerContext
from inspector.passes.findings import Severity

if TYPE_CHECKING:
    from inspector.layout.scene import Colouring, Highlight, Scene
    from inspector.passes.replay import Flags, ReplayStep, ReplayTimeline
    from inspector.passes.result import Result

_OFF_SCREEN = -1e7


class ReplayFrame(NamedTuple):
    """One position of a replay, with its colours for one drawing."""

    drawing: int
    """The number of the drawing that `colouring`, `highlights` and `labels` are for."""
    position: int
    length: int
    conflicts: list[int]
    message: str
    rule: str
    severity: Severity | None
    place: GraphPlace | None
    colouring: Colouring
    highlights: list[Highlight]
    labels: list[int]
    """The rows of the scene's labels that are known by now."""
    incomplete_outlines: list[int]
    """The rows of the scene's outlines whose groups still lack an op."""
    findings_shown: Flags
    rejections_shown: Flags
    """By finding and by rejected propagation, whether the replay has reached it."""

    @property
    def is_last(self) -> bool:
        return self.position == self.length

    def visible_scene(self, scene: Scene) -> Scene:
        """The scene without the labels and outlines that belong to later steps."""
        return self._without_outlines(self._without_labels(scene))

    def _without_outlines(self, scene: Scene) -> Scene:
        # They keep their rows, which the colouring and the other outlines refer to.
        rects, parents = scene.outlines.rects.copy(), scene.boxes.parents.copy()
        rects[self.incomplete_outlines] = _OFF_SCREEN
        for row in self.incomplete_outlines:
            parents[scene.boxes.parents == row] = scene.outlines.parents[row]
        boxes = replace(scene.boxes, parents=parents)
        return replace(scene, boxes=boxes, outlines=replace(scene.outlines, rects=rects))

    def _without_labels(self, scene: Scene) -> Scene:
        labels, rows, dashed = scene.labels, self.labels, scene.edges.dashed.copy()
        dashed[labels.edges] = False
        dashed[labels.edges[rows]] = scene.edges.dashed[labels.edges[rows]]
        known = replace(
            labels,
            rects=labels.rects[rows],
            texts=[labels.texts[row] for row in rows],
            tones=[labels.tones[row] for row in rows],
            edges=labels.edges[rows],
        )
        return replace(scene, labels=known, edges=replace(scene.edges, dashed=dashed))


def frame(context: WorkerContext, run: Run, drawing: int, position: int) -> ReplayFrame | None:
    """The frame at a position, or at the end if that is past it. None if the drawing is stale."""
    from inspector.layout.colouring import colour_scene

    timeline = timeline_of(context, run)
    if (scene := recent_scene(context, drawing)) is None:
        return None
    position, result = min(position, timeline.length), timeline.result
    step = timeline.step(position)
    return ReplayFrame(
        drawing,
        position,
        timeline.length,
        timeline.conflicts,
        step.message,
        _rule(result, step),
        step.severity,
        None if step.node is None else GraphPlace(step.node, step.value, finding=step.finding),
        colour_scene(context.tree, scene, result, timeline.partial_result(position)),
        [context.tree.highlight(scene, step.path, step.resultless_nodes)] if step.path else [],
        _known_labels(timeline, scene, position),
        _incomplete_outlines(timeline, scene, position),
        timeline.findings_shown(position),
        timeline.rejections_shown(position),
    )


def timeline_of(context: WorkerContext, run: Run) -> ReplayTimeline:
    from inspector.passes.replay import ReplayTimeline

    return context.latest(ReplayTimeline, context.result(run))


def _rule(result: Result, step: ReplayStep) -> str:
    node = step.node if step.through is None else step.through
    if node is None or not (rule := result.rule(node)):
        return ""
    name, opcode = result.names.short_of_node(node), result.graph.ops[node].short_opcode
    return f"{result.rule_noun} of `{name}` ({opcode}): {rule}"


def _known_labels(timeline: ReplayTimeline, scene: Scene, position: int) -> list[int]:
    edges, producer = scene.labels.edges, timeline.result.graph.producer
    ends = zip(scene.edges.values[edges].tolist(), scene.edges.targets[edges].tolist(), strict=True)
    return [
        row
        for row, (value, target) in enumerate(ends)
        if all(timeline.is_settled(n, position) for n in (producer[value], target) if n >= 0)
    ]


def _incomplete_outlines(timeline: ReplayTimeline, scene: Scene, position: int) -> list[int]:
    groups = enumerate(scene.outlines.groups.tolist())
    return [
        row
        for row, group in groups
        if group >= 0 and not timeline.is_group_complete(group, position)
    ]
