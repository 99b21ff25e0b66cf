"""Each op's pattern: that of its kind, unless the file or its shapes say otherwise."""

from __future__ import annotations

from collections.abc import Mapping
from operator import attrgetter

from inspector.errors import OptionError
from inspector.graph.ir import Op
from inspector.graph.types import Tensor, leaves
from inspector.ops.definition import FusionPattern
from inspector.ops.errors import OpError
from inspector.ops.registry import definition_of
from inspector.ops.verification import verify
from inspector.passes.fusion.tvm_kernels import OpPattern, refined_pattern
from inspector.wording import listed

NAMES = {pattern: pattern.name.lower().replace("_", "-") for pattern in FusionPattern}
"""For JSON."""
WORDS = NAMES | {FusionPattern.OUT_ELEMENTWISE_FUSABLE: "anchor"}
"""For badges."""
PHRASES = WORDS | {
    FusionPattern.REDUCE: "a reduction",
    FusionPattern.OUT_ELEMENTWISE_FUSABLE: "an anchor",
    FusionPattern.TUPLE: "a tuple",
}
"""For sentences, after "is"."""

_TYPE_OF = attrgetter("type")
_REASONS = {"call": "it calls a function", "fusion": "it is already a kernel"}


class PatternAnnotator:
    """Gives each op its pattern, as TVM's `AnnotateTIROpPattern` does, or its pinned one."""

    def __init__(self, pins: Mapping[Op, str]) -> None:
        self._pinned = {op: OpPattern(_parse(text), "you pinned it") for op, text in pins.items()}
        self._cache: dict[object, OpPattern] = {}

    def annotate(self, op: Op) -> OpPattern:
        if op in self._pinned:
            return self._pinned[op]
        key = (op.kind, op.attributes.meaning, *map(_TYPE_OF, (*op.results, *op.operands)))
        if (found := self._cache.get(key)) is None:
            found = self._cache[key] = _op_pattern(op)
        return found


def _op_pattern(op: Op) -> OpPattern:
    if reason := op.attributes.get("no_kernel"):
        return OpPattern(FusionPattern.OPAQUE, reason)
    if analysed := op.attributes.get("pattern"):  # The file spells out its kernel.
        return OpPattern(*analysed)
    if op.opcode == "item":
        return OpPattern(FusionPattern.INJECTIVE)
    return _refined(op) or OpPattern(definition_of(op.kind).pattern, _REASONS.get(op.kind, ""))


def _refined(op: Op) -> OpPattern | None:
    if op.kind == "get_tuple_element":  # It has no kernel, and its operand may be very wide.
        return None
    operands, results = (
        [leaf for value in values for leaf in leaves(value.type)]
        for values in (op.operands, op.results)
    )
    shapes = [leaf.shape for leaf in (*results[:1], *operands) if isinstance(leaf, Tensor)]
    ranked = [shape for shape in shapes if shape is not None]
    if not (results and isinstance(results[0], Tensor)) or len(ranked) < len(shapes):
        return None
    try:
        definition = verify(op, operands, results)
    except OpError:  # If the op is wrong, that is a finding of its own.
        return None
    return refined_pattern(op, definition, ranked[1:], ranked[0])


def _parse(text: str) -> FusionPattern:
    for pattern in FusionPattern:
        if text in (NAMES[pattern], WORDS[pattern]):
            return pattern
    patterns = listed(list(WORDS.values()), most=len(WORDS))
    raise OptionError(
        f"for fusion, --pin takes a fusion pattern, not `{text}`. The patterns are {patterns}."
    )
