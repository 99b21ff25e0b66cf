import itertools

import numpy as np
import pytest

from inspector.layout.metrics import OUTLINE_PADDING
from inspector.layout.placement import columns
from inspector.layout.placement.diagram import Diagram, acyclic_order
from inspector.layout.placement.dot import DOT, DotProcess
from inspector.layout.placement.layered import place_in_layers
from inspector.progress import silent

PLACERS = [DOT.place, lambda diagram: place_in_layers(diagram, silent)]


def diagram(count, arrows, clusters=None):
    parents = [-1] * (max(clusters or [-1]) + 1)
    sizes, positions = [(100, 40)] * count, list(range(count))
    return Diagram(
        sizes, clusters or [-1] * count, positions, arrows, parents, [300] * len(parents)
    )


def test_only_an_arrow_that_closes_a_cycle_runs_against_the_order():
    assert acyclic_order([0, 1, 2], [(2, 0), (0, 1)]) == [1, 2, 0]
    assert acyclic_order([0, 1, 2], [(0, 1), (1, 2), (2, 0)]) == [0, 1, 2]


@pytest.mark.parametrize("place", PLACERS)
def test_a_chain_is_straight_and_runs_down(place):
    vertices = place(diagram(5, list(itertools.pairwise(range(5))))).vertices
    assert np.ptp(vertices[:, 0]) < 1
    assert (vertices[1:, 1] > vertices[:-1, 3]).all()


@pytest.mark.parametrize("place", PLACERS)
def test_branches_do_not_cross(place):
    left = place(diagram(8, [(0, 1), (0, 2), (0, 3), (1, 6), (2, 4), (3, 5), (4, 7)])).vertices[
        :, 0
    ]
    assert np.argsort(left[[1, 2, 3]]).tolist() == np.argsort(left[[6, 4, 5]]).tolist()


def test_clusters_that_form_a_cycle_have_room_for_their_titles():
    placement = place_in_layers(diagram(4, [(0, 1), (1, 2), (2, 3)], clusters=[0, 1, 0, 1]), silent)
    assert (placement.clusters[:, 2] - placement.clusters[:, 0] >= 299).all()
    assert len(placement.splines) == 3


def test_unconnected_shapes_do_not_make_one_endless_row():
    width, height = place_in_layers(diagram(400, []), silent).vertices[:, 2:].max(axis=0)
    assert width < 3 * height


def test_a_long_run_of_boxes_is_placed_in_one_column_as_it_would_be_box_by_box(monkeypatch):
    arrows = [*itertools.pairwise(range(100)), (0, 2), (50, 53), (100, 1)]
    chain = diagram(101, arrows, clusters=[-1] * 5 + [0] * 90 + [-1] * 6)
    chain.sizes = [(100 + 20 * (n % 3), 48 + n % 2) for n in range(101)]
    quick = place_in_layers(chain, silent)
    monkeypatch.setattr(columns, "_MIN_RUN", 1000)
    plain = place_in_layers(chain, silent)
    assert np.allclose(quick.vertices, plain.vertices)
    assert np.allclose(np.vstack(quick.splines), np.vstack(plain.splines))


def test_dot_declines_a_large_or_a_nested_diagram():
    assert DOT.place(diagram(2, [(0, 1)], clusters=[0, -1])) is None
    assert DOT.place(diagram(500, [])) is None


def test_dot_gives_up_at_its_deadline():
    hasty = DotProcess(timeout=1e-6)
    assert hasty.place(diagram(100, [(n // 2, n) for n in range(1, 100)])) is None


def test_dot_that_cannot_start_is_no_error(monkeypatch, tmp_path):
    monkeypatch.setattr("sys.executable", str(tmp_path / "missing"))
    assert DotProcess().place(diagram(2, [(0, 1)])) is None


def test_a_chain_with_a_side_input_at_every_step_does_not_drift():
    spine = list(itertools.pairwise(range(0, 400, 2)))
    sides = [(n - 1, n) for n in range(2, 400, 2)]
    assert np.ptp(place_in_layers(diagram(399, spine + sides), silent).vertices[2::2, 0]) < 1


def test_dot_keeps_the_longest_chain_straight_past_its_branches():
    spine = list(itertools.pairwise(range(0, 12, 2)))
    branches = [(n, n + 1) for n in range(0, 10, 2)]
    assert np.ptp(DOT.place(diagram(11, branches + spine)).vertices[:-1:2, 0]) < 1


def test_many_long_edges_into_one_box_run_together():
    spine = list(itertools.pairwise(range(6)))
    placement = place_in_layers(diagram(6, [*spine, (0, 5), (1, 5), (2, 5)]), silent)
    assert len({tuple(spline[-1]) for spline in placement.splines[-3:]}) == 1


def test_a_later_stage_whose_edges_are_all_cut_goes_below():
    stages = [0] * 300 + [1] * 40
    chains = [*itertools.pairwise(range(300)), *itertools.pairwise(range(300, 340))]
    first, second = place_in_layers(diagram(340, chains, stages), silent).clusters
    assert second[1] > first[3]


def test_an_edge_enters_a_cluster_past_the_end_of_its_title():
    inner = diagram(3, [(0, 1), (1, 2)], clusters=[-1, 0, 0])
    inner.cluster_widths = [150]
    placement = place_in_layers(inner, silent)
    left, top, right, _ = placement.clusters[0]
    entering = placement.splines[0]
    assert entering[entering[:, 1] >= top, 0].min() >= left + 150 - OUTLINE_PADDING
    assert (placement.vertices[1:, 2] < right).all()
