"""The fusion pass's result."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product

from inspector.ops.definition import FusionPattern
from inspector.passes.exhibits import Category, CodeBlock, Exhibit, Group, Prose, Table, Tone
from inspector.passes.findings import Finding, Rejection, Severity, Step, Verdict
from inspector.passes.fusion.colouring import COLOURS, colour_apart
from inspector.passes.fusion.formatter import FusionFormatter
from inspector.passes.fusion.fused_function import FusedFunction, make_functions
from inspector.passes.fusion.partitioner import OPAQUE
from inspector.passes.fusion.patterns import NAMES, WORDS
from inspector.passes.fusion.plan import FusionPlan
from inspector.passes.fusion.savings import total
from inspector.passes.fusion.tables import functions_table, rules_table
from inspector.passes.fusion.tvmscript import TvmScriptPrinter
from inspector.passes.job import Job
from inspector.passes.pinning import PinButton, PinForm, SwitchRow
from inspector.passes.result import Json, Result
from inspector.wording import counted, listed

_CATEGORIES = (
    *(Category("fused group", Tone.SERIES, index) for index in range(COLOURS)),
    Category("not fused", Tone.NEUTRAL),
    Category("opaque", Tone.UNKNOWN),
    Category("fault", Tone.FAULT),
)
_ALONE, _OPAQUE, _FAULT = range(COLOURS, len(_CATEGORIES))
READ_FROM_FILE = "These fusions are read from the file, not predicted."


class FusionResult(Result):
    """The fused groups and their functions, and why other ops are not fused."""

    badges_are_of_ops = True
    rule_noun = "Pattern"

    def __init__(
        self,
        job: Job,
        findings: Iterable[Finding],
        rejected: Sequence[Rejection],
        plans: list[FusionPlan],
    ) -> None:
        super().__init__(job, findings, rejected)
        self._job = job
        self._plans = plans
        self._plan_of = {frame: plan for plan in plans for frame in plan.frames}
        self._formatters = {plan: FusionFormatter(plan, self.names) for plan in plans}

    @cached_property
    def functions(self) -> list[FusedFunction]:
        return make_functions(self._plans, (f.name for f in self.graph.module.functions))

    @cached_property
    def _by_root(self) -> dict[tuple[FusionPlan, int], FusedFunction]:
        return {(fused.plan, fused.members[-1]): fused for fused in self.functions}

    def function_of(self, node: int) -> FusedFunction | None:
        plan, index = self._locate(node)
        return self._by_root.get((plan, plan.roots[index]))

    def _locate(self, node: int) -> tuple[FusionPlan, int]:
        """The plan of the node's function, and the index of its op there."""
        plan = self._plan_of[frame := self.graph.frame_of[node]]
        return plan, bisect_left(plan.frames[frame], node)

    # The graph as a whole.

    def headline(self) -> str:
        if self.verdict is Verdict.REJECTED:
            return "The module is rejected."
        count = len(self.functions)
        groups = counted(count, "fused group") if count else "Nothing is fused"
        return f"{groups}." if self.verdict is Verdict.ACCEPTED else f"Undecided: {groups.lower()}."

    def summary(self) -> str:
        if self.verdict is not Verdict.ACCEPTED:
            return self.findings[0].message
        ops = self._kernel_count()
        if not self.functions:
            return (
                f"Of {counted(ops, 'op')}, no two can share a kernel." if ops else "It has no ops."
            )
        runs = Counter(fused.prototype for fused in self.functions for _ in fused.plan.frames)
        kernels = ops - sum(max(len(fused.kernels) - 1, 0) * n for fused, n in runs.items())
        saving = total(fused.saving.times(n) for fused, n in runs.items())
        return (
            f"{counted(ops, 'op')} run as {counted(kernels, 'kernel')}, which avoids writing "
            f"{saving} of intermediate values to memory."
        )

    def _kernel_count(self) -> int:
        """How many nodes would be kernels if nothing were fused."""
        computing = sum(plan.dag.kernel_count * len(plan.frames) for plan in self._plans)
        callers = map(self._locate, self.graph.bodies)
        return computing - sum(plan.dag.is_kernel(index) for plan, index in callers)

    def _is_kernel(self, node: int) -> bool:
        plan, index = self._locate(node)
        return plan.dag.is_kernel(index) and node not in self.graph.bodies

    def assumption(self) -> str:
        existing = sum(fused.plan.is_fused for fused in self.functions)
        if existing and existing == len(self.functions):
            return READ_FROM_FILE
        if existing:
            return f"The file already has {existing:,} of these fusions."
        if self.graph.module.defaults.get("compiler") == "TVM":
            return ""
        return (
            "These are the groups that TVM's rules would make. Another compiler may choose others."
        )

    def overview(self) -> Sequence[Exhibit]:
        return [table for table in (self._functions_table, self._unfused_table()) if table.rows]

    def _unfused_table(self) -> Table:
        return rules_table(self)

    def focus_node(self) -> int | None:
        return next(iter(self._functions_table.nodes), None)

    @cached_property
    def _functions_table(self) -> Table:
        return functions_table(self.functions)

    def groups(self) -> Sequence[Group]:
        return self._groups

    @cached_property
    def _groups(self) -> list[Group]:
        graph = self.graph
        runs = [(f, nodes) for f in self.functions for nodes in f.plan.frames.values()]
        members = [[nodes[index] for index in fused.members] for fused, nodes in runs]
        group_of = {node: group for group, nodes in enumerate(members) for node in nodes}
        neighbours: list[set[int]] = [set() for _ in runs]
        for node, group in group_of.items():
            for value in graph.inputs[node]:
                # A group may be next to another across a call or a tuple.
                for source in (value, graph.original(value)):
                    if (other := group_of.get(graph.producer[source], group)) != group:
                        neighbours[group].add(other)
                        neighbours[other].add(group)
        coloured = zip(runs, members, colour_apart(neighbours), strict=True)
        return [Group(fused.name, nodes, colour) for (fused, _), nodes, colour in coloured]

    def extra_json(self) -> Json:
        return {"groups": [self._json(f) for f in self.functions if len(f.kernels) > 1]}

    def _json(self, fused: FusedFunction) -> Json:
        node, (saved, is_exact) = fused.plan.nodes[fused.members[0]], fused.prototype.saving
        return {
            "name": fused.name,
            "members": [
                self.names.of_result(node, v) for op in fused.kernels for v in op.results[:1]
            ],
            "symbols": fused.symbols,
            "bytes_saved": (saved if isinstance(saved, int) else str(saved)) if is_exact else None,
        }

    # One value.

    @property
    def categories(self) -> Sequence[Category]:
        return _CATEGORIES

    @cached_property
    def colours(self) -> Sequence[int]:
        graph = self.graph
        of_node = [_ALONE] * len(graph.ops)
        for plan in self._plans:
            opaque = (i for i, pattern in enumerate(plan.dag.patterns) if pattern is OPAQUE)
            for index, nodes in product(filter(plan.dag.is_kernel, opaque), plan.frames.values()):
                if nodes[index] not in graph.bodies:
                    of_node[nodes[index]] = _OPAQUE
        for group in self._groups:
            for node in group.nodes:
                of_node[node] = group.category
        for finding in self.findings:
            if finding.severity is Severity.ERROR and finding.node is not None:
                of_node[finding.node] = _FAULT
        return [of_node[node] for node in graph.producer]

    def _pattern(self, node: int) -> FusionPattern:
        plan, index = self._locate(node)
        return plan.dag.patterns[index]

    def badge(self, value: int) -> str:
        return ("pin " if value in self._job.pins else "") + self.rule(self.graph.producer[value])

    def pin_form(self, value: int) -> PinForm | None:
        plan, index = self._locate(self.graph.producer[value])
        if plan.partitioner is None or index in plan.dag.sources:
            return None
        current = plan.dag.patterns[index]
        switches = [PinButton(word, word, pattern is current) for pattern, word in WORDS.items()]
        return PinForm("pattern", [SwitchRow("", switches)])

    def fact_json(self, value: int) -> Json:
        return {"pattern": NAMES[self._pattern(self.graph.producer[value])]}

    def tuple_json(self, node: int, leaves: Sequence[int]) -> Json:
        return {"pattern": NAMES[self._pattern(node)]}

    def describe(self, value: int) -> str:
        node = self.graph.producer[value]
        plan, index = self._locate(node)
        fmt = self._formatters[plan]
        if index in plan.dag.sources:
            return fmt.not_computed(index)
        return f"{fmt.pattern(index)}. {self._group_sentence(node)}"

    def _group_sentence(self, node: int) -> str:
        plan, index = self._locate(node)
        if fused := self.function_of(node):
            already = ", which is already in the file" if plan.is_fused else ""
            return f"It is in `{fused.name}`{already}."
        if plan.roots.count(plan.roots[index]) > 1:
            return "Its group's result is unused, so the group is removed as dead code."
        return "It is not fused."

    def why(self, value: int) -> Sequence[Step]:
        node = self.graph.producer[value]
        plan, index = self._locate(node)
        if index in plan.dag.sources:
            return [Step(value, self.describe(value))]
        fmt, root = self._formatters[plan], plan.roots[index]
        steps = [Step(value, f"{fmt.pattern(index)}.")]
        if how := fmt.how_fused(index):
            steps.append(Step(value, how))
        if (user := plan.outside_user(root)) is None:
            return [*steps, Step(value, self._group_sentence(node))]
        # A group ends because its last op was blocked.
        ending = f"Its group ends at {fmt.name(root)}. " if root != index else ""
        return [*steps, Step(value, ending + fmt.not_fused(root, user))]

    def step(self, value: int) -> Step:
        plan, index = self._locate(node := self.graph.producer[value])
        if how := self._formatters[plan].how_fused(index):
            results = (self.graph.outputs[user] for user in self.graph.users[value])
            return Step(value, how, next((own[0] for own in results if own), None))
        if not plan.is_fused and (fused := self.function_of(node)):
            name = self._formatters[plan].name(index)
            return Step(value, f"{name} ends the group `{fused.name}`.")
        return Step(value, self.describe(value))

    def rule(self, node: int) -> str:
        plan, index = self._locate(node)
        return "" if index in plan.dag.sources else WORDS[plan.dag.patterns[index]]

    def trace(self) -> Sequence[int]:
        """Merges in the order in which they were made, and then the ops that joined nothing."""
        values: list[int] = []
        for plan in self._plans:
            moved = plan.partitioner.moved_by if plan.partitioner else {}
            others = set(range(len(plan.dag.ops))).difference(moved, plan.dag.sources)
            order = [*moved, *sorted(others)]
            for nodes in plan.frames.values():
                values += (value for index in order for value in self.graph.outputs[nodes[index]])
        return values

    def details(self, node: int) -> Sequence[Exhibit]:
        if (fused := self.function_of(node)) is None:
            return []
        script = TvmScriptPrinter(fused)
        exhibits: list[Exhibit] = [CodeBlock("Fused function", script.text())]
        if not fused.plan.is_fused:
            exhibits.append(CodeBlock(f"Its call in {fused.plan.dag.function.name}", script.call()))
        if fused.symbols:
            exhibits.append(script.symbols(self.graph, self.graph.frame_of[node]))
        return [*exhibits, saving_exhibit(fused)]

    # Edges.

    def explain(self, rejection: Rejection) -> str:
        plan, user = self._locate(rejection.target)
        _, source = self._locate(self.graph.producer[rejection.source])
        return self._formatters[plan].not_fused(source, user)

    def explain_edge(self, source: int, target: int) -> str:
        plan, index = self._locate(self.graph.producer[source])
        if index in plan.dag.sources:
            return self.describe(source)
        return self.relate(self.graph.producer[source], target)

    def relate(self, first: int, second: int) -> str:
        first, second = sorted((first, second))
        both = listed([f"`{self.names.short_of_node(node)}`" for node in (first, second)])
        if self.graph.frame_of[first] is not self.graph.frame_of[second]:
            return f"{both} are in different functions or regions, which are fused separately."
        (plan, start), (_, goal) = self._locate(first), self._locate(second)
        fmt = self._formatters[plan]
        if plan.roots[start] == plan.roots[goal]:
            fused = self.function_of(first)
            where = f"in `{fused.name}`" if fused else "in a group whose result is unused"
            return f"{both} are fused, {where}. {fmt.how_fused(start)}".strip()
        for index in (start, goal):
            if index in plan.dag.sources:
                return fmt.not_computed(index)
        edges = plan.path_between(start, goal)
        if not edges:
            return (
                f"{both} are not fused, because neither depends on the other. TVM only fuses an "
                "op with its users."
            )
        more = (
            f" In all, {counted(len(edges), 'edge')} on the path between them are not fused."
            if len(edges) > 1
            else ""
        )
        return f"{both} are in different kernels. {fmt.not_fused(*edges[0])}{more}"


def saving_exhibit(fused: FusedFunction) -> Prose:
    text = f"It avoids writing {fused.saving} of intermediate values to memory."
    return Prose("Memory traffic saved", text)
