"""The page that an empty window shows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QGridLayout, QWidget

from inspector.drawing.theme import Theme
from inspector.files.bundled import Example, examples
from inspector.model.events import Observable
from inspector.model.teaching.lesson import Lesson
from inspector.model.teaching.lesson_file import shipped_lessons
from inspector.passes.registry import passes
from inspector.ui.file_commands import FileCommands
from inspector.ui.kit import markup
from inspector.ui.kit.rows import ListRow, RowList
from inspector.ui.kit.widgets import (
    Clickable,
    ScrollColumn,
    add,
    button,
    column,
    heading,
    label,
    link_button,
    passive_label,
    refilling,
    row,
    tab_bar,
)

GALLERY_COLUMNS = 3
RECIPES = {
    "JAX": """\
lowered = jax.jit(f).lower(*args)
text = lowered.as_text(debug_info=True)
open("model.mlir", "w").write(text)

# Or every stage of every module:
# XLA_FLAGS=--xla_dump_to=dump""",
    "TensorFlow": """\
model.export("model")  # Keras. Open the folder.

# Or any module, with its source lines:
debug = tf.saved_model.SaveOptions(
    save_debug_info=True
)
tf.saved_model.save(module, "model", f, debug)

# A .tflite file opens as it is.""",
    "PyTorch": """\
# An example x of 2 rows or more:
program = torch.export.export(
    model.eval(), (x,),
    dynamic_shapes=[{0: torch.export.Dim.AUTO}],
)
torch.export.save(program, "model.pt2")""",
    "TVM": """\
text = module.script()  # Relax
open("model.py", "w").write(text)""",
}


class Welcome(ScrollColumn):
    """A drop target, recent files, the gallery, and how to get a dump."""

    def __init__(
        self, parent: QWidget, gallery: Gallery, theme: Observable[Theme], files: FileCommands
    ) -> None:
        # To be given a parent later would restyle it, and lay out all of its text once more.
        super().__init__("Welcome", margin=32, parent=parent)
        self._files = files
        self._recent_title = heading("Recent")
        self._recent = RowList("Recent files", theme, max_rows=6)
        left = column(None, self._drop_target(files), self._recent_title, self._recent, spacing=8)
        add(left, heading("Getting a dump"), _Recipes())
        left.addStretch()
        right = column(None, gallery, spacing=0)
        right.addStretch()
        sides = row(spacing=32)
        sides.addLayout(left, 1)
        sides.addLayout(right, 2)
        self.body.addSpacing(18)
        add(self.body, label("Graph Inspector", "title"))
        add(self.body, label("See what an ML compiler will do to a graph, and why.", "muted"))
        self.body.addSpacing(14)
        add(self.body, sides)

    def list_recent(self, paths: Sequence[Path]) -> None:
        rows = [
            ListRow(path.name, partial(self._files.open, path), str(path.parent)) for path in paths
        ]
        self._recent.set_rows(rows)
        for widget in (self._recent_title, self._recent):
            widget.setVisible(bool(rows))

    def _drop_target(self, files: FileCommands) -> QFrame:
        target = QFrame()
        target.setObjectName("drop")
        title = label("<b>Drop a graph or a dump folder here</b>")
        formats = label(
            "HLO, StableHLO and other MLIR, ONNX, torch.export, TensorFlow, TFLite, Relax", "muted"
        )
        for text in (title, formats):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(
            None,
            button("Open…", files.ask_for_file),
            button("Open folder…", files.ask_for_folder),
            button("Paste", files.paste),
            None,
        )
        column(target, title, formats, buttons, margin=24, spacing=10)
        return target


class Gallery(QWidget):
    """The lessons and the examples of one pass at a time."""

    def __init__(
        self, open_lesson: Callable[[Lesson], object], open_example: Callable[[Example], object]
    ) -> None:
        super().__init__()
        self._open_lesson, self._open_example = open_lesson, open_example
        self._passes = [
            p for p in passes().values() if any(e.pass_name == p.name for e in examples())
        ]
        self.tabs = tab_bar("Examples by pass", [one.title for one in self._passes])
        self._question = label(style="muted")
        self._lessons, self._examples = _grid(), _grid()
        body = column(self, row(self.tabs, None), self._question, spacing=8)
        add(body, heading("Lessons"), self._lessons, heading("Examples"), self._examples)
        self.tabs.currentChanged.connect(self._show)
        self._show()

    def _show(self) -> None:
        chosen = self._passes[self.tabs.currentIndex()]
        self._question.setText(markup.sentence(chosen.question))
        lessons = [
            _card(one.title, one.teaches, one.graph, partial(self._open_lesson, one))
            for one in shipped_lessons().values()
            if one.run.pass_name == chosen.name
        ]
        graphs = [
            _card(one.title, one.teaches, one.path, partial(self._open_example, one))
            for one in examples()
            if one.pass_name == chosen.name
        ]
        for grid, cards in ((self._lessons, lessons), (self._examples, graphs)):
            with refilling(grid):
                for index, card in enumerate(cards):
                    grid.addWidget(card, *divmod(index, GALLERY_COLUMNS))


def _grid() -> QGridLayout:
    grid = QGridLayout()
    grid.setSpacing(10)
    for index in range(GALLERY_COLUMNS):
        grid.setColumnStretch(index, 1)
    return grid


def _card(title: str, teaches: str, graph: Path, on_click: Callable[[], object]) -> QWidget:
    card = Clickable("example", title, on_click)
    card.setAccessibleDescription(teaches)
    card.setToolTip(markup.tooltip(f"`{graph.name}`"))
    name = passive_label(f"<b>{markup.sentence(title)}</b>")
    column(card, name, passive_label(markup.sentence(teaches)), margin=12).addStretch()
    return card


class _Recipes(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._tabs = tab_bar("Frameworks", list(RECIPES))
        self._code = label(style="listing")
        copy = link_button("Copy", lambda: QApplication.clipboard().setText(self._recipe))
        column(self, row(self._tabs, None, copy), self._code, spacing=6)
        self._tabs.currentChanged.connect(self._show)
        self._show()

    @property
    def _recipe(self) -> str:
        return list(RECIPES.values())[self._tabs.currentIndex()]

    def _show(self) -> None:
        self._code.setText(markup.listing(self._recipe))
