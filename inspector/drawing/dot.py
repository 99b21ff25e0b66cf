"""A picture as Graphviz source, with its colours, scopes and legend but not its positions.

It is written as text because pygraphviz takes a label such as `<b>` for markup.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from inspector.drawing.edges import edge_stroke
from inspector.drawing.layers import outline_colours
from inspector.drawing.picture import Picture
from inspector.drawing.theme import Swatch
from inspector.layout.scene import NONE, BoxKind
from inspector.passes.exhibits import Tone
from inspector.wording import printable

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_BORDERS = {Tone.BROKEN: ",dotted", Tone.UNKNOWN: ",dashed", Tone.FAULT: ",bold"}


def scene_dot(picture: Picture) -> str:
    chrome = picture.theme.chrome
    font = f'fontname="Helvetica", fontsize=11, fontcolor="{chrome.text}"'
    background = "transparent" if picture.is_transparent else chrome.canvas
    lines = [
        f'graph [label={_quoted(picture.title)}, labelloc=t, bgcolor="{background}", {font}];',
        f"node [shape=box, {font}];",
        f"edge [{font}];",
        *_clusters(picture),
        *_edges(picture),
        *_legend(picture),
    ]
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _quoted(*lines: str) -> str:
    return '"' + "\\n".join(printable(line).translate(_ESCAPES) for line in lines if line) + '"'


def _style_attributes(swatch: Swatch, tone: Tone) -> str:
    style = "rounded,filled" + _BORDERS.get(tone, "")
    return f'style="{style}", fillcolor="{swatch.fill}", color="{swatch.stroke}"'


def _clusters(picture: Picture) -> Iterator[str]:
    scene = picture.scene
    boxes_in, outlines_in = defaultdict(list), defaultdict(list)
    for box, parent in enumerate(scene.boxes.parents.tolist()):
        boxes_in[parent].append(box)
    for outline, parent in enumerate(scene.outlines.parents.tolist()):
        outlines_in[parent].append(outline)
    yield from (_node(picture, box) for box in boxes_in[NONE])
    pending: list[int | None] = [*reversed(outlines_in[NONE])]
    while pending:
        current = pending.pop()
        if current is None:
            yield "}"
            continue
        fill, border = outline_colours(picture, current)
        title = _quoted(scene.outlines.titles[current])
        yield (
            f"subgraph cluster_{current} {{ graph [label={title}, "
            f'labeljust=l, style="rounded,filled", fillcolor="{fill}", color="{border}"];'
        )
        yield from (_node(picture, box) for box in boxes_in[current])
        pending += [None, *reversed(outlines_in[current])]


def _node(picture: Picture, box: int) -> str:
    boxes = picture.scene.boxes
    label = _quoted(
        str(picture.first_line(box)),
        f"{boxes.types[box]} {boxes.notes[box]}".strip(),
        ", ".join(picture.scene.chips.texts[chip] for chip in picture.chips_of(box)),
        picture.colouring.boxes.badges[box] if picture.colouring else "",
    )
    attributes = _style_attributes(
        picture.box_swatch(box), picture.categories[picture.box_categories[box]].tone
    )
    peripheries = ", peripheries=2" if boxes.kinds[box] == BoxKind.STACK else ""
    return f"n{box} [label={label}, {attributes}{peripheries}];"


def _edges(picture: Picture) -> Iterator[str]:
    scene, labels = picture.scene, defaultdict(list)
    for edge, text in zip(scene.labels.edges.tolist(), scene.labels.texts, strict=True):
        labels[edge].append(text)
    for edge, (tail, head) in enumerate(zip(scene.edges.tails, scene.edges.heads, strict=True)):
        stroke = edge_stroke(picture, edge, picture.emphasis)
        label = f", label={_quoted(*labels[edge])}" if edge in labels else ""
        style = ", style=dashed" if stroke.dashed else ""
        attributes = f'color="{stroke.colour}", penwidth={stroke.width}{style}'
        yield f"n{tail} -> n{head} [{attributes}{label}];"


def _legend(picture: Picture) -> Iterator[str]:
    if not (listed := picture.legend_categories):
        return
    yield f'subgraph cluster_legend {{ graph [label="Legend", color="{picture.theme.chrome.edge}"];'
    for index in listed:
        category = picture.categories[index]
        attributes = _style_attributes(picture.swatches[index], category.tone)
        yield f"key{index} [label={_quoted(category.label)}, {attributes}];"
    yield " -> ".join(f"key{index}" for index in listed) + (
        " [style=invis];" if len(listed) > 1 else ";"
    )
    yield "}"
