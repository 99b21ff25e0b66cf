import pytest

from inspector.model.worker.context import Run
from inspector.ui.kit.option_controls import with_control_names
from inspector.ui.kit.strip import Strip
from tests.support.sessions import CENTRED
from tests.support.windows import shown_text


@pytest.mark.parametrize("pass_name", ["sharding", "collectives", "restore"])
def test_a_pass_with_nothing_to_work_on_is_not_green(make_window, pass_name):
    banner = make_window(CENTRED, Run(pass_name, {})).banner
    assert [s.property("tone") for s in banner.findChildren(Strip) if s.isVisible()] == ["neutral"]


def test_a_flag_is_called_by_its_controls_name_unless_it_is_part_of_a_command():
    text = "Give --replicas N or `--partitions`, as in `check --replicas 2`."
    expected = "Give Replicas or Partitions, as in `check --replicas 2`."
    assert with_control_names(text, "collectives") == expected


def test_the_advice_for_a_graph_without_annotations_names_no_flag(make_window):
    text = shown_text(make_window(CENTRED, Run("sharding", {})).banner)
    assert "set Mesh, then choose an input and pin its sharding." in text
