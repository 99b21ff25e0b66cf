"""The lesson panel."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QSize
from PySide6.QtWidgets import QPushButton, QWidget

from inspector.drawing.theme import Theme
from inspector.model.events import EventEmitter, Observable
from inspector.model.state.analysis import AnalysisState
from inspector.model.state.lesson_player import LessonPlayer, LessonPosition
from inspector.model.state.selection import Selection
from inspector.model.teaching.lesson import CaptionPage, Lesson, WhatIfPage, page_exhibits
from inspector.model.teaching.lesson_file import shipped_lessons
from inspector.ui.canvas.overlays import LegendBox
from inspector.ui.kit import markup
from inspector.ui.kit.widgets import (
    ScrollColumn,
    add,
    button,
    caption,
    column,
    label,
    link_button,
    row,
)
from inspector.ui.panels.exhibits import Exhibits
from inspector.ui.teaching.captions import caption_markup

_MARGIN = 16


class LessonPanel(QWidget):
    """Shows the open lesson, one page at a time."""

    def __init__(
        self,
        player: LessonPlayer,
        analysis: AnalysisState,
        selection: Selection,
        theme: Observable[Theme],
        device: EventEmitter[int | None],
    ) -> None:
        super().__init__()
        self.setObjectName("lesson")
        self._analysis = analysis
        self._selection = selection
        self._player = player
        self._progress = caption("")
        self.title = label(style="lesson_title")
        self.text = label(style="lesson_text")
        self.answer = label(style="lesson_answer")
        self._try = _main_button("", player.try_what_if)
        self._undo = link_button("Undo the change", partial(player.try_what_if, False))
        self._figure = Exhibits(theme, device, selection.go)
        self._back = button("Back", partial(player.turn, -1), "The previous page (Page Up)")
        self._next = _main_button("Next", partial(player.turn, 1), "Next page (Page Down)")
        self._next_lesson = button("Next lesson", self._start_next_lesson)
        self._page = page = ScrollColumn("The lesson", margin=_MARGIN, spacing=10)
        end = link_button("End the lesson", player.end)
        add(page.body, row(self._progress, None, self._undo, end))
        add(page.body, self.title, self.text, row(self._try, None), self.answer)
        add(page.body, self._figure)
        self.legend = LegendBox()
        """The graph's legend, shown here so that it hides nothing."""
        add(page.foot, row(self.legend, None))
        buttons = row(self._back, None, self._next_lesson, self._next)
        buttons.setContentsMargins(16, 8, 16, 12)
        column(self, page, buttons, spacing=0)
        for watched in filter(None, (page.viewport(), page.widget())):
            watched.installEventFilter(self)
        selection.details.connect(self._show_figure)
        theme.connect(lambda _: self._show(player.position.value))
        player.position.watch(self._show)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Show the legend only while it has room, so that a page need not be scrolled."""
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            room = self._page.viewport().size() - QSize(2 * _MARGIN, 2 * _MARGIN)
            self.legend.set_room(room.width())
            needed = self._page.body.heightForWidth(room.width()) + self.legend.height()
            self.legend.setVisible(needed <= room.height())
        return False

    def _show(self, position: LessonPosition | None) -> None:
        if position is None:
            return
        lesson, page = position.lesson, position.page
        self._progress.setText(f"Page {position.number + 1} of {lesson.page_count}")
        self._page.verticalScrollBar().setValue(0)
        self.title.setText(markup.sentence(lesson.title))
        text = page.text if isinstance(page, CaptionPage) else page.question
        self.text.setText(caption_markup(lesson, text))
        self._try.setVisible(isinstance(page, WhatIfPage) and not position.is_tried)
        self.answer.setVisible(position.is_tried)
        self._undo.setVisible(position.is_tried)
        if isinstance(page, WhatIfPage):
            self._try.setText(markup.menu_text(page.button))
            self.answer.setText(caption_markup(lesson, page.answer))
        self._back.setEnabled(self._player.can_turn(-1))
        self._next.setVisible(self._player.can_turn(1))
        self._next_lesson.setVisible(not self._player.can_turn(1) and _after(lesson) is not None)
        self._show_figure()

    def _show_figure(self, _: object = None) -> None:
        position, details = self._player.position.value, self._selection.details.value
        outcome, exhibits = self._analysis.outcome.value, []
        if position and outcome and (position.is_tried or isinstance(position.page, CaptionPage)):
            selected = details.exhibits if details else ()
            exhibits = page_exhibits(position.page, outcome.overview, selected)
        if exhibits != self._figure.exhibits:
            self._figure.set_exhibits(exhibits)
            if position and position.page.collective:
                self._figure.play()

    def _start_next_lesson(self) -> None:
        if (position := self._player.position.value) and (following := _after(position.lesson)):
            self._player.start(following)


def _after(lesson: Lesson) -> Lesson | None:
    course = list(shipped_lessons().values())
    return course[course.index(lesson) + 1] if lesson in course[:-1] else None


def _main_button(text: str, on_click: Callable[[], object], tip: str = "") -> QPushButton:
    made = button(text, on_click, tip)
    made.setObjectName("main")
    return made
