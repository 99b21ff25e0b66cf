import numpy as np
import pytest

from inspector.files.bundled import EXAMPLES, examples
from inspector.model.document import Document
from inspector.passes.exhibits import Tone
from inspector.passes.findings import Severity
from inspector.passes.registry import passes
from inspector.passes.replay import NOT_REACHED, ReplayTimeline

RUNS = {name: (name, {}) for name in passes()} | {"neuron": ("batch", {"policy": "neuron"})}


def timeline_of(example, pass_name, **options):
    return ReplayTimeline(Document.open(EXAMPLES / example).run(pass_name, options))


def messages(timeline):
    return [timeline.step(position).message for position in range(timeline.length + 1)]


def appearances(timeline, name):
    """The value's colour and badge, each time that they change."""
    value, seen = timeline.result.names.find(name), {}
    for partial in map(timeline.partial_result, range(timeline.length)):
        if (colour := partial.colours[value]) != NOT_REACHED:
            seen[partial.categories[colour].label, partial.badge(value)] = None
    return list(seen)


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("example", examples(), ids=lambda example: example.path.stem)
def test_the_steps_add_up_to_the_result(example, run):
    """The closing step shows the result itself, so this looks at the step before it."""
    result = Document.open(example.path).run(*RUNS[run])
    timeline = ReplayTimeline(result)
    start, last = timeline.partial_result(0), timeline.partial_result(timeline.length - 1)
    assert (start.colours == NOT_REACHED).all()
    assert not start.findings
    assert timeline.partial_result(timeline.length) is None
    for value, colour in enumerate(result.colours):
        if last.colours[value] == NOT_REACHED:
            assert result.categories[colour].tone is Tone.NEUTRAL
        else:
            assert last.categories[last.colours[value]] == result.categories[colour]
            assert last.badge(value) == result.badge(value)
            assert last.thumbnail(value) == result.thumbnail(value)
    assert last.findings == result.findings
    assert last.rejected == list(result.rejected)
    assert all(messages(timeline))


@pytest.mark.parametrize("example", examples(), ids=lambda example: example.path.stem)
def test_a_step_changes_only_its_own_value(example):
    timeline = timeline_of(example.path, example.pass_name, **example.options)
    for position in range(1, timeline.length):
        before, after = timeline.partial_result(position - 1), timeline.partial_result(position)
        changed = np.flatnonzero(before.colours != after.colours).tolist()
        assert changed in ([], [timeline.step(position).value])


def test_a_layout_grows_one_dimension_at_a_time():
    timeline = timeline_of("sharding/megatron_mlp.mlir", "sharding")
    assert appearances(timeline, "%0") == [
        ("split over data", "[data, -]"),
        ("split over data and model", "[data, model]"),
    ]
    assert "`%0` is split over `model` on dimension 1 because of `w_in`." in messages(timeline)


def test_a_backward_step_goes_by_the_rule_of_the_op_that_it_crosses():
    timeline = timeline_of("sharding/accidental_all_gather.mlir", "sharding")
    step = timeline.step(
        messages(timeline).index(
            "`%0` is split over `data` on dimension 0 because of `%1`, by backward propagation."
        )
    )
    assert timeline.result.names.short_of_node(step.through) == "%1"
    assert timeline.result.rule(step.through) == "`i j -> i j`"


def test_a_tensor_has_one_variables_shape_until_the_other_reaches_it():
    timeline = timeline_of("restore/tied_and_scaled.mlir", "restore")
    assert appearances(timeline, "restored#0") == [
        ("shape inferred", "→ f32[1000,64]"),
        ("error", "conflict"),
    ]
    assert len(timeline.conflicts) == 2


def test_a_fault_is_shown_once_and_is_not_known_before():
    timeline = timeline_of("batch/batch_norm_in_training.hlo", "batch")
    (position,) = timeline.conflicts
    assert timeline.step(position).severity is Severity.ERROR
    assert sum("sums `f32[8,64]`" in message for message in messages(timeline)) == 1
    before, after = timeline.partial_result(position - 1), timeline.partial_result(position)
    assert (len(before.findings), len(before.rejected)) == (0, 0)
    assert (len(after.findings), len(after.rejected)) == (1, 1)


def test_a_rejected_propagation_is_a_conflict():
    timeline = timeline_of("fusion/blocked.relax", "fusion")
    sentences = [timeline.step(position).message.split(".")[0] for position in timeline.conflicts]
    assert sentences == [
        "`hidden` is not fused with `rows`",
        "`rows` is not fused with `biased`",
        "`total` is not fused with `norms`",
    ]
