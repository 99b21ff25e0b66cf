"""Properties of the partitioner, on the ops of whole steps with layouts drawn at random."""

import random
from itertools import pairwise
from pathlib import Path

import pytest

from inspector.model.document import Document
from inspector.passes.job import Job
from inspector.passes.sharding.interface import analyse
from inspector.passes.sharding.partitioning.partitioner import partition_op
from inspector.passes.sharding.partitioning.reshard import DeviceGroup, route
from inspector.sharding.mesh import mesh_of
from inspector.sharding.sharding import closed_sharding

SAMPLE = Path(__file__).parents[3] / "tools" / "verify_traffic" / "sample"
MESHES = [
    mesh_of(zip("abc", sizes, strict=False))
    for sizes in [(8,), (2, 4), (3, 2), (2, 2, 2), (2, 1, 4)]
]


def random_layout(draw, axes, rank):
    dims = [()] * rank
    for axis in draw.sample(axes, len(axes)) if rank else ():
        dims[draw.randrange(rank)] += (axis,) if draw.random() < 0.7 else ()
    return tuple(dims)


@pytest.mark.parametrize("mesh", MESHES[:-1], ids=str)
def test_a_route_ends_in_the_layout_that_was_asked_for(mesh):
    draw = random.Random(0)
    for _ in range(500):
        old, new = (random_layout(draw, mesh.axes, 3) for _ in range(2))
        layouts = [old, *(step.after for step in route(old, new, DeviceGroup(mesh)))]
        assert layouts[-1] == new
        for layout in layouts:
            closed_sharding(mesh, layout)  # It refuses an axis that is used twice.


@pytest.mark.parametrize("step", ["denoiser-2", "grouped_query_prefill-0"])
def test_any_layouts_can_be_partitioned_by_moves_that_follow_each_other(step):
    document, draw = Document.open(SAMPLE / f"{step}.mlir.xz"), random.Random(0)
    sites = analyse(Job(document.graph, document.names, {})).dataflow.sites
    for rule in {(site.rule.kind, site.rule.mappings): site.rule for site in sites}.values():
        for mesh in MESHES * 2:
            layouts = (random_layout(draw, mesh.axes, len(shape)) for shape in rule.shapes)
            for transfer in partition_op(rule, [closed_sharding(mesh, dims) for dims in layouts]):
                assert all(cost.bytes >= 0 for cost in transfer.collectives)
                if transfer.tensor in rule.operands:
                    assert all(a.target == b.source for a, b in pairwise(transfer.moves))
