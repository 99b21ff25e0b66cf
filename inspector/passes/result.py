"""The interface of the result that every pass returns and every view reads."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from inspector.graph.ir import Op
from inspector.passes.exhibits import Category, Devices, EdgeLabel, Exhibit, Group, Tiles
from inspector.passes.findings import Choice, Finding, Options, Rejection, Severity, Step, Verdict
from inspector.passes.job import Job
from inspector.passes.pinning import PinForm
from inspector.passes.price import Price
from inspector.passes.well_formed import as_uncertain, problem_findings

Json = dict[str, Any]


class Appearance(NamedTuple):
    """How a value looks at one time or place: before a later step, or as an output."""

    category: Category
    badge: str
    thumbnail: Tiles | None = None


class Result(ABC):
    """A pass's trace, kept as ids. Sentences and pictures are made when they are asked for."""

    rule_noun = "Rule"
    """What the pass calls that which `rule` returns."""
    badges_are_of_ops = False
    """A badge describes the op that makes a value, so an output or a closed scope has none."""

    def __init__(
        self,
        job: Job,
        findings: Iterable[Finding],
        rejected: Sequence[Rejection],
        refuted: Container[Op] = (),
    ) -> None:
        """`refuted` are ops that the pass has itself shown to be wrong, and in more detail."""
        self.graph = job.graph
        self.names = job.names
        self.rejected = rejected
        ranks = {severity: rank for rank, severity in enumerate(Severity)}
        if job.graph.module.lacks_entry:
            findings = map(as_uncertain, findings)
        findings = [*problem_findings(job.graph, job.problems(refuted)), *findings]
        self.findings = sorted(
            map(job.waivers.apply, findings) if job.waivers else findings,
            key=lambda finding: (ranks[finding.severity], not finding.undecided),
        )
        """Worst first. They include whatever is wrong with the file itself."""

    @cached_property
    def verdict(self) -> Verdict:
        if any(finding.severity is Severity.ERROR for finding in self.findings):
            return Verdict.REJECTED
        if any(finding.undecided for finding in self.findings):
            return Verdict.UNDECIDED
        return Verdict.ACCEPTED

    # The graph as a whole.

    @property
    def is_vacuous(self) -> bool:
        """Whether the graph has nothing of what the pass checks, so that acceptance says little."""
        return False

    @abstractmethod
    def headline(self) -> str:
        """The verdict in a few words: "Dynamic batching is rejected."."""

    @abstractmethod
    def summary(self) -> str:
        """The main reason, in a sentence or two."""

    def assumption(self) -> str:
        """What the pass assumed because nobody told it."""
        return ""

    def options_found(self) -> Options:
        """What the file says for options that could override it, for their controls to show."""
        return {}

    def overview(self) -> Sequence[Exhibit]:
        """What is shown whatever is selected: a mesh, a table of tensors."""
        return ()

    def leads_report(self) -> bool:
        """Whether the graph is plainly of the kind that this pass is for, and the others hardly."""
        return False

    def focus_node(self) -> int | None:
        """The node most worth a look when nothing is wrong."""
        return None

    def groups(self) -> Sequence[Group]:
        return ()

    def edge_labels(self) -> Sequence[EdgeLabel]:
        return ()

    def communication(self) -> int | None:
        """The bytes that each device receives in one run, if the pass can tell."""
        return None

    def price(self) -> Price | None:
        """The memory and the time, if they depend on what the pass decides."""
        return None

    def extra_json(self) -> Json:
        """The pass's own top-level keys."""
        return {}

    # One value.

    @property
    @abstractmethod
    def categories(self) -> Sequence[Category]:
        """The colours that `colours` refers to."""

    @property
    @abstractmethod
    def colours(self) -> Sequence[int]:
        """By value, an index into `categories`."""

    @abstractmethod
    def badge(self, value: int) -> str:
        """The fact in a word or two, or nothing if it is not worth a badge."""

    @abstractmethod
    def describe(self, value: int) -> str:
        """The fact, in a sentence."""

    @abstractmethod
    def why(self, value: int) -> Sequence[Step]:
        """The causes of a value's fact, from its origin to the value."""

    def resultless_nodes(self, value: int) -> Sequence[int]:
        """The nodes without a result that `why(value)` goes through, such as a send."""
        return ()

    @abstractmethod
    def fact_json(self, value: int) -> Json:
        """The value's entry in `values`."""

    def fact_key(self, value: int) -> object:
        """What `diff` compares: the fact's content, free of names and of indices into a result."""
        return self.fact_json(value)

    def brief_fact(self, value: int) -> str:
        """What `diff` shows of a fact whose badge has not changed."""
        return self.describe(value)

    def tuple_json(self, node: int, leaves: Sequence[int]) -> Json:
        """The entry of a whole tuple, whose leaves have entries of their own."""
        return self.fact_json(leaves[0]) if leaves else {}

    def marked_axis(self, value: int) -> int | None:
        """The dimension to pick out in the value's shape."""
        return None

    def thumbnail(self, value: int) -> Tiles | None:
        return None

    @cached_property
    def outputs(self) -> Mapping[int, Appearance]:
        """By value that the entry function returns, how it leaves, if not as it was made."""
        return {}

    def scope_appearance(self, nodes: Sequence[int]) -> Appearance | None:
        """How a closed scope of these nodes looks, if their facts add up to one."""
        return None

    def scope_badge(self, nodes: Sequence[int]) -> str | None:
        """What a closed scope says instead of its result's badge. None if no scope says more."""
        return None

    def details(self, node: int) -> Sequence[Exhibit]:
        """What else to show of the selected node."""
        return ()

    def predicted_collectives(self, node: int, source: int | None = None) -> Sequence[Devices]:
        """The groups of each collective that the compiler will add at a node, or on one edge."""
        return ()

    def choices(self, value: int) -> Sequence[Choice]:
        """The facts that the user can give to an input instead of its present one."""
        return ()

    def pin_form(self, value: int) -> PinForm | None:
        """What the user can pin any value as, if the pass takes pins."""
        return None

    # Edges.

    @abstractmethod
    def explain(self, rejection: Rejection) -> str:
        """Why the fact did not cross that edge."""

    def explain_edge(self, source: int, target: int) -> str:
        """What went from a value to a node that reads it, or why it did not."""
        stopped = [r for r in self.rejected if r.source == source and r.target == target]
        return " ".join(map(self.explain, stopped)) or self.describe(source)

    def relate(self, first: int, second: int) -> str:
        """What the pass has to say of two nodes that are selected together."""
        return ""

    # The steps, for a replay.

    @abstractmethod
    def trace(self) -> Sequence[int]:
        """The values that the pass gave a fact, in the order in which it did.

        A value whose fact grows is listed each time, and then needs `step_at` and
        `intermediate_appearances`.
        """

    def step_at(self, index: int) -> Step:
        """What happened at that place in the trace."""
        return self.step(self._trace[index])

    def intermediate_appearances(self) -> Mapping[int, Appearance]:
        """By place in the trace, the facts that are not their value's last."""
        return {}

    @cached_property
    def _trace(self) -> Sequence[int]:
        return self.trace()

    def rule(self, node: int) -> str:
        """The rule by which the pass treats an op, in a few words, if it has one."""
        return ""

    def step(self, value: int) -> Step:
        """The last of `why(value)`. Override it where the whole chain is expensive to build."""
        return self.why(value)[-1]
