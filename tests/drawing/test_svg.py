from dataclasses import replace
from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.drawing.legend import Legend
from inspector.drawing.picture import Picture
from inspector.drawing.svg import scene_svg
from inspector.drawing.theme import load_theme
from inspector.passes.exhibits import Category, Tone
from tests.support import made_scenes as scenes

RED = load_theme().swatch(Tone.FAULT).stroke


def parse(title="reduce.31", **more):
    scene = scenes.model_scene(title)
    return ElementTree.fromstring(scene_svg(Picture(scene, scenes.model_colouring(scene), **more)))


def texts(svg):
    return {"".join(text.itertext()) for text in svg.findall("{*}text")}


def test_boxes_chips_labels_scopes_and_the_legend_are_all_written():
    assert texts(parse()) >= {
        *("tokens", "encoder ×12", "reduce.31", "f32[8,64]", "axis 0", "gamma", "all-gather"),
        *("norm", "batch on axis 0", "follows from a fault", "predicted communication"),
    }


def test_the_batch_axis_is_underlined():
    assert [span.text for span in parse().findall(".//*[@text-decoration]")] == ["8", "8"]


def test_only_a_highlighted_path_has_red_edges_and_fades_the_rest():
    plain, highlighted = parse(), parse(path=scenes.PATH_TO_FAULT)
    red_edges, fade = f"{{*}}path[@stroke='{RED}']", "{*}rect[@fill-opacity='0.36']"
    assert (len(plain.findall(red_edges)), len(plain.findall(fade))) == (0, 0)
    # Two edges, and their sample in the legend.
    assert (len(highlighted.findall(red_edges)), len(highlighted.findall(fade))) == (3, 1)
    assert "path to the error" in texts(highlighted)


def test_nothing_is_red_before_a_pass():
    assert RED not in scene_svg(Picture(scenes.model_scene()))


def test_markup_in_a_name_stays_text():
    assert scenes.HOSTILE_SHOWN in texts(parse(scenes.HOSTILE))


@settings(max_examples=40)
@given(st.text(st.characters(), max_size=20))
def test_any_name_gives_well_formed_xml(name):
    tags = {element.tag.partition("}")[2] for element in parse(name).iter()}
    assert tags == {"svg", "title", "rect", "path", "polygon", "text", "tspan"}


def test_the_legend_does_not_say_that_red_means_communication():
    scene = scenes.model_scene()
    faulty = replace(scene, labels=replace(scene.labels, tones=[Tone.FAULT]))
    assert [len(Legend(Picture(s)).entries) for s in (scene, faulty)] == [1, 0]


def test_a_long_legend_drops_series_but_never_the_fault():
    scene = scenes.grid_scene(1, 1)
    groups = [Category(f"group {number}", Tone.SERIES, number) for number in range(30)]
    categories = (*groups, Category("fault", Tone.FAULT))
    colouring = replace(
        scenes.plain_paint(scene, [0]), categories=categories, legend=tuple(range(31))
    )
    labels = [row.label for row in Legend(Picture(scene, colouring)).entries]
    assert labels[-3:] == ["group 7", "fault", "and 22 more"]
