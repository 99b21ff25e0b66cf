"""What is shown of a result as a whole: its verdict, and the graph's inputs and outputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from inspector.graph.outputs import output_name, output_type
from inspector.graph.types import format_leaf
from inspector.model.queries.pins import GivenSetting, given_settings
from inspector.model.queries.place import GraphPlace, place_of_value
from inspector.model.worker.context import Run, WorkerContext
from inspector.passes.exhibits import Category, Exhibit, Table, Tone
from inspector.passes.findings import Choice, Options, Severity, Verdict

if TYPE_CHECKING:
    from inspector.layout.outline import Outline
    from inspector.passes.result import Result

MAX_TABLE_ROWS = 20_000


class Outcome(NamedTuple):
    """The part of a `Result` that the window needs for its banner and overview."""

    run: Run
    verdict: Verdict
    is_vacuous: bool
    headline: str
    summary: str
    assumption: str
    has_choices: bool
    """Whether the user can give some input another fact."""
    overview: list[Exhibit]
    finding_count: int
    conflict_count: int
    """Of the findings that are errors or warnings. They come before the notes."""
    rejection_count: int
    has_groups: bool
    first: GraphPlace | None
    """The first error, or else the first warning."""
    focus_node: GraphPlace | None
    """What to select, without moving the view, if there is neither and nothing is selected."""
    given: list[GivenSetting]
    found: Options
    """The options' values that the file supplies."""
    batch_size: str
    """The file's, if the result can show shapes at another."""


class Port(NamedTuple):
    """An input or an output of the entry function."""

    name: str
    type: str
    place: GraphPlace
    fact: str = ""
    category: Category | None = None
    choices: Sequence[Choice] = ()


class Ports(NamedTuple):
    """The first rows of the list of inputs or of outputs."""

    shown: list[Port]
    """Those with a fact come first, and weights last."""
    total: int
    rest: str
    """What all of those not shown have in common, if anything."""


def analyse(context: WorkerContext, run: Run) -> Outcome:
    with context.interrupter.allowed():
        return _outcome(context, run)


def _outcome(context: WorkerContext, run: Run) -> Outcome:
    result = context.result(run)
    findings = result.findings
    conflicts = sum(finding.severity is not Severity.NOTE for finding in findings)
    return Outcome(
        run,
        result.verdict,
        result.is_vacuous,
        result.headline(),
        result.summary(),
        result.assumption(),
        _has_choices(result),
        capped(result.overview()),
        len(findings),
        conflicts,
        len(result.rejected),
        bool(result.groups()),
        place_of_finding(result, 0) if conflicts else None,
        None if (node := result.focus_node()) is None else GraphPlace(node),
        list(given_settings(context, run)),
        result.options_found(),
        _batch_size(result),
    )


def _has_choices(result: Result) -> bool:
    return any(map(result.choices, result.graph.entry.parameters))


def _batch_size(result: Result) -> str:
    from inspector.passes.batch.result import BatchResult
    from inspector.rewrite.sizes import scale_to

    scale = scale_to(result, 1) if isinstance(result, BatchResult) else None
    return str(scale.old) if scale else ""


def place_of_finding(result: Result, index: int) -> GraphPlace:
    finding = result.findings[index]
    return GraphPlace(finding.node, finding.value, finding=index)


def capped(exhibits: Sequence[Exhibit]) -> list[Exhibit]:
    return [_capped_table(e) if isinstance(e, Table) else e for e in exhibits]


def _capped_table(table: Table) -> Table:
    title = table.title
    if len(table.rows) > MAX_TABLE_ROWS:
        title += f" (the first {MAX_TABLE_ROWS:,} of {len(table.rows):,})"
    rows, nodes = table.rows[:MAX_TABLE_ROWS], table.nodes[:MAX_TABLE_ROWS]
    captions, others = table.captions[:MAX_TABLE_ROWS], list(map(_capped_table, table.regroupings))
    return Table(title, table.header, list(rows), list(nodes), captions, table.amounts, others)


def outline(context: WorkerContext, run: Run | None) -> Outline:
    return context.tree.outline(context.result(run) if run else None)


def ports(context: WorkerContext, run: Run | None, are_inputs: bool, limit: int) -> Ports:
    graph, names = context.document.graph, context.document.names
    values = graph.entry.parameters if are_inputs else graph.entry.results
    result = context.result(run) if run else None

    def category(position: int) -> Category | None:
        return result.categories[result.colours[values[position]]] if result else None

    def is_plain(position: int) -> bool:
        found = category(position)
        return found is None or found.tone is Tone.NEUTRAL

    def port(position: int) -> Port:
        value = values[position]
        name = names.short(value) if are_inputs else output_name(graph, position)
        own = graph.types[value] if are_inputs else output_type(graph, position)
        type_ = context.retyped(run).get(value, own)
        found = Port(name, format_leaf(type_), place_of_value(context, graph.original(value)))
        if result is None or (colour := category(position)) is None:
            return found
        if not are_inputs and (appearance := result.outputs.get(value)):
            return found._replace(fact=appearance.badge, category=appearance.category)
        choices = list(result.choices(value)) if are_inputs else []
        # Where an input's lack of a fact is a choice, an output's is an answer.
        is_open = choices or (not are_inputs and _has_choices(result))
        is_worth_saying = is_open or not (colour.tone is Tone.NEUTRAL or colour.tone.is_series)
        fact = result.badge(value) or (colour.label if is_worth_saying else "")
        fact = "" if result.badges_are_of_ops else fact
        return found._replace(fact=fact, category=colour, choices=choices)

    last = context.tree.uses.weights if are_inputs else ()
    ordered = sorted(range(len(values)), key=lambda at: (is_plain(at), values[at] in last))
    labels = {colour.label for colour in map(category, ordered[limit:]) if colour}
    rest = labels.pop() if len(labels) == 1 and port(ordered[limit]).fact else ""
    return Ports(list(map(port, ordered[:limit])), len(values), rest)
