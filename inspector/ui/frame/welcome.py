"""The page that an empty window shows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QApplication, QFrame, QWidget

from inspector.drawing.theme import Theme
from inspector.files.bundled import RESOURCES, Example, examples
from inspector.model.events import Observable
from inspector.model.teaching.lesson import Lesson
from inspector.model.teaching.lesson_file import shipped_lessons
from inspector.passes.registry import passes
from inspector.ui.dialogs import Picker, PickerEntry
from inspector.ui.file_commands import FileCommands
from inspector.ui.kit import markup
from inspector.ui.kit.menu import Command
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
    row,
    tab_bar,
)

FEATURED_EXAMPLES = {
    "softmax_over_batch": "Why can't my model be batched?",
    "accidental_all_gather": "Which device holds which tile?",
    "add_exp_squeeze": "Which ops will be fused?",
}
PICTURES = RESOURCES / "welcome"
"""They are drawn beforehand by `tools/make_welcome_pictures.py`, so that start-up runs no pass."""
PICTURE_SIZE = QSize(390, 290)
_MAX_WIDTH = 1280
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
    """The button that opens a graph, recent files, how to save a graph, and the gallery."""

    def __init__(
        self, parent: QWidget, gallery: Gallery, theme: Observable[Theme], files: FileCommands
    ) -> None:
        # To be given a parent later would restyle it, and lay out all of its text once more.
        super().__init__("Welcome", margin=32, parent=parent)
        self._files = files
        self._recent = RowList("Recent files", theme, max_rows=6)
        self._recent_column = QWidget()
        column(self._recent_column, heading("Recent files"), self._recent, spacing=8).addStretch()
        start = row(spacing=24)
        for part in (self._drop_target(files), self._recent_column, _Recipes()):
            start.addWidget(part, 1)
        page = QWidget(maximumWidth=_MAX_WIDTH)
        title = label("Graph Inspector", "title")
        motto = label("See what an ML compiler will do to a graph, and why.", "muted")
        column(page, column(None, title, motto), start, gallery, spacing=14)
        centred = row(None, None)
        centred.insertWidget(1, page, 100)
        self.body.addSpacing(12)
        add(self.body, centred)
        theme.watch(gallery.set_theme)

    def list_recent(self, paths: Sequence[Path]) -> None:
        rows = [
            ListRow(path.name, partial(self._files.open, path), str(path.parent)) for path in paths
        ]
        self._recent.set_rows(rows)
        self._recent_column.setVisible(bool(rows))

    def _drop_target(self, files: FileCommands) -> QFrame:
        target = QFrame()
        target.setObjectName("drop")
        title = label("or drop a file or a dump folder here")
        formats = label(
            "HLO, StableHLO and other MLIR, ONNX, torch.export, TensorFlow, TFLite, Relax", "muted"
        )
        for text in (title, formats):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        main = button("Open a graph…", files.ask_for_file)
        main.setObjectName("start")
        others = row(
            None,
            link_button("Open a folder…", files.ask_for_folder),
            link_button("Paste a graph's text", files.paste),
            None,
        )
        body = column(target, row(None, main, None), title, formats, others, margin=14, spacing=8)
        body.insertStretch(0)
        body.addStretch()
        return target


class Gallery(QWidget):
    """Pictures that open three examples and the first lesson, and lists of all the others."""

    def __init__(
        self, open_lesson: Callable[[Lesson], object], open_example: Callable[[Example], object]
    ) -> None:
        super().__init__()
        self._open_lesson, self._open_example = open_lesson, open_example
        self._pictures: dict[str, _CardPicture] = {}
        by_name = {example.path.stem: example for example in examples()}
        cards = row(spacing=14)
        for name, question in FEATURED_EXAMPLES.items():
            example = by_name[name]
            card = self._card(name, question, "Example", example, partial(open_example, example))
            cards.addWidget(card, 1)
        name, lesson = next(iter(shipped_lessons().items()))
        question = "How does a pass work, step by step?"
        cards.addWidget(
            self._card(name, question, "Lesson", lesson, partial(open_lesson, lesson)), 1
        )
        title = row(
            None,
            link_button("All examples…", self._list_examples),
            link_button("All lessons…", self._list_lessons),
            link_button("Tutorials…", self._show_manual),
        )
        title.insertWidget(0, heading("No graph at hand? Try one of ours."), 100)
        column(self, title, cards, spacing=8)

    def set_theme(self, theme: Theme) -> None:
        for name, picture in self._pictures.items():
            picture.load(PICTURES / f"{name}-{theme.name}.png")

    def _show_manual(self) -> None:
        from inspector.ui.frame.manual import CONTENTS, show_manual

        show_manual(self, CONTENTS)

    def _card(
        self, name: str, question: str, kind: str, opens: Example | Lesson, on_click: Command
    ) -> QWidget:
        card = Clickable("example", opens.title, on_click)
        card.setAccessibleDescription(question)
        card.setToolTip(markup.tooltip(opens.teaches))
        self._pictures[name] = picture = _CardPicture()
        subtitle = passive_label(markup.sentence(f"{kind}: {opens.title}"), "muted")
        column(
            card, picture, passive_label(f"<b>{question}</b>"), subtitle, margin=10, spacing=6
        ).addStretch()
        return card

    def _list_examples(self) -> None:
        order = list(passes())
        entries = [
            _entry(one.pass_name, one, partial(self._open_example, one))
            for one in sorted(examples(), key=lambda example: order.index(example.pass_name))
        ]
        self._pick("Open an example", entries)

    def _list_lessons(self) -> None:
        entries = [
            _entry(one.run.pass_name, one, partial(self._open_lesson, one))
            for one in shipped_lessons().values()
        ]
        self._pick("Open a lesson", entries)

    def _pick(self, title: str, entries: list[PickerEntry]) -> None:
        picker = Picker(self.window(), title, ("Pass", "Title", "What it shows"), entries, 0)
        picker.resize(min(self.window().width(), _MAX_WIDTH), picker.height())
        picker.open()


def _entry(pass_name: str, opens: Example | Lesson, choose: Command) -> PickerEntry:
    cells = passes()[pass_name].title, opens.title, opens.teaches
    return PickerEntry(tuple(cell.replace("`", "") for cell in cells), choose)


class _CardPicture(QWidget):
    """A picture that is as wide as its card."""

    def __init__(self) -> None:
        super().__init__()
        self._pixmap = QPixmap()

    def load(self, path: Path) -> None:
        self._pixmap = QPixmap(path)
        self.update()

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return width * PICTURE_SIZE.height() // PICTURE_SIZE.width()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(0, 0, self.width(), self.heightForWidth(self.width()), self._pixmap)


class _Recipes(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._tabs = tab_bar("Frameworks", list(RECIPES))
        self._code = label(style="listing")
        copy = link_button("Copy", lambda: QApplication.clipboard().setText(self._recipe))
        title = heading("How to save your model's graph")
        column(self, title, row(self._tabs, None, copy), self._code).addStretch()
        self._tabs.currentChanged.connect(self._show)
        self._show()

    @property
    def _recipe(self) -> str:
        return list(RECIPES.values())[self._tabs.currentIndex()]

    def _show(self) -> None:
        self._code.setText(markup.listing(self._recipe))
