"""All that is shown of the selected node, edge, box or pair of nodes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from heapq import nsmallest
from typing import TYPE_CHECKING, NamedTuple

from inspector.files.source_files import file_name
from inspector.graph.ir import StackFrame
from inspector.model.queries.call_stacks import nodes_by_line
from inspector.model.queries.drawing import recent_scene
from inspector.model.queries.outcome import capped
from inspector.model.queries.pins import PinTarget, pin_target
from inspector.model.queries.place import GraphPlace, place_of_value, scope_of, shorten
from inspector.model.queries.replay import timeline_of
from inspector.model.queries.text import column_of
from inspector.model.worker.context import Run, WorkerContext
from inspector.model.workspace.settings import find_or_none
from inspector.passes.exhibits import Exhibit, MemoryChart, chart_in
from inspector.passes.findings import Finding, Severity, Step
from inspector.report.chain import fold
from inspector.report.places import source_of
from inspector.wording import counted

if TYPE_CHECKING:
    from inspector.passes.result import Result

MAX_LINKS = 12
MAX_STEPS = 60
MAX_ATTRIBUTES = 30
MAX_CHARACTERS = 300


class PlaceLink(NamedTuple):
    """Text that links to a place."""

    text: str
    place: GraphPlace | None
    name: str = ""
    """What the place is called, should the text mention it."""


class Chain(NamedTuple):
    """A chain of causes, as steps to list and as a path to highlight."""

    title: str
    steps: list[PlaceLink]
    values: list[int]
    nodes: list[int]
    """Every value and node on the way, those of folded steps included."""
    resultless_nodes: Sequence[int]
    """The nodes on the way that have no value."""


@dataclass
class Details:
    """The contents of the details panel."""

    place: GraphPlace
    title: str = ""
    subtitle: str = ""
    name: str = ""
    """The name that options use, by which it is also found again in a changed file."""
    lines: range = range(0)
    column: int = 0
    scopes: list[int] = field(default_factory=list)
    source: str = ""
    code: list[str] = field(default_factory=list)
    """Its types, then its attributes as they are written."""
    summary: list[str] = field(default_factory=list)
    """Of a box, sentences on what it holds."""
    total: str = ""
    """The last of those, if the pass says something of the box as a whole."""
    result: PlaceLink | None = None
    """Of a box, the value that leaves it. The fact, the chains and the exhibits are that one's."""
    fact: str = ""
    pin_target: PinTarget | None = None
    resized: str = ""
    """Its types at the batch size that is being shown, if that is not the file's."""
    chains: list[Chain] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)
    neighbours: dict[str, list[PlaceLink]] = field(default_factory=dict)
    """Under headings: what it reads, and what reads it."""
    finding: int | None = None
    severity: Severity | None = None
    """The finding that is at the place, if any. `chains` are then its paths."""
    finding_message: str = ""

    @property
    def highlighted_paths(self) -> list[tuple[Sequence[int], Sequence[int]]]:
        """A finding's paths, and those through resultless nodes, which the edges do not show."""
        return [
            (chain.values, chain.resultless_nodes)
            for chain in self.chains
            if chain.resultless_nodes or self.severity
        ]


def describe(
    context: WorkerContext, run: Run | None, place: GraphPlace, drawing: int = -1
) -> Details:
    """`drawing` is the number of the one on the screen, which decides what a box holds."""
    result = context.result(run) if run else None
    details = Details(place)
    if place.node is not None:
        _add_position(details, context, place.node)
        if place.source is not None:
            _add_edge(details, context, result, place.source, place.node)
        elif place.partner is not None:
            _add_pair(details, context, result, place.node, place.partner)
        else:
            is_box = _add_box(details, context, result, place.node, drawing)
            if not is_box:
                _add_node(details, context, place.node)
            if run and (details.result or not is_box):
                _add_fact(details, context, run, place.node)
                _add_resized(details, context, run, place.node)
    if place.source_line:
        details.chains = [_made_by(context, place.source_line, place.node or 0)]
    elif result and place.moment is not None and (chart := chart_in(result.overview())):
        # The click asked what is alive, which a loop's long signature would push out of view.
        details.code, details.fact, details.exhibits = [], "", []
        details.chains = _alive_at(chart, place.moment)
        if place.value is not None:
            details.title = context.document.names.short(place.value)
    elif result and (index := _finding_at(result, place)) is not None:
        details.finding = index
        _add_finding(details, context, result, result.findings[index])
    return details


def describe_so_far(
    context: WorkerContext, run: Run, place: GraphPlace, position: int, drawing: int = -1
) -> Details:
    """Describe a place with only what the replay has shown by that position.

    Selecting two nodes is a direct question, so that is always answered.
    """
    timeline = timeline_of(context, run)
    is_known = place.node is not None and timeline.is_known(place.node, position)
    found = _finding_at(timeline.result, place)
    is_shown = is_known if found is None else timeline.findings_shown(position)[found]
    return describe(context, run if is_shown or place.partner is not None else None, place, drawing)


def as_text(
    context: WorkerContext, run: Run | None, place: GraphPlace, as_markdown: bool, drawing: int = -1
) -> str:
    """For the clipboard: a finding as the command prints it, or else what the panel shows."""
    from inspector.report.markdown import finding_markdown
    from inspector.report.text import finding_text

    details = describe(context, run, place, drawing)
    if run and details.finding is not None:
        result = context.result(run)
        write = finding_markdown if as_markdown else finding_text
        return write(context.document.file, result, result.findings[details.finding])
    lines = [f"{details.title} {details.subtitle}", *details.summary, *details.code, details.source]
    lines += [f"Its result: {details.result.text}" if details.result else "", details.fact]
    for chain in details.chains:
        lines += [f"{number}. {step.text}" for number, step in enumerate(chain.steps, 1)]
    return "\n".join(filter(None, lines))


def find_again(context: WorkerContext, place: GraphPlace, name: str) -> GraphPlace | None:
    """Where the node that had this place and name is, now that the file has changed."""
    graph, names = context.document.graph, context.document.names
    is_there = place.node is not None and place.node < len(graph.ops)
    outputs = graph.outputs[place.node or 0] if is_there else ()
    value = outputs[0] if outputs and names.full(outputs[0]) == name else find_or_none(names, name)
    if value is None:
        return None
    node = graph.producer[value]
    if place.scope in context.tree.scopes.scopes_around(node):
        return GraphPlace(node, None if place.value is None else value, scope=place.scope)
    return GraphPlace(node)


def _finding_at(result: Result, place: GraphPlace) -> int | None:
    if place.finding is not None:
        return place.finding
    if place.node is None or place.source is not None or place.partner is not None:
        return None
    here = (index for index, finding in enumerate(result.findings) if finding.node == place.node)
    return next((i for i in here if result.findings[i].severity is not Severity.NOTE), None)


def _add_position(details: Details, context: WorkerContext, node: int) -> None:
    graph = context.document.graph
    _add_lines(details, context, node)
    if graph.outputs[node]:
        details.name = context.document.names.full(graph.outputs[node][0])
    details.scopes = [scope for scope, _ in context.tree.breadcrumb(node)]


def _add_lines(details: Details, context: WorkerContext, node: int) -> None:
    op = context.document.graph.ops[node]
    if op.line:
        details.lines = range(op.line, (op.last_line or op.line) + 1)
        is_parameter = op.kind == "parameter" and op.results
        details.column = column_of(context, op.line, op.results[0].name) if is_parameter else 0


def _add_box(
    details: Details, context: WorkerContext, result: Result | None, node: int, drawing: int
) -> bool:
    """Return whether the place is a box."""
    from inspector.model.queries.boxes import summarise

    scope, value, scene = details.place.scope, details.place.value, recent_scene(context, drawing)
    if scope is None or not (box := summarise(context.tree, result, scene, scope, node)):
        return False
    details.title, details.subtitle, details.total = box.title, box.subtitle, box.total
    details.summary, details.scopes = list(filter(None, [*box.sentences, box.total])), box.scopes
    _add_lines(details, context, box.first_node)
    if value is not None:
        name, type_ = context.document.names.short(value), context.document.graph.types[value]
        details.result = PlaceLink(f"`{name}` `{type_}`", place_of_value(context, value), name)
    return True


def _add_node(details: Details, context: WorkerContext, node: int) -> None:
    graph, names = context.document.graph, context.document.names
    op = graph.ops[node]
    details.title = names.short_of_node(node)
    details.subtitle = f"{op.opcode}, in {scope_of(context, node)}"
    details.source = source_of(graph, node) or ""
    signature = _signature((v.type for v in side) for side in (op.operands, op.results))
    written = list(op.attributes.written.items())
    details.code = [signature] + [
        shorten(f"{name}={text}" if text else name, MAX_CHARACTERS)
        for name, text in written[:MAX_ATTRIBUTES]
    ]
    if len(written) > MAX_ATTRIBUTES:
        details.code.append(f"and {len(written) - MAX_ATTRIBUTES:,} more attributes")
    users = dict.fromkeys(user for value in graph.outputs[node] for user in graph.users[value])
    details.neighbours = {
        "Operands": _links(context, [place_of_value(context, v) for v in graph.inputs[node]]),
        "Users": _links(context, [GraphPlace(user) for user in users]),
    }


def _add_resized(details: Details, context: WorkerContext, run: Run, node: int) -> None:
    graph, retyped = context.document.graph, context.retyped(run)
    sides = (graph.inputs[node], graph.outputs[node])
    if any(value in retyped for side in sides for value in side):
        types = ([retyped.get(value, graph.types[value]) for value in side] for side in sides)
        details.resized = f"At a batch size of {run.batch_size}: `{_signature(types)}`"


def _signature(sides: Iterable[Iterable[object]]) -> str:
    formatted = (", ".join(map(str, side)) for side in sides)
    return " → ".join(shorten(side, MAX_CHARACTERS) for side in formatted if side)


def _add_fact(details: Details, context: WorkerContext, run: Run, node: int) -> None:
    result = context.result(run)
    details.exhibits = capped([*result.details(node), *result.predicted_collectives(node)])
    if outputs := result.graph.outputs[node]:
        value = details.place.value if details.place.value in outputs else outputs[0]
        assert value is not None
        details.fact = result.describe(value)
        details.pin_target = pin_target(context, run, value)
        details.chains = _chains(context, result, "Why", value)


def _add_edge(
    details: Details, context: WorkerContext, result: Result | None, value: int, node: int
) -> None:
    graph, names = context.document.graph, context.document.names
    details.title = f"{names.short(value)} → {names.short_of_node(node)}"
    details.subtitle = "an edge"
    details.code = [str(graph.types[value])]
    details.neighbours = {
        "From": _links(context, [place_of_value(context, value)]),
        "To": _links(context, [GraphPlace(node)]),
    }
    if result:
        details.fact = result.explain_edge(value, node)
        details.exhibits = list(result.predicted_collectives(node, value))
        details.chains = _chains(context, result, "Why", value)


def _add_pair(
    details: Details, context: WorkerContext, result: Result | None, node: int, other: int
) -> None:
    names = context.document.names
    details.title = f"{names.short_of_node(node)} and {names.short_of_node(other)}"
    details.neighbours = {"Go to": _links(context, [GraphPlace(node), GraphPlace(other)])}
    if result:
        details.fact = result.relate(node, other) or "This pass does not compare pairs of ops."
    else:
        details.fact = "Run a pass to see how the two ops are related."


def _alive_at(chart: MemoryChart, moment: int) -> list[Chain]:
    """The values that come and go are listed and highlighted, and those that last only listed."""
    table, (_, place, passing, _) = chart.contents, chart.moments[moment]

    def chain(title: str, rows: Sequence[int], is_highlighted: bool) -> Chain:
        names = [table.rows[row][0] for row in rows]
        nodes = [node for row in rows if (node := table.nodes[row]) is not None]
        steps = [
            PlaceLink(f"{name}: {table.captions[row]}", GraphPlace(node), name.strip("`"))
            for name, row, node in zip(names, rows, nodes, strict=True)
        ]
        return Chain(title, steps, [], [], nodes if is_highlighted else ())

    return [
        chain(f"Largest live values at {place}", passing, is_highlighted=True),
        chain("Largest values that are always live", chart.lasting, is_highlighted=False),
    ]


def _made_by(context: WorkerContext, frame: StackFrame, near: int) -> Chain:
    """The ops of a source line, to list and to highlight."""
    graph, names = context.document.graph, context.document.names
    nodes = nodes_by_line(context, frame.file).get(frame.line or 0, [])
    steps = []
    for node in sorted(nsmallest(MAX_LINKS, nodes, key=lambda node: abs(node - near))):
        name = names.short_of_node(node)
        text = f"`{name}` {graph.ops[node].short_opcode}, in {scope_of(context, node)}"
        steps.append(PlaceLink(text, GraphPlace(node, source_line=frame), name))
    title = f"Line {frame.line} of {file_name(frame.file)} created {counted(len(nodes), 'op')}"
    return Chain(title + (", including" if len(nodes) > MAX_LINKS else ""), steps, [], [], nodes)


def _add_finding(
    details: Details, context: WorkerContext, result: Result, finding: Finding
) -> None:
    details.severity, details.finding_message = finding.severity, finding.message
    details.title = details.title or finding.code.title
    if finding.line and finding.line not in details.lines:
        details.lines, details.column = range(finding.line, finding.line + 1), 0
    titles = ("One side", "The other side") if finding.other_path else ("What leads to it", "")
    paths = zip(titles, (finding.path, finding.other_path), strict=True)
    chains = [_chain_of_path(context, result, title, path) for title, path in paths if path]
    details.chains = chains or details.chains
    for chain in details.chains:
        if finding.node is not None and finding.node not in chain.nodes[-1:]:
            chain.nodes.append(finding.node)
            chain.values.extend(result.graph.outputs[finding.node][:1])


def _chain_of_path(
    context: WorkerContext, result: Result, title: str, path: Sequence[int]
) -> Chain:
    """A finding's path, with the steps that explain its last value."""
    steps = result.why(path[-1])
    # Both sides of a conflict end at one value, whose own causes run along only one of them.
    if len(path) > 1 and all(step.value != path[-2] for step in steps):
        steps = [*result.why(path[-2]), *steps[-1:]]
    nodes = [result.graph.producer[value] for value in path]
    return Chain(
        title,
        _step_links(context, result, steps),
        list(path),
        nodes,
        result.resultless_nodes(path[-1]),
    )


def _chains(context: WorkerContext, result: Result, title: str, value: int) -> list[Chain]:
    steps = result.why(value)
    values = [step.value for step in steps]
    nodes = [result.graph.producer[value] for value in values]
    chain = Chain(
        title, _step_links(context, result, steps), values, nodes, result.resultless_nodes(value)
    )
    return [chain] if steps else []


def _step_links(context: WorkerContext, result: Result, steps: Sequence[Step]) -> list[PlaceLink]:
    links = [
        PlaceLink(step.message, place_of_value(context, step.value), result.names.short(step.value))
        for step in fold(result, steps)
    ]
    if len(links) > MAX_STEPS:
        kept = MAX_STEPS // 2
        gap = PlaceLink(
            f"{len(links) - 2 * kept:,} more steps are not shown.", links[-kept - 1].place
        )
        links[kept:-kept] = [gap]
    return links


def _links(context: WorkerContext, places: list[GraphPlace]) -> list[PlaceLink]:
    names = context.document.names
    distinct = list(dict.fromkeys(places))
    links = [
        PlaceLink(names.short_of_node(p.node) if p.value is None else names.short(p.value), p)
        for p in distinct[:MAX_LINKS]
        if p.node is not None
    ]
    if len(distinct) > MAX_LINKS:
        links.append(PlaceLink(f"and {len(distinct) - MAX_LINKS:,} more", None))
    return links
