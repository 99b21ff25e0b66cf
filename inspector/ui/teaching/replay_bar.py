"""The replay bar."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QIcon, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QSlider, QToolButton, QWidget

from inspector.drawing.theme import Theme
from inspector.model.events import Observable
from inspector.model.queries.details import Details
from inspector.model.queries.place import GraphPlace
from inspector.model.queries.replay import ReplayFrame
from inspector.model.state.analysis import AnalysisState
from inspector.model.state.replay import END, Replay
from inspector.model.state.selection import Selection
from inspector.passes.exhibits import Tone
from inspector.passes.findings import Severity
from inspector.ui.kit import markup
from inspector.ui.kit.styling import ICONS, SEVERITY_MARKS, SEVERITY_TONES
from inspector.ui.kit.widgets import caption, column, label, link_button, row

STEP_MS = 1300
CONFLICT_MS = 3000
"""Playing lingers on a conflict, whose sentence is longer and matters more."""
_LINES = 3
"""The room kept for the sentence and the rule, so that the graph does not jump at each step."""
_HOW_TO_ASK = (
    "Click a node or an edge to see what the pass found there. "
    "Ctrl-click a second node to ask about the two together."
)


class ReplayBar(QFrame):
    """The strip under the graph that steps through a pass, and says what each step does.

    While the panels are hidden, it also says what the pass found at the selection.
    """

    details_requested = Signal()

    def __init__(
        self,
        parent: QWidget,
        replay: Replay,
        analysis: AnalysisState,
        selection: Selection,
        is_answering: Observable[bool],
        theme: Observable[Theme],
    ) -> None:
        super().__init__(parent)
        self.setObjectName("replay")
        self._replay = replay
        self._selection = selection
        self._theme = theme
        self._is_answering = is_answering
        self._has_left_step = False
        """The user has selected something other than the replay's step."""
        self._first = _tool("first", "Go to the start", partial(replay.go, 0))
        self._back = _tool("back", "Step back (,)", partial(replay.step, -1))
        self._play = _tool("play", "Play or pause (R)", replay.toggle_playing)
        self._forward = _tool("forward", "Step forward (.)", partial(replay.step, 1))
        self._last = _tool("last", "Go to the end", partial(replay.go, END))
        self._conflict = link_button("Next conflict", replay.next_conflict, "Next conflict (C)")
        self._close = link_button("Close", replay.stop, "Show the whole result again (Shift+R)")
        self._details = link_button(
            "Details", self.details_requested.emit, "Show or hide the findings and the selection"
        )
        self.track = ReplaySlider(replay, theme)
        self.count = caption("")
        self.sentence = label(style="step")
        self.sentence.setAccessibleName("This step")
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._tools = (self._first, self._back, self._play, self._forward, self._last)
        self._hint = caption("Replay the pass step by step")
        self._hint.setMinimumWidth(1)
        controls = row(*self._tools, self._hint, self.track, self.count, spacing=4)
        controls.insertSpacing(len(self._tools), 8)
        controls.setStretchFactor(self.track, 1)
        controls.setStretchFactor(self._hint, 1)
        controls.addWidget(self._conflict)
        controls.addWidget(self._details)
        controls.addWidget(self._close)
        column(self, controls, self.sentence).setContentsMargins(12, 4, 10, 4)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(replay.advance)
        replay.frame.connect(self._on_frame)
        selection.place.connect(self._on_selected)
        selection.details.connect(self._show_sentence)
        for state in (replay.is_playing, analysis.outcome, is_answering):
            state.connect(self.refresh)
        self._analysis = analysis
        theme.watch(self.refresh)

    def _on_frame(self, _: object) -> None:
        self._has_left_step = False
        self.refresh()

    def _on_selected(self, place: GraphPlace | None) -> None:
        frame = self._replay.frame.value
        self._has_left_step = bool(frame and place and place != frame.place)

    def refresh(self, _: object = None) -> None:
        frame, is_playing = self._replay.frame.value, self._replay.is_playing.value
        self.setVisible(self._analysis.shown is not None)
        self._hint.setVisible(frame is None)
        for widget in (self.track, self.count, self._close):
            widget.setVisible(frame is not None)
        self.sentence.setVisible(frame is not None or self._is_answering.value)
        self._details.setVisible(self._is_answering.value)
        self._conflict.setVisible(bool(frame and frame.conflicts))
        self._play.setIcon(_icon("pause" if is_playing else "play"))
        self.sentence.ensurePolished()
        line = self.sentence.fontMetrics().lineSpacing()
        for tool in self._tools:
            tool.setIconSize(QSize(line + 2, line + 2))
        self.sentence.setMinimumHeight(round(_LINES * line * markup.LINE_SPACING) + 2)
        self._show_sentence()
        self._timer.stop()
        if frame is None:
            return
        self.track.show_frame(frame)
        self.count.setText(f"Step {frame.position:,} of {frame.length:,}")
        widest = f"Step {frame.length:,} of {frame.length:,}  "
        self.count.setMinimumWidth(self.count.fontMetrics().horizontalAdvance(widest))
        if is_playing:
            self._timer.start(CONFLICT_MS if frame.severity else STEP_MS)

    def _show_sentence(self, _: object = None) -> None:
        frame, details = self._replay.frame.value, self._selection.details.value
        if self._is_answering.value and details and (frame is None or self._has_left_step):
            text = self._answer(details)
        elif frame:
            text = self._marked(frame.message, frame.severity)
            text += f"<br>{self._muted(frame.rule)}" if frame.rule else ""
        else:
            text = self._muted(_HOW_TO_ASK)
        self.sentence.setText(markup.paragraph(text))

    def _answer(self, details: Details) -> str:
        if details.summary and not details.finding_message:
            total = f" {details.total}" if details.total else ""
            result = f" Its result: {details.fact}" if details.fact else ""
            return markup.sentence(f"`{details.title}` has {details.subtitle}.{total}{result}")
        if answer := details.finding_message or details.fact:
            return self._marked(answer, details.severity)
        alive = next((chain for chain in details.chains if chain.steps), None)
        if alive and details.place.moment is not None:
            largest = "; ".join(step.text for step in alive.steps[:_LINES])
            return markup.sentence(f"{alive.title}: {largest}.")
        note = "The replay has not reached it yet." if self._replay.is_midway.value else ""
        return f"{markup.code(details.title)} {self._muted(note or details.subtitle)}"

    def _marked(self, sentence: str, severity: Severity | None) -> str:
        text = markup.sentence(sentence)
        if severity is None:
            return text
        colour = self._theme.value.swatch(SEVERITY_TONES[severity]).strong
        return f"{markup.coloured(SEVERITY_MARKS[severity], colour)} {text}"

    def _muted(self, sentence: str) -> str:
        return markup.coloured(markup.sentence(sentence), self._theme.value.chrome.muted)


class ReplaySlider(QSlider):
    """A slider that goes straight to where it is pressed, with a mark at each conflict."""

    _KNOB = 7

    def __init__(self, replay: Replay, theme: Observable[Theme]) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._theme = theme
        self._conflicts: Sequence[int] = ()
        self.setAccessibleName("Step of the replay")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumHeight(3 * self._KNOB)
        self.valueChanged.connect(lambda position: replay.go(position, self.isSliderDown()))
        self.sliderReleased.connect(lambda: replay.go(self.value()))

    def show_frame(self, frame: ReplayFrame) -> None:
        self._conflicts = frame.conflicts
        if not self.isSliderDown():
            self.blockSignals(True)
            self.setRange(0, frame.length)
            self.setPageStep(max(frame.length // 10, 1))
            self.setValue(frame.position)
            self.blockSignals(False)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(True)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            share = (event.position().x() - self._x(0)) / (self._x(self.maximum()) - self._x(0))
            self.setValue(round(share * self.maximum()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, middle = self._theme.value, self.height() / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            rails = (self.maximum(), theme.chrome.border), (self.value(), theme.chrome.accent)
            for end, colour in rails:
                painter.setBrush(QColor(colour))
                rail = QRectF(self._x(0), middle - 2, self._x(end) - self._x(0), 4)
                painter.drawRoundedRect(rail, 2, 2)
            painter.setBrush(QColor(theme.swatch(Tone.WARNING).stroke))
            for x in self._marks():
                painter.drawRect(QRectF(x - 1, middle - 6, 2, 12))
            painter.setBrush(QColor(theme.chrome.text if self.hasFocus() else theme.chrome.accent))
            painter.drawEllipse(QPointF(self._x(self.value()), middle), self._KNOB, self._KNOB)

    def _marks(self) -> Iterator[int]:
        """At most one for each pixel, however many conflicts there are."""
        conflicts, index = self._conflicts, 0
        while index < len(conflicts):
            yield round(self._x(conflicts[index]))
            past_pixel = conflicts[index] + self.maximum() // self.width()
            index = bisect_right(conflicts, past_pixel)

    def _x(self, position: int) -> float:
        inset = self._KNOB + 1
        return inset + (self.width() - 2 * inset) * position / max(self.maximum(), 1)


def _icon(name: str) -> QIcon:
    return QIcon(str(ICONS / f"{name}.svg"))


def _tool(icon: str, tip: str, on_click: Callable[[], object]) -> QToolButton:
    tool = QToolButton()
    tool.setIcon(_icon(icon))
    tool.setToolTip(tip)
    tool.setAccessibleName(tip.partition(" (")[0])
    tool.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    tool.clicked.connect(lambda: on_click())
    return tool
