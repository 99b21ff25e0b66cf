import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QFileDialog

from inspector.model.worker.context import Run
from inspector.ui.exporting.picture_dialog import PictureDialog
from tests.support.sessions import BATCH, CENTRED, UNKNOWN_OP
from tests.support.windows import settled, shown_text


@pytest.mark.parametrize(
    ("suffix", "start"), [(".png", b"\x89PNG"), (".pdf", b"%PDF"), (".svg", b"<svg")]
)
def test_the_dialog_exports_the_view(make_window, tmp_path, suffix, start):
    window, path = make_window(CENTRED, BATCH), tmp_path / f"view{suffix}"
    window.exports.ask_to_export()
    window.findChild(PictureDialog).accept()
    window.findChild(QFileDialog).fileSelected.emit(str(path))
    assert path.read_bytes().startswith(start)
    assert path.name in window.toast.text().replace("\u200b", "")


def test_the_dialog_sets_the_title_and_the_background_and_copying_keeps_them(make_window, tmp_path):
    window = make_window(CENTRED, BATCH)
    window.exports.ask_to_export()
    dialog = window.findChild(PictureDialog)
    dialog.title.setText("Week <3>")
    dialog.background.setCurrentText("Transparent, for a light slide")
    dialog.accept()
    for name in ("view.svg", "view.png"):
        window.findChild(QFileDialog).fileSelected.emit(str(tmp_path / name))
    assert "Week &lt;3&gt;</tspan>" in (tmp_path / "view.svg").read_text()
    window.exports.copy_picture()
    for image in (QImage(str(tmp_path / "view.png")), QApplication.clipboard().image()):
        assert image.pixelColor(image.width() - 2, image.height() - 2).alpha() == 0


def test_a_picture_of_a_replay_has_the_legend_of_its_step(make_window, tmp_path):
    window, path = make_window(CENTRED, BATCH), tmp_path / "view.svg"
    window.exports.export(path)
    assert "downstream of an error" in path.read_text()
    window.session.replay.go(2)
    settled(window).exports.export(path)
    assert "batch on axis 0" in path.read_text()
    assert "downstream of an error" not in path.read_text()


def test_the_selected_finding_is_copied_as_markdown(make_window, qtbot):
    window = make_window(CENTRED, BATCH)
    both = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    qtbot.keyClick(window.graph.canvas, Qt.Key.Key_M, both)
    settled(window)
    assert QApplication.clipboard().text().startswith("**Error: The batch is reduced**")


def test_the_report_has_every_pass_and_the_users_rules(make_window, tmp_path):
    window = make_window(UNKNOWN_OP, Run("sharding", {"rule": ("my_kernel: b i -> b i",)}))
    window.exports.save_report(path := tmp_path / "report.html")
    settled(window)
    for headline in ("Dynamic batching is accepted.", "There are no collectives."):
        assert headline in path.read_text()


def test_a_report_that_cannot_be_written_says_why(make_window, tmp_path):
    window = make_window(CENTRED)
    window.exports.save_report(tmp_path / "nowhere" / "report.html")
    assert "cannot be written" in shown_text(window.banner)
