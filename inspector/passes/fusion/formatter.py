"""The text of the fusion pass's messages."""

from __future__ import annotations

from inspector.graph.names import Names
from inspector.passes.fusion import codes
from inspector.passes.fusion.forward_graph import SOURCES
from inspector.passes.fusion.partitioner import FusionBlocker
from inspector.passes.fusion.patterns import PHRASES
from inspector.passes.fusion.plan import FusionPlan

_RULES = {
    codes.TWO_ANCHORS: "a group can have only one anchor",
    codes.BEFORE_ANCHOR: "an anchor is not fused with the ops that produce its operands",
    codes.AFTER_ANCHOR: "only elementwise ops fuse after an anchor",
    codes.INJECTIVE: "an injective op does not fuse with a reduction or an anchor",
    codes.PATH_BLOCKED: "nothing fuses across a reduction or an anchor",
}


class FusionFormatter:
    """Formats the ops of one plan, given by index, and why they were or were not fused."""

    def __init__(self, plan: FusionPlan, names: Names) -> None:
        self._plan = plan
        self._dag = plan.dag
        self._names = names
        self._name_of: dict[int, str] = {}

    def name(self, index: int) -> str:
        if index not in self._name_of:
            self._name_of[index] = f"`{self._names.short_of_node(self._plan.nodes[index])}`"
        return self._name_of[index]

    def pattern(self, index: int) -> str:
        """A sentence on the op's pattern, without its full stop."""
        pattern, reason = self._dag.op_patterns[index]
        clause = f"{self.name(index)} (`{self._dag.ops[index].opcode}`) is {PHRASES[pattern]}"
        return f"{clause}, because {reason}" if reason else clause

    def not_computed(self, index: int) -> str:
        """Why an op that computes no tensor is in no group."""
        if self._dag.ops[index].kind in SOURCES:
            return f"{self.name(index)} computes nothing, so it is not in any group."
        return f"{self.name(index)} only computes sizes, so TVM generates no kernel for it."

    def not_fused(self, source: int, user: int) -> str:
        because = self._because(source, self._plan.blocker(source, user))
        return f"{self.name(source)} is not fused with {self.name(user)}. {because}."

    def how_fused(self, index: int) -> str:
        """The step that moved the op into its group, if one did."""
        step = self._plan.partitioner.step_of(index) if self._plan.partitioner else None
        if step is None:
            return ""
        source, sink = self.name(step.source), self.name(step.sink)
        if step.source != index:
            how = f"{self.name(index)} lies between {source} and {sink}, so it is fused with them"
        elif len(self._dag.users[index]) == 1:
            how = f"{source} is fused into {sink}, its only user"
        else:
            how = f"{source} is fused into {sink}, where the paths of all its users reconverge"
        return f"{how}. This happens in round {step.phase + 1} of TVM's 3 rounds of fusion."

    def _because(self, source: int, blocker: FusionBlocker) -> str:
        name, op = self.name(source), blocker.op
        match blocker.code:
            case codes.OPAQUE:
                path = self._path_clause(source, op)
                return f"It {path}. But {self.pattern(op)}" if path else self.pattern(op)
            case codes.OUTPUT if "externals" in self._dag.function.attributes:
                return f"{name} is visible outside a dataflow block, so it ends its group"
            case codes.OUTPUT:
                return f"{name} is an output of its function, so it ends its group"
            case codes.DIVERGES:
                outcome = "is an output" if op in self._dag.externals else "is unused"
                end = f"one ends at {self.name(op)}, which {outcome}"
                return f"The paths from {name} do not reconverge: {end}"
            case codes.AFTER_REDUCTION:
                return f"{self.pattern(source)}, and nothing fuses after a reduction"
            case codes.TOO_LARGE:
                return self._too_large(source, blocker)
            case codes.COMPILED:
                return "XLA put them in different kernels, and its module does not say why"
            case codes.NOT_TRIED:
                return f"They are in {self._plan.never_fused}, where fusion is not attempted"
        return self._by_rule(source, blocker)

    def _by_rule(self, source: int, blocker: FusionBlocker) -> str:
        code, op, pattern_op = blocker
        if pattern_op is None:
            other = self.pattern(op)
        else:
            phrase = PHRASES[self._dag.patterns[pattern_op]]
            other = f"{self.name(op)} is fused with {self.name(pattern_op)}, {phrase}"
        if path := self._path_clause(source, op):
            return f"{self._source_pattern(source)}, and {path}. But {other}, and {_RULES[code]}"
        return f"{self._source_pattern(source)}, and {_RULES[code]}: {other}"

    def _source_pattern(self, source: int) -> str:
        anchor = self._plan.partitioner.anchors.get(source) if self._plan.partitioner else None
        if anchor is not None:
            return f"Its group contains the anchor {self.name(anchor)}"
        return f"It is {PHRASES[self._dag.patterns[source]]}"

    def _path_clause(self, source: int, blocker: int) -> str:
        """Why a blocker that is far from the edge matters to it. Empty if that is obvious."""
        users, partitioner = self._dag.users[source], self._plan.partitioner
        if blocker == source or len(users) < 2 or partitioner is None:
            return ""
        sink = partitioner.dominators.parent[source]
        if sink < 0:
            return ""
        return (
            f"could only be fused together with every op up to {self.name(sink)}, where the paths "
            "of its users reconverge"
        )

    def _too_large(self, source: int, blocker: FusionBlocker) -> str:
        limit = self._plan.partitioner.max_depth if self._plan.partitioner else 0
        if blocker.op == source:
            return f"Its users do not reconverge within the limit of {limit:,} ops (--max-depth)"
        return (
            f"With {self.name(blocker.op)}, the group would have more than {limit:,} ops, which "
            "is the limit (--max-depth)"
        )
