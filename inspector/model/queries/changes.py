"""What differs between two runs on the open graph, or between it and another version."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from inspector.layout.scene import NONE, Ints
from inspector.model.document import Document
from inspector.model.queries.opening import DocumentSource, read_document
from inspector.model.queries.pins import GivenSetting, given_settings
from inspector.model.worker.context import Run, WorkerContext
from inspector.model.workspace.settings import OptionMigrator, Setting, settings_of
from inspector.passes.findings import Code, Finding, Severity
from inspector.wording import counted, listed

if TYPE_CHECKING:
    from inspector.diff.difference import Difference
    from inspector.diff.structure import Edit
    from inspector.passes.result import Result

MAX_ROWS = 1000


class ChangeRow(NamedTuple):
    """One row of the list of changes."""

    node: int | None
    subject: str
    note: str = ""
    event: str = ""
    """Of a finding or an op: whether it is new, resolved, added or removed."""
    severity: Severity | None = None
    """Of a new finding."""
    earlier_node: int | None = None
    """Of an op that only the earlier version has."""
    edits: Sequence[Edit] = ()
    """What the note says, for where there is room to show it whole."""


class Pairing(NamedTuple):
    """How the nodes of an earlier version correspond to those of the open graph."""

    source: DocumentSource
    modified: float
    """When the earlier version's file, if it has one, was last changed."""
    forwards: Ints
    backwards: Ints
    """By earlier node and by later node, its partner or `NONE`."""
    added: Sequence[int]
    removed: Sequence[int]
    changed_before: Sequence[int] = ()
    """The earlier partners of the nodes to mark."""
    run: Run | None = None
    """The pass, with those of the options that apply to the earlier version."""


class Changes(NamedTuple):
    """A comparison of two results, as the window shows it."""

    sentences: list[str]
    nodes: list[int]
    """Those to mark."""
    shown: list[ChangeRow]
    unlisted: int
    total: int
    cause: str = ""
    """The options that were added or taken away, if that is what the changes come from."""
    pairing: Pairing | None = None


def between_runs(context: WorkerContext, before: Run, after: Run) -> Changes:
    from inspector.diff.difference import compare

    old, new = settings_of(before.analysed_options), settings_of(after.analysed_options)
    added, dropped = [s for s in new if s not in old], [s for s in old if s not in new]
    given = {one.setting: one for one in given_settings(context, after if added else before)}
    if added:
        cause = f"With {_format_settings(added, given, '`{pin.subject}` pinned as `{pin.fact}`')}:"
    else:
        cause = f"Without {_format_settings(dropped, given, 'the pin on `{pin.subject}`')}:"
    places = (given[setting].place for setting in added or dropped if setting in given)
    pinned = [place.value for place in places if place and place.value is not None]
    difference = compare(context.result(before), context.result(after), context.progress)
    return _changes(difference, pinned)._replace(cause=cause)


def since_version(
    context: WorkerContext, source: DocumentSource, run: Run | None, pinned: Mapping[str, str]
) -> Changes:
    """Compare with another version: its ops, and under a pass its facts and findings too."""
    earlier = context.latest(_EarlierVersion, context, source, source.edit)
    changes, earlier_run = earlier.op_changes(), None
    if run:
        migrator = OptionMigrator(earlier.document, pinned, context.progress)
        earlier_run = Run(run.pass_name, migrator.migrate(run.pass_name, run.options))
        changes = earlier.with_facts(context, earlier_run, run)
        if migrator.left_out:
            count = counted(len(migrator.left_out), "option")
            changes.sentences.append(f"{count} that you set did not apply to `{source.title}`.")
    partners = earlier.pairing.backwards[changes.nodes]
    changed_before = partners[partners != NONE].tolist()
    pairing = earlier.pairing._replace(changed_before=changed_before, run=earlier_run)
    return changes._replace(pairing=pairing)


def forget_version(context: WorkerContext) -> None:
    context.forget_latest(_EarlierVersion)


class _EarlierVersion:
    def __init__(self, context: WorkerContext, source: DocumentSource, edit: str | None) -> None:
        """`edit` is the source's own, which its equality ignores."""
        from inspector.diff.structure import compare_structure

        self._later = later = context.document
        progress = context.progress
        document = read_document(source, later.limits, progress)
        names, name = [module.name for module in document.file.modules], later.module.name
        if source.module is None and document.module.name != name and name in names:
            document = Document(document.file, name, document.limits, progress)
            source = replace(source, module=name)
        self.document = document
        self._structure = found = compare_structure(document.graph, later.graph, progress)
        forwards, backwards = (
            np.array([NONE if node is None else node for node in partners], dtype=np.int64)
            for partners in (found.matching.forwards, found.matching.backwards)
        )
        modified = source.path.stat().st_mtime if source.path and source.path.exists() else 0
        self.pairing = Pairing(source, modified, forwards, backwards, found.added, found.removed)

    def op_changes(self) -> Changes:
        from inspector.diff.counts import counted_ops

        found = self._structure
        counts = {
            "added": counted_ops(self._later.graph, found.added),
            "removed": counted_ops(self.document.graph, found.removed),
            "changed": counted(len(found.changed), "op") if found.changed else "",
        }
        clauses = [f"{count} {verb}" for verb, count in counts.items() if count]
        sentence = f"{listed(clauses, most=3)}." if clauses else "No op differs."
        rows = list(islice(self._rows(), MAX_ROWS))
        total = len(found.added) + len(found.removed) + len(found.changed)
        return Changes([sentence], [*found.added, *found.changed], rows, total - len(rows), total)

    def with_facts(self, context: WorkerContext, earlier_run: Run, run: Run) -> Changes:
        from inspector.diff.difference import compare

        before = self.document.run(run.pass_name, earlier_run.options, context.progress)
        difference = compare(before, context.result(run), context.progress)
        changes, changed = _changes(difference, difference.origins), self._structure.changed
        if not changed:
            return changes
        rows = list(islice(self._changed_rows(), MAX_ROWS))
        own = f"{counted(len(changed), 'op')} changed in type, attributes or operands."
        return Changes(
            [*changes.sentences, own]
            if difference
            else [own, "The pass gives the same result for both."],
            [*changes.nodes, *changed],
            sorted([*changes.shown, *rows], key=lambda row: not row.event),
            changes.unlisted + len(changed) - len(rows),
            changes.total + len(changed),
        )

    def _rows(self) -> Iterator[ChangeRow]:
        found = self._structure
        yield from _lone_ops(self.document, self._later, found.added, found.removed)
        yield from self._changed_rows()

    def _changed_rows(self) -> Iterator[ChangeRow]:
        for node, edits in self._structure.changed.items():
            name = self._later.names.short_of_node(node)
            note = "; ".join(f"{edit.subject}: {edit.before} → {edit.after}" for edit in edits)
            yield ChangeRow(node, name, note, "changed", edits=edits)


def _format_settings(
    settings: list[Setting], given: Mapping[Setting, GivenSetting], pinned: str
) -> str:
    """List settings in words. `pinned` is the format of a pin."""
    pins = {setting: pin for setting, pin in given.items() if pin.place}
    words = [pinned.format(pin=pins[s]) if s in pins else f"`{s}`" for s in settings]
    return listed(words, most=2)


def _changes(difference: Difference, leading: Iterable[int]) -> Changes:
    """Turn a difference into rows. `leading` are the values to list first."""
    from inspector.diff.rows import summaries

    rows = [*_findings(difference), *islice(_ops_and_values(difference, leading), MAX_ROWS)]
    count = sum(map(len, (difference.values, difference.added, difference.removed)))
    total = count + len(difference.new_findings) + len(difference.resolved_findings)
    nodes = list(difference.changed_nodes)
    return Changes(summaries(difference), nodes, rows, max(count - MAX_ROWS, 0), total)


def _findings(difference: Difference) -> Iterator[ChangeRow]:
    """A row for each code that is new or resolved, which leads to its first finding."""
    before, after = difference.before, difference.after
    for event, result, findings in (
        ("new", after, difference.new_findings),
        ("resolved", before, difference.resolved_findings),
    ):
        alike: dict[Code, list[Finding]] = {}
        for finding in findings:
            alike.setdefault(finding.code, []).append(finding)
        for code, (first, *others) in alike.items():
            node, severity = first.node, first.severity if result is after else None
            where = "" if node is None else f"at {result.names.short_of_node(node)}"
            note = f"×{len(others) + 1:,}" if others else where
            is_here = result.graph is after.graph
            yield ChangeRow(node if is_here else None, code.title, note, event, severity)


def _lone_ops(
    before: Document | Result,
    after: Document | Result,
    added: Iterable[int],
    removed: Iterable[int],
) -> Iterator[ChangeRow]:
    for node in added:
        name, op = after.names.short_of_node(node), after.graph.ops[node]
        yield ChangeRow(node, name, op.short_opcode, "added")
    for node in removed:
        name, op = before.names.short_of_node(node), before.graph.ops[node]
        yield ChangeRow(None, name, op.short_opcode, "removed", earlier_node=node)


def _ops_and_values(difference: Difference, leading: Iterable[int]) -> Iterator[ChangeRow]:
    from inspector.diff.rows import format_facts
    from inspector.diff.structure import Edit

    before, after = difference.before, difference.after
    yield from _lone_ops(before, after, difference.added, difference.removed)
    for value in dict.fromkeys([*leading, *difference.values]):
        if value in difference.values:
            old, new = (fact.replace("`", "") for fact in format_facts(difference, value))
            node, name = after.graph.producer[value], after.names.distinct(value)
            yield ChangeRow(node, name, f"{old} → {new}", edits=[Edit("", old, new)])
