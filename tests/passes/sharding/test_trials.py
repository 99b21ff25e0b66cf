"""A trial run gives what a whole run with the same pins would."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.passes.job import Job
from inspector.passes.sharding.analysis import ShardingAnalysis
from inspector.passes.sharding.annotations.devices import main_mesh
from inspector.passes.sharding.interface import analyse
from inspector.sharding.sharding import closed_sharding
from tests.passes.sharding.test_plans import step


@pytest.mark.parametrize("name", ["small-decode", "small-pipeline"])
@settings(max_examples=12)
@given(data=st.data())
def test_a_reused_dataflow_graph_changes_no_sharding(name, data):
    document = step(name)
    analysis = analyse(Job(document.graph, document.names, {}))
    types, mesh = analysis.graph.types, main_mesh(analysis.annotations)
    value = data.draw(st.sampled_from([v for v, type_ in enumerate(types) if type_.shape]))
    layout = [mesh.axes[:1], *[()] * (len(types[value].shape) - 1)]
    trial = analysis.with_pins({value: closed_sharding(mesh, layout)})
    whole = ShardingAnalysis(trial.job, trial.annotations)
    assert trial.dataflow.slot_of == whole.dataflow.slot_of
    assert trial.dataflow.constants == whole.dataflow.constants
    assert all(trial.sharding(v) == whole.sharding(v) for v in range(len(types)))
