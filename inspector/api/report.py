"""`check`, and the report that it returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from inspector.api.graph import Graph, graph_for
from inspector.api.options import options_for
from inspector.passes.result import Result
from inspector.report import data
from inspector.report.page import TextPage
from inspector.report.text import write_check

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True, slots=True)
class Finding:
    """One entry of `findings` in the JSON, and the same as `markdown`."""

    code: str
    severity: str
    at: str | None
    line: int | None
    source: str | None
    message: str
    help: str
    calls: Sequence[str]
    path: Sequence[str]
    other_path: Sequence[str]
    markdown: str = field(repr=False)
    stack: Sequence[Mapping[str, Any]] = field(default=(), repr=False)
    copies: Sequence[str] = ()
    path_omitted: int = field(default=0, repr=False)
    other_path_omitted: int = field(default=0, repr=False)

    def _repr_markdown_(self) -> str:
        return self.markdown


@dataclass(frozen=True, slots=True)
class Step:
    """One link in the chain of causes behind a value's fact."""

    at: str
    line: int | None
    message: str


class Report:
    """One pass's result. It prints as the command's report, and draws itself in a notebook."""

    result: Result
    """The pass's own record, which is not public."""

    def __init__(self, graph: Graph, pass_name: str, result: Result) -> None:
        self._graph, self._pass_name, self.result = graph, pass_name, result
        self._file = graph.file

    @property
    def verdict(self) -> str:
        """`accepted`, `rejected` or `undecided`."""
        return self.result.verdict.value

    @cached_property
    def findings(self) -> Sequence[Finding]:
        """Root causes, worst first."""
        from inspector.report.markdown import finding_markdown

        file, result, findings = self._file, self.result, []
        entries = data.findings_json(file, result, result.findings)
        for entry, finding in zip(entries, result.findings, strict=True):
            is_cut = "path_omitted" in entry or "other_path_omitted" in entry
            shown = replace(finding, path=(), other_path=()) if is_cut else finding
            findings.append(Finding(**entry, markdown=finding_markdown(file, result, shown)))
        return findings

    @cached_property
    def values(self) -> Mapping[str, Mapping[str, Any]]:
        """Each value's fact, by its name."""
        return data.values_json(self.result)

    def why(self, value: str) -> Sequence[Step]:
        """The causes of one value's fact, from their origin to the value."""
        chain = data.why_json(self._file, self.result, self.result.names.find(value))
        return [Step(**step) for step in chain["steps"]]

    def to_json(self) -> dict[str, Any]:
        """What `graph-inspector check --json` prints."""
        return data.check_json(self._file, self._pass_name, self.result)

    def to_networkx(self) -> networkx.DiGraph[str]:
        """As `Graph.to_networkx`, with each value's `fact`."""
        from inspector.report.network import network

        return network(self.result.graph, self.result.names, self.result)

    def __str__(self) -> str:
        page = TextPage()
        write_check(page, self._file, self.result)
        return str(page)

    def __repr__(self) -> str:
        return f"<Report {self._pass_name} {self._file.name}: {self.result.headline()}>"

    def _repr_html_(self) -> str:
        from inspector.report.html import html_fragment

        return html_fragment(self._file, {self._pass_name: self.result}, self._graph.pictures)


def check(model: Any, pass_name: str = "batch", **options: Any) -> Report:
    """Run a pass on a `Graph`, or on anything that `load` takes.

    The options are the command's, with underscores: `batch={"tokens": 0}`, `max_depth=8`.
    """
    given = options_for(pass_name, options)
    graph = graph_for(model, given)
    return Report(graph, pass_name, graph.document.run(pass_name, given))
