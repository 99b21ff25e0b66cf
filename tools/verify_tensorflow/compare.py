"""Compares the batch pass's verdicts, and the inferred shapes, with what running showed."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import inspector
from inspector.graph.dims import substitute, symbols_in
from inspector.graph.ir import UNKNOWN_KIND
from tools.checking import Check, Json


def compare(case: Path, answer: Json) -> Iterator[Check]:
    for form, truth in answer.items():
        graph = inspector.load(f"{case}.{form}")
        axes = {index: axis for index, axis in enumerate(truth["inputs"]) if axis is not None}
        report = inspector.check(graph, batch=axes)
        found = report.to_json()
        said = f"{found['verdict']} {[(f['at'], f['code']) for f in found['findings']][:3]}"
        difference = found["verdict"] != truth["verdict"] and said
        question = f"verdict if {truth['verdict']}"
        yield Check(question, form, difference, is_tolerated=found["verdict"] != "accepted")
        if found["verdict"] == truth["verdict"] == "accepted":
            pairs = zip(found["outputs"], truth["outputs"], strict=True)
            is_right = all(axis in axes or axes == [None] for axis, axes in pairs)
            yield Check("output axes", form, not is_right and found["outputs"])
        yield from _check_types(graph, form, truth)


def _check_types(graph: inspector.Graph, form: str, truth: Json) -> Iterator[Check]:
    instances = graph.document.graph
    ops = (instances.ops[node] for node in instances.entry.nodes)
    undefined = sorted({op.opcode for op in ops if op.kind == UNKNOWN_KIND})
    yield Check("every op defined", form, undefined, is_tolerated=True)
    if truth["shapes"] is None:
        return
    shapes = [instances.types[value].shape for value in instances.entry.results]
    is_right = len(shapes) == len(truth["shapes"])
    for shape, actual in zip(shapes, truth["shapes"], strict=False):
        sizes = [substitute(s, dict.fromkeys(symbols_in(s), truth["rows"])) for s in shape or ()]
        fits = len(sizes) == len(actual) and all(map(lambda a, b: a in (b, None), sizes, actual))
        is_right &= shape is None or fits
    yield Check("output shapes", form, not is_right and f"{shapes}, not {truth['shapes']}")
