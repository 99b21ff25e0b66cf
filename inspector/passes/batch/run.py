"""Runs the batch pass under the chosen policy."""

from __future__ import annotations

from inspector.errors import OptionError
from inspector.passes.batch import AGAINST, INPUTS, POLICY, VERIFY
from inspector.passes.batch.sound import run_sound_policy
from inspector.passes.job import Job
from inspector.passes.result import Result


def run(job: Job) -> Result:
    if job.text(POLICY) == "neuron":
        from inspector.passes.neuron.policy import run_neuron

        if option := next(filter(job.flag, (VERIFY, AGAINST)), None):
            raise OptionError(f"--{option.name} goes with the sound policy, not with Neuron's.")
        return run_neuron(job)
    if other_export := job.input_file(AGAINST):
        from inspector.passes.batch.against.findings import run_against

        result = run_against(job, other_export)
    else:
        result = run_sound_policy(job)
    if job.flag(VERIFY):
        from inspector.passes.batch.verification.findings import verified

        return verified(result)
    if job.flag(INPUTS):
        return result.amended([], "It was not run: `--inputs` is used only with `--verify`.")
    return result
