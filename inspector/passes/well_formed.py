"""What is wrong with the file itself. Every pass reports it, and none accepts such a file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from inspector.graph.instances import Instances
from inspector.graph.ir import Problem
from inspector.passes.findings import Code, Finding, Severity

CUT_SHORT = Code(
    "file-cut-short",
    "The file is truncated",
    "The text ends in the middle of a function, so part of the graph is missing.",
    "A dump copied from a terminal that kept only some of its lines.",
    "Dump the graph again, straight to a file.",
)
UNREADABLE = Code(
    "unreadable-line",
    "A line cannot be read",
    "A line inside a function is not an op in the file's format, and was skipped.",
    "A log message printed into the middle of a dump.",
    "Remove or repair the line, or dump the graph again.",
)
UNDEFINED_VALUE = Code(
    "undefined-value",
    "A value is not defined",
    "An op uses a name that is not defined in its scope.",
    "`add(x, y)` after the line that defined `y` was deleted.",
    "Define the value before it is read, or correct the name.",
)
UNDEFINED_FUNCTION = Code(
    "undefined-function",
    "A function is not defined",
    "An op calls a function or a computation that is not in the file.",
    "An entry computation pasted without the computations above it.",
    "Include the whole module.",
)
RECURSIVE_CALL = Code(
    "recursive-call",
    "A function calls itself",
    "Calls form a cycle, so they cannot be expanded and the call is not followed.",
    "`f` calls `g`, and `g` calls `f`.",
    "Write the recursion as a loop.",
)
SHAPE_MISMATCH = Code(
    "shape-mismatch",
    "Shapes do not match",
    "An op's operands, attributes and result contradict one another.",
    "`add` of `f32[4,8]` and `f32[4,6]`.",
    "Correct the types or the attributes. A compiler would reject this op.",
)
ILL_FORMED = Code(
    "ill-formed",
    "The module is ill-formed",
    "The file can be read, but it breaks a rule of its own format.",
    "A symbolic size that no parameter defines.",
    "Correct the reported line. A compiler would reject this module.",
)

_INCOMPLETE = (CUT_SHORT, UNREADABLE, UNDEFINED_FUNCTION, RECURSIVE_CALL)
_WRONG = (UNDEFINED_VALUE, SHAPE_MISMATCH, ILL_FORMED)
_BY_NAME = {code.name: code for code in (*_INCOMPLETE, *_WRONG)}


def is_gap(problem: Problem) -> bool:
    """Whether part of the graph is missing, rather than there and wrong."""
    return _BY_NAME[problem.code] in (*_INCOMPLETE, UNDEFINED_VALUE)


def as_uncertain(finding: Finding) -> Finding:
    """Without the entry function, what looks like a fault in another may be none."""
    is_error = finding.severity is Severity.ERROR
    return replace(finding, severity=Severity.WARNING, undecided=True) if is_error else finding


def problem_findings(graph: Instances, problems: Sequence[Problem]) -> Iterator[Finding]:
    """A graph that is wrong is rejected. One that was not wholly read can only be undecided."""
    is_damaged = any(p.code in (CUT_SHORT.name, UNREADABLE.name) for p in problems)
    for problem in dict.fromkeys(problems):
        code = _BY_NAME[problem.code]
        is_certain = code in _WRONG and not is_damaged
        node = graph.nodes_of.get(problem.op, [None])[0] if problem.op else None
        yield Finding(
            code,
            Severity.ERROR if is_certain else Severity.WARNING,
            node,
            problem.message,
            problem.help or code.fix,
            path=() if node is None else graph.outputs[node][:1],
            line=problem.line,
            undecided=not is_certain,
        )
