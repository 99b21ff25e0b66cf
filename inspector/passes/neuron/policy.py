"""Runs Neuron's policy."""

from __future__ import annotations

from inspector.passes.findings import Finding, Severity
from inspector.passes.job import Job
from inspector.passes.neuron import codes
from inspector.passes.neuron.cross_check import CrossCheck
from inspector.passes.neuron.decision import NeuronDecision
from inspector.passes.neuron.findings import NeuronDiagnostics
from inspector.passes.neuron.result import NeuronResult
from inspector.passes.not_run import NotRunResult
from inspector.passes.result import Result


def run_neuron(job: Job) -> Result:
    module = job.graph.module
    # The same program in another format has other opcodes, in another order, so no answer carries.
    if module.format != "hlo" or not module.entry.ops:
        message = "Neuron decides on an HLO computation, and this file has none."
        finding = Finding(
            codes.NOT_HLO, Severity.WARNING, None, message, codes.NOT_HLO.fix, undecided=True
        )
        return NotRunResult(
            job,
            "Neuron's decision is unknown.",
            finding,
            keys={
                "inputs": [None] * len(job.graph.entry.parameters),
                "outputs": [None] * len(job.graph.entry.results),
                "reason": None,
            },
            fact={"axis": None, "multiplier": None},
        )
    diagnostics = NeuronDiagnostics(job, NeuronDecision(module.entry))
    return NeuronResult(job, diagnostics, CrossCheck(job, diagnostics))
