"""Runs the graph, and says how what happened bears on the analysis."""

from __future__ import annotations

import math
from dataclasses import replace

from inspector.passes.batch import TIME_LIMIT, codes
from inspector.passes.batch.result import BatchResult
from inspector.passes.batch.verification.planning import Planner
from inspector.passes.findings import Finding, Severity, Verdict
from inspector.passes.waivers import waived
from inspector.running.plan import CannotRunError, Observation, RowChange, RunOutcome, Witness
from inspector.running.process import observe
from inspector.wording import counted, listed

_NEEDS_DATA = "Save real inputs with `numpy.savez`, by name, and give the file to `--inputs`."
_TRUST_THE_RUN = (
    "Trust the run, and look at that op. If you gave it a `--rule` or a `--pin`, that is wrong. "
    "Otherwise the analysis has missed an error: please report it."
)


def verified(result: BatchResult) -> BatchResult:
    """The result with what running shows. A witness rejects the graph; a lack of one does not."""
    job, planner = result.job, Planner(result)
    time_limit = job.integer(TIME_LIMIT) or TIME_LIMIT.default or 0
    try:
        observation = observe(planner.plan(), time_limit, job.progress)
    except CannotRunError as error:
        observation = Observation(RunOutcome.NOT_RUN, reason=str(error))
    return _Reporter(result, observation, planner.probed_values).amended_result()


class _Reporter:
    def __init__(self, result: BatchResult, observation: Observation, probed: list[int]) -> None:
        self._result, self._seen = result, observation
        self._graph, self._names = result.graph, result.names
        self._first = self._first_value(probed)
        """The first value to differ, or the one at which the runtime failed."""

    def amended_result(self) -> BatchResult:
        outcome, message = self._seen.outcome, self._message()
        if outcome is RunOutcome.NOT_RUN:
            fix = _NEEDS_DATA if self._seen.needs_data else ""
            remark = "It was not verified by running."
            findings = [Finding(codes.NOT_RUN, Severity.WARNING, None, message, fix)]
        elif outcome is RunOutcome.INDEPENDENT:
            remark, findings = self._without_witness(message)
        else:
            remark, findings = self._with_witness(message)
        return self._result.amended(findings, remark, verified=self._json(message))

    def _without_witness(self, message: str) -> tuple[str, list[Finding]]:
        result = self._result
        if result.verdict is Verdict.ACCEPTED:
            return f"Running agrees. {message}", []
        if result.verdict is Verdict.UNDECIDED:
            return f"{message} That is evidence, not proof.", []
        first = result.findings[0]
        if first.code is codes.SIZE_AS_NUMBER:
            return (
                f"{message} Running one file cannot reveal a batch size that was exported as a "
                "constant.",
                [],
            )
        fix = (
            "Some errors appear only with particular values: try real ones with `--inputs`. If "
            f"you are sure that the op is harmless, say so with `--allow {first.code.name}`."
        )
        disagreement = Finding(codes.NO_WITNESS, Severity.WARNING, first.node, message, fix)
        return "RUNNING DISAGREES: it found no dependence between rows.", [disagreement]

    def _with_witness(self, message: str) -> tuple[str, list[Finding]]:
        result, first = self._result, self._first
        if result.verdict is Verdict.REJECTED:
            return f"Running agrees. {message}", []
        node = None if first is None else self._graph.producer[first]
        finding = Finding(
            codes.RUN_FAILS if self._seen.outcome is RunOutcome.FAILS else codes.WITNESS,
            Severity.ERROR,
            node,
            message,
            _TRUST_THE_RUN if result.verdict is Verdict.ACCEPTED else codes.WITNESS.fix,
            path=() if first is None else result.analysis.propagation.paths.path_to(first),
            value=first,
            gist=self._gist(),
        )
        if self._is_allowed(finding):
            remark = (
                "Running shows the effect of what you have allowed, which may hide other errors."
            )
            return remark, [waived(replace(finding, help=""))]
        if result.verdict is Verdict.ACCEPTED:
            return "RUNNING DISAGREES with the analysis, which found no error.", [finding]
        return "Running has settled what the analysis could not.", [finding]

    def _is_allowed(self, finding: Finding) -> bool:
        """Whether a witness may come from an allowed fault. Nothing excuses a failure to run."""
        graph = self._graph
        faults = [*self._result.analysis.root_causes.waived]
        faults += [f.node for f in self._result.findings if f.is_waived and f.node is not None]
        if self._result.job.waivers.covers(finding.code, finding.node):
            return True
        if finding.code is codes.RUN_FAILS or not faults:
            return False
        # Only the entry function's values are watched, so a fault in a body shows at its caller.
        around = {outer for node in faults for outer in (node, *graph.callers(node))}
        return finding.node is None or finding.node in around

    def _first_value(self, probed: list[int]) -> int | None:
        witness, graph = self._seen.witness, self._graph
        if witness:
            return None if witness.first_probe is None else probed[witness.first_probe]
        values = range(len(graph.types)) if self._seen.failed_at else ()
        return next((v for v in values if graph.written(v)[0].name == self._seen.failed_at), None)

    def _json(self, message: str) -> dict[str, object]:
        return {
            "outcome": self._seen.outcome.value,
            "message": message,
            "runtime": self._seen.runtime or None,
            "at": None if self._first is None else self._names.plain(self._first),
        }

    # Sentences.

    def _gist(self) -> str:
        what = "it fails at another batch size" if self._seen.witness is None else "rows mix"
        where = "" if self._first is None else f", at `{self._names.short(self._first)}`"
        return f"when it is run, {what}{where}"

    def _message(self) -> str:
        seen = self._seen
        first = "" if self._first is None else f"`{self._names.short(self._first)}`"
        if seen.outcome is RunOutcome.NOT_RUN:
            return f"The graph was not run: {seen.reason.rstrip('.')}."
        if seen.outcome is RunOutcome.FAILS:
            ran, failed = seen.sizes
            where = f", at {first}" if first else ""
            return (
                f"{seen.runtime} runs a batch of {ran}, but fails on a batch of {failed}{where}: "
                f'"{seen.reason}"'
            )
        if seen.witness:
            where = f"; the first value to differ is {first}" if first else ""
            return f"On {seen.runtime}, {self._witness(seen.witness)}{where}."
        sizes = listed([str(size) for size in seen.sizes])
        tried = (
            "replaced or reordered" if len(seen.sizes) == 1 else "replaced, reordered or removed"
        )
        batches = "a batch" if len(seen.sizes) == 1 else "batches"
        return " ".join([
            f"In {counted(seen.run_count, 'run')} on {seen.runtime}, with {batches} of {sizes}, no "
            f"row's result changed when other rows were {tried}.",
            *seen.remarks,
        ])  # fmt: skip

    def _witness(self, witness: Witness) -> str:
        parameters, (size, other_size) = self._graph.entry.parameters, witness.sizes
        inputs = listed([f"`{self._names.short(parameters[i])}`" for i in witness.changed_inputs])
        fewer = "each row alone" if other_size == 1 else f"{other_size} rows"
        action = {
            RowChange.ONE_ROW: f"changing row {witness.changed_row} of {inputs}",
            RowChange.OTHER_ROWS: f"changing every row of {inputs} but row {size - 1}",
            RowChange.ORDER: f"rotating the rows of {inputs} by one position",
            RowChange.SIZE: f"running {fewer} instead of a batch of {size}",
        }[witness.change]
        output, difference = self._result.output_name(witness.output), witness.difference
        before, after = (f"`{list(shape)}`" for shape in difference.shapes)
        if difference.amount is None:
            return f"{action} changed the shape of {output} from {before} to {after}"
        amount = f"by {difference.amount:.3g}"
        amount = amount if math.isfinite(difference.amount) else "to or from infinity or NaN"
        if difference.row is None:
            return f"{action} changed {output} ({before}), which has no batch axis, {amount}"
        if witness.change is RowChange.ORDER:
            return f"{action} changed the result of row {difference.row} in {output} {amount}"
        return f"{action} changed row {difference.row} of {output} {amount}"
