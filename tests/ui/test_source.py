import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QLabel

from inspector.files.source_files import candidates
from inspector.model.queries.syntax import graph_spans, python_spans
from tests.support.sessions import find, selected
from tests.support.windows import LEFT, settled, shown_text

SOURCE = """def inner(x):
    return tanh(-x)

def model(x):
    y = inner(x)
    return y + y
"""
GRAPH = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.negate %x : tensor<4xf32> loc(#called)
  %1 = stablehlo.tanh %0 : tensor<4xf32> loc(#called)
  %2 = stablehlo.add %1, %1 : tensor<4xf32> loc("/away/pkg/net.py":6:0)
  return %2 : tensor<4xf32>
}
#stack = loc(callsite("inner"("/away/pkg/net.py":2:0) at "model"("/away/pkg/net.py":5:0)))
#called = loc("jit(f)/op"(#stack))
"""


@pytest.fixture
def show_source(make_window, tmp_path):
    def show(graph=GRAPH):
        (tmp_path / "graph.mlir").write_text(graph)
        tab = make_window()
        tab.files.open(tmp_path / "graph.mlir")
        settled(tab).session.selection.go(find(tab.session, "1"))
        labels = settled(tab).workbench.details.findChildren(QLabel)
        next(one for one in labels if "net.py:2" in one.text()).linkActivated.emit("source")
        return settled(tab)

    return show


def test_a_link_opens_the_line_with_its_stack_and_a_line_selects_its_ops(
    show_source, qtbot, tmp_path
):
    (tmp_path / "net.py").write_text(SOURCE)
    tab = show_source()
    code, frames = tab.source.panel.code, tab.source.panel.frames
    assert (code.toPlainText(), code.line) == (SOURCE, 2)
    assert [frames.topLevelItem(n).row.note for n in range(2)] == ["inner", "model"]
    frames.topLevelItem(1).row.action()
    assert code.line == 5
    qtbot.mouseClick(code.viewport(), LEFT, pos=code.cursorRect().center() + QPoint(30, 0))
    assert "Line 5 of net.py created 2 ops" in shown_text(tab.workbench.details)
    assert code.line == 5
    tab.session.source_browser.go_to_line(6)
    assert selected(tab.session) == "%2"
    tab.session.source_browser.close()
    assert tab.docks.left.isVisible()


def test_a_file_with_no_recorded_folder_is_not_said_to_be_missing_from_a_path(show_source):
    tab = show_source(GRAPH.replace("/away/pkg/", ""))
    assert "gives no folder for net.py, and it is not beside the graph." in shown_text(tab.source)


def test_a_missing_or_changed_file_is_said_to_be_so_until_its_folder_is_picked(
    show_source, tmp_path
):
    tab = show_source()
    assert "net.py was not found at that path or beside the graph" in shown_text(tab.source)
    (tmp_path / "net.py").write_text(SOURCE.replace("inner", "other"))
    tab.session.source_browser.open()
    assert "it has no function inner" in shown_text(tab.source)
    (deep := tmp_path / "checkout/src/pkg").mkdir(parents=True)
    (deep / "net.py").write_text(SOURCE)
    tab.session.source_browser.look_in(tmp_path / "checkout")
    assert settled(tab).source.panel.code.toPlainText() == SOURCE
    assert tab.preferences.source_folder == tmp_path / "checkout"


def test_only_python_files_are_read_and_windows_paths_are_understood(tmp_path):
    for name in ("notes.txt", "net.py"):
        (tmp_path / name).touch()
    assert not list(candidates(str(tmp_path / "notes.txt"), tmp_path, tmp_path))
    assert list(candidates(r"C:\work\net.py", tmp_path, None)) == [tmp_path / "net.py"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("a.1 = f32[8]{0} add(x, y)", "a.1:name f32[8]:type 0:number add:keyword"),
        ("%0 = tf.Neg %x : tensor<f32>", "%0:name tf.Neg:keyword %x:name tensor<f32>:type"),
    ],
)
def test_a_graphs_words_have_colours(line, words):
    assert [f"{line[a:b]}:{kind}" for a, b, kind in graph_spans(line)] == words.split()


def test_a_python_string_has_its_colour_on_each_of_its_lines():
    assert python_spans('\nx = """a\nbc"""')[2][0] == (0, 2, "string")
