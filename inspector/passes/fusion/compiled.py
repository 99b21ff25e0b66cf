"""The fusion pass's result for a module whose kernels XLA has already chosen."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from inspector.graph.ir import Function, Op
from inspector.passes.exhibits import CodeBlock, Exhibit, Table
from inspector.passes.findings import Step, Verdict
from inspector.passes.fusion.result import READ_FROM_FILE, FusionResult, saving_exhibit
from inspector.wording import counted

_NOISE = re.compile(r", (?:metadata|backend_config)=.*")


class CompiledFusionResult(FusionResult):
    """Shows XLA's fusions in HLO, and says nothing of TVM's patterns."""

    rule_noun = "Kind"

    def headline(self) -> str:
        if self.verdict is not Verdict.ACCEPTED:
            return super().headline()
        return f"XLA made {counted(len(self.functions), 'fusion')}."

    def summary(self) -> str:
        fuses = any(len(fused.kernels) > 1 for fused in self.functions)
        if fuses or self.verdict is not Verdict.ACCEPTED:
            return super().summary()
        return "Each op runs as a separate kernel."

    def assumption(self) -> str:
        return READ_FROM_FILE

    def _unfused_table(self) -> Table:
        """The kernels outside any fusion, such as library calls, the commonest first."""
        nodes: dict[str, list[int]] = {}
        for node, op in enumerate(self.graph.ops):
            if self._is_kernel(node) and not self.function_of(node):
                nodes.setdefault(op.attributes.get("target") or op.opcode, []).append(node)
        ranked = sorted(nodes.items(), key=lambda item: -len(item[1]))
        rows = [(f"`{name}`", f"{len(same):,}") for name, same in ranked]
        return Table("Outside any fusion", ("op", "count"), rows, [same[0] for _, same in ranked])

    def _fusion_of(self, node: int) -> Op | None:
        """The `fusion` instruction that a node is, or is in."""
        around = (self.graph.ops[one] for one in (node, *self.graph.callers(node)))
        return next((op for op in around if op.kind == "fusion"), None)

    def rule(self, node: int) -> str:
        op = self.graph.ops[node]
        return op.attributes.written.get("kind", "") if op.kind == "fusion" else ""

    def describe(self, value: int) -> str:
        node = self.graph.producer[value]
        name, fusion = self.names.short_of_node(node), self._fusion_of(node)
        if fusion is None:
            return f"`{name}` is not in any fusion."
        kind = fusion.attributes.written.get("kind")
        what = f"a `{kind}` fusion" if kind else "a fusion"
        if fusion is self.graph.ops[node]:
            return f"`{name}` is {what} that XLA made."
        return f"`{name}` is in `{fusion.results[0].name}`, {what} that XLA made."

    def why(self, value: int) -> Sequence[Step]:
        return [self.step(value)]

    def step(self, value: int) -> Step:
        return Step(value, self.describe(value))

    def relate(self, first: int, second: int) -> str:
        fusions = [self._fusion_of(node) for node in (first, second)]
        both = " and ".join(f"`{self.names.short_of_node(node)}`" for node in (first, second))
        if fusions[0] is None or fusions[0] is not fusions[1]:
            return f"XLA did not fuse {both}, and its module does not say why."
        return f"XLA fused {both}, in `{fusions[0].results[0].name}`."

    def details(self, node: int) -> Sequence[Exhibit]:
        fusion = self._fusion_of(node)
        shown: list[Exhibit] = []
        if fusion and fusion.bodies and (text := self._text_of(fusion.bodies[0])):
            shown.append(CodeBlock("Fused computation", text))
        if fused := self.function_of(node):
            shown.append(saving_exhibit(fused))
        return shown

    def _text_of(self, computation: Function) -> str:
        """Its instructions as the file has them, without their metadata."""
        numbers = dict.fromkeys(
            line
            for op in computation.ops
            if op.line
            for line in range(op.line - 1, op.last_line or 0)
        )
        lines = (self._lines[number] for number in numbers if number < len(self._lines))
        return "\n".join(_NOISE.sub("", line).strip() for line in lines)

    @cached_property
    def _lines(self) -> list[str]:
        return self._job.file.text.split("\n") if self._job.file else []
