"""The JSON that commands print. Scripts rely on these keys: add to them, but never rename one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from inspector.graph.ir import File
from inspector.graph.types import Tuple
from inspector.passes.findings import Finding
from inspector.passes.result import Json, Result
from inspector.report.places import line_of, public_line, source_of

SCHEMA = 1
_FINDINGS_IN_FULL = 100
_SHORT_PATH = 32


def info_json(file: File) -> Json:
    opcodes = file.opcodes
    return {
        "schema": SCHEMA,
        "format": file.format,
        "ops": opcodes.total(),
        "opcodes": dict(sorted(opcodes.items())),
        "modules": [
            {"name": module.name, "ops": module.opcodes.total()} for module in file.modules
        ],
        "problems": [
            {"code": p.code, "line": public_line(file, p.line), "message": p.message}
            for module in file.modules
            for p in module.problems
        ],
    }


def check_json(file: File, pass_name: str, result: Result) -> Json:
    names = result.names
    return {
        "schema": SCHEMA,
        "pass": pass_name,
        "module": result.graph.module.name,
        "verdict": result.verdict.value,
        "summary": " ".join(
            filter(None, [result.headline(), result.summary(), result.assumption()])
        ),
        **result.extra_json(),
        "findings": findings_json(file, result, result.findings),
        "rejected": [
            {
                "from": names.plain(rejection.source),
                "to": names.of_node(rejection.target),
                "code": rejection.code.name,
                "message": result.explain(rejection),
            }
            for rejection in result.rejected
        ],
        "values": values_json(result),
    }


def findings_json(file: File, result: Result, findings: Iterable[Finding]) -> list[Json]:
    """After the first findings, a long path is cut, or the text would grow with their square."""
    return [
        finding_json(file, result, finding, is_brief=index >= _FINDINGS_IN_FULL)
        for index, finding in enumerate(findings)
    ]


def finding_json(file: File, result: Result, finding: Finding, *, is_brief: bool = False) -> Json:
    graph, names, node = result.graph, result.names, finding.node
    at = None if node is None else names.of_node(node)
    return {
        "code": finding.code.name,
        "severity": finding.severity.value,
        "at": at if finding.value is None else names.plain(finding.value),
        "line": public_line(file, line_of(graph, finding)),
        "source": source_of(graph, node),
        "message": f"{finding.message} {finding.consequence}".strip(),
        "help": finding.help,
        "calls": [] if node is None else names.calls(node),
        **_path_json(result, "path", finding.path, is_brief),
        **_path_json(result, "other_path", finding.other_path, is_brief),
        "stack": [] if node is None else [frame._asdict() for frame in graph.origin(node).stack],
        "copies": [name for name in map(names.of_node, finding.copies) if name],
    }


def _path_json(result: Result, key: str, path: Sequence[int], is_brief: bool) -> Json:
    name = result.names.plain
    if is_brief and len(path) > _SHORT_PATH:
        return {key: [name(path[0]), name(path[-1])], f"{key}_omitted": len(path) - 2}
    return {key: list(map(name, path))}


def why_json(file: File, result: Result, value: int) -> Json:
    return {
        "schema": SCHEMA,
        "value": result.names.full(value),
        "fact": result.fact_json(value),
        "steps": [
            {
                "at": result.names.plain(step.value),
                "line": public_line(file, result.graph.op_of(step.value).line),
                "message": step.message,
            }
            for step in result.why(value)
        ],
    }


def values_json(result: Result) -> Json:
    """A value goes by its plain name; in a later call, by its full name where its fact differs."""
    graph, names = result.graph, result.names
    values: Json = {}
    for node in range(len(graph.ops)):
        for written, leaves in graph.results_of(node):
            name = names.of_result(node, written)
            if isinstance(written.type, Tuple):
                values.setdefault(name, result.tuple_json(node, leaves))
            for value in leaves:
                local = names.local(value) if isinstance(written.type, Tuple) else name
                fact = result.fact_json(value)
                if values.setdefault(local, fact) != fact:
                    values[names.full(value)] = fact
    return values
