"""Where a finding or a step is: in the file, and in the model's source."""

from __future__ import annotations

import re
from itertools import takewhile

from inspector.graph.instances import Instances
from inspector.graph.ir import File, Op
from inspector.graph.scope_paths import scope_path
from inspector.passes.findings import Finding

_LOCATION = re.compile(r"(, metadata=\{| loc\().*")
_MAX_QUOTE_LENGTH = 190
_BLOCK_START = re.compile(r"node(_def)?:? ?\{")
_MOST_FIELDS = 8


def line_of(graph: Instances, finding: Finding) -> int | None:
    """A line of `File.text`."""
    return finding.line or (None if finding.node is None else graph.ops[finding.node].line)


def public_line(file: File, line: int | None) -> int | None:
    """A line that the user can find in their own file."""
    return None if file.is_listing else line


def source_of(graph: Instances, node: int | None) -> str | None:
    return None if node is None else graph.source(node)


def place_of(file: File, graph: Instances, finding: Finding) -> str:
    """`model.hlo:12, from model.py:40, in encoder/layer_3`."""
    line, source = public_line(file, line_of(graph, finding)), source_of(graph, finding.node)
    parts = {":": line, ", from ": source, ", in ": _scope_of(graph, finding.node)}
    return file.name + "".join(f"{joint}{part}" for joint, part in parts.items() if part)


def _scope_of(graph: Instances, node: int | None) -> str:
    """A node's scope, which is needed because all layers share their source lines.

    Some exporters name a called function's ops from the model's root and some from the function.
    """
    if node is None or graph.ops[node].kind == "parameter":
        return ""
    names = (graph.ops[each].origin.name for each in (node, *graph.callers(node)))
    deepest = max((scope_path(name.rpartition("/")[0]) for name in names), key=len)
    return "/".join(deepest)


def quoted_line(file: File, graph: Instances, finding: Finding) -> str:
    """The finding's line of the file, without its location and cut to a length that can be read."""
    line = line_of(graph, finding)
    text = file.line(line).strip() if line else ""
    if finding.node is not None and len(text) > _MAX_QUOTE_LENGTH:
        text = _from_argument(text, graph.ops[finding.node])
    text = _LOCATION.sub("", text)
    if line and _BLOCK_START.fullmatch(text):
        # A node of a text proto says what it is in the fields before its first attribute.
        following = (file.line(line + n).strip() for n in range(1, _MOST_FIELDS))
        fields = takewhile(lambda field: not field.endswith(("{", "}")), following)
        text = " ".join([text, *fields, "... }"])
    return text if len(text) <= _MAX_QUOTE_LENGTH else text[: _MAX_QUOTE_LENGTH - 3] + "..."


def _from_argument(text: str, op: Op) -> str:
    """A long signature from the argument in question on, since its start shows another one."""
    start = text.find(f", %{op.results[0].name}: ") if op.kind == "parameter" else -1
    return text if start < 0 else f"... {text[start + 2 :]}"
