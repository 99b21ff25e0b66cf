"""The banner under the toolbar."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QProgressBar, QWidget

from inspector.drawing.theme import Swatch, Theme
from inspector.model.events import Observable
from inspector.model.queries.outcome import Outcome
from inspector.model.state.opener import Opened
from inspector.model.state.session import Session
from inspector.model.worker.client import Activity, WorkerClient
from inspector.passes.exhibits import Tone
from inspector.passes.findings import Verdict
from inspector.passes.job import PIN
from inspector.passes.registry import passes
from inspector.report.contents import FORMAT_NAMES
from inspector.ui.kit import markup
from inspector.ui.kit.option_controls import with_control_names
from inspector.ui.kit.strip import GAP, Strip
from inspector.ui.kit.styling import ACCEPTED
from inspector.ui.kit.widgets import caption, column, label, link_button, popup_menu, restyle, row
from inspector.ui.panels.overview import add_choices
from inspector.ui.whatif.strips import ChangeStrip, LeftOutStrip
from inspector.wording import counted

PROGRESS_DELAY_MS = 200
"""Work that is over sooner than this shows no progress, which would only flicker."""
_FILE_MISSING = (
    "<b>▲ The file has been deleted or moved.</b> "
    "This is the graph as it was last read. If the file comes back, it is read again."
)
_MARKS = {Tone.NEUTRAL: "–", Tone.FAULT: "✕", Tone.WARNING: "▲", Tone.UNKNOWN: "?", ACCEPTED: "✓"}


class Banner(QWidget):
    """Strips for the verdict, the last change, left-out options and the last error."""

    options_requested = Signal()
    modules_requested = Signal()

    def __init__(self, session: Session, theme: Observable[Theme]) -> None:
        super().__init__()
        self._session = session
        self._theme = theme
        self._links: dict[str, Callable[[], object]] = {
            "change": self._offer_change,
            "options": self.options_requested.emit,
            "reset": session.analysis.reset_options,
            "modules": self.modules_requested.emit,
            "whole": session.selection.show_whole_graph,
            "reload": session.reload,
            "result": session.replay.stop,
            "own size": lambda: session.analysis.show_at_batch_size(None),
        }
        self.verdict = label(on_link=self._follow)
        self.error = label(on_link=self._follow)
        self.progress = ProgressStrip(session.client)
        self._verdict_strip = Strip("Verdict", self.verdict, self.progress)
        dismiss = link_button("Dismiss", lambda: session.client.error.set(None))
        self._error_strip = Strip("Error", self.error, dismiss)
        self._error_strip.setProperty("tone", str(Tone.FAULT))
        self.changes, self.left_out = (
            ChangeStrip(
                session.opened, session.analysis, session.comparison, session.replay, session.lesson
            ),
            LeftOutStrip(session.analysis),
        )
        missing = Strip("The file is missing", label(_FILE_MISSING))
        missing.setProperty("tone", str(Tone.WARNING))
        strips = (self._verdict_strip, self.changes, self.left_out, missing, self._error_strip)
        column(self, *strips, spacing=0)
        session.is_file_missing.watch(missing.setVisible)
        for state in (
            session.opened,
            session.analysis.outcome,
            session.analysis.requested,
            session.viewer.current,
            session.replay.is_midway,
            session.client.error,
        ):
            state.connect(self._refresh)
        self.progress.toggled.connect(self._refresh)
        theme.watch(self._refresh)

    def _follow(self, target: str) -> None:
        self._links[target]()

    def _refresh(self, _: object = None) -> None:
        session = self._session
        opened, outcome = session.opened.value, session.analysis.outcome.value
        error = session.client.error.value
        self._error_strip.setVisible(error is not None)
        self.error.setText(self._error_text(error) if error else "")
        self._verdict_strip.setVisible(opened is not None or not self.progress.isHidden())
        parts = []
        if outcome and session.replay.is_midway.value:
            parts, outcome = self._replay_parts(outcome), None
        elif opened:
            parts = self._outcome_parts(outcome) if outcome else self._file_parts(opened)
            parts += self._view_parts(opened)
        self.verdict.setText(GAP.join(filter(None, parts)))
        is_damaged = bool(opened and opened.contents.problems)
        tone = _tone(outcome) if outcome else Tone.WARNING if is_damaged else ""
        restyle(self._verdict_strip, "tone", str(tone))

    def _error_text(self, error: str) -> str:
        mark = markup.coloured("<b>✕</b>", self._swatch(Tone.FAULT).strong)
        is_lost = self._session.source is not None and self._session.client.worker is None
        again = markup.link("Read the file again", "reload") if is_lost else ""
        refused = self._session.analysis.failed
        if refused and refused.options and not is_lost:
            again = markup.link("Edit the options", "options")
        return f"{mark} {markup.sentence(markup.error_sentence(error))}{GAP}{again}"

    def _file_parts(self, opened: Opened) -> list[str]:
        contents = opened.contents
        kind = FORMAT_NAMES.get(contents.format, contents.format)
        size = counted(count := contents.modules[contents.module][1], "op")
        if contents.drawn_ops > count:
            size += f", or {contents.drawn_ops:,} with its calls expanded"
        parts = [f"<b>{markup.escape(opened.source.title)}</b>", f"{kind}, {size}."]
        parts += [markup.sentence(error) for error in contents.problems[:1]]
        parts += [self._muted(markup.error_sentence(note)) for note in contents.notes[:2]]
        return [*parts, self._muted("Choose a pass to analyse it.")]

    def _replay_parts(self, outcome: Outcome) -> list[str]:
        question = markup.sentence(passes()[outcome.run.pass_name].question)
        skip = markup.link("Show the answer", "result")
        return [f"<b>{question}</b>", outcome.assumption and self._muted(outcome.assumption), skip]

    def _outcome_parts(self, outcome: Outcome) -> list[str]:
        tone = _tone(outcome)
        headline = f"<b>{_MARKS[tone]} {markup.sentence(outcome.headline)}</b>"
        parts = [markup.coloured(headline, self._swatch(tone).strong)]
        parts.append(markup.sentence(with_control_names(outcome.summary, outcome.run.pass_name)))
        has_pins = PIN.name in outcome.run.options
        if outcome.assumption:
            can_change = outcome.has_choices and not has_pins
            change = markup.link("Change", "change") if can_change else ""
            parts.append(f"{self._muted(outcome.assumption)} {change}")
        in_toolbar = {o.name for o in passes()[outcome.run.pass_name].options if o.label}
        if not in_toolbar.issuperset(outcome.run.options):
            edit, reset = markup.link("All options", "options"), markup.link("Reset", "reset")
            is_stated = outcome.assumption and has_pins
            parts.append(
                f"{'' if is_stated else self._muted('With your options.')} {edit} · {reset}"
            )
        if outcome.run.batch_size and outcome.batch_size:
            preview = f"<b>Shown at a batch size of {outcome.run.batch_size}.</b>"
            back = markup.link(
                f"Back to the file's {markup.escape(outcome.batch_size)}", "own size"
            )
            parts.append(f"{preview} {back}")
        return parts

    def _view_parts(self, opened: Opened) -> list[str]:
        contents, parts = opened.contents, []
        if len(contents.modules) > 1:
            which = self._muted(f"Module {contents.module + 1} of {len(contents.modules):,}.")
            parts.append(f"{which} {markup.link('Pick another', 'modules')}")
        if self._session.viewer.is_filtered:
            whole = markup.link("Show the whole graph", "whole")
            parts.append(f"{self._muted('Part of the graph is hidden.')} {whole}")
        return parts

    def _muted(self, text: str) -> str:
        return markup.coloured(markup.sentence(text), self._theme.value.chrome.muted)

    def _swatch(self, tone: str) -> Swatch:
        theme = self._theme.value
        return theme.accepted if tone == ACCEPTED else theme.swatch(Tone(tone))

    def _offer_change(self) -> None:
        ports = self._session.inputs.ports.value
        editable = [port for port in ports.shown[:6] if port.choices] if ports else []
        if not editable:
            self.options_requested.emit()
            return
        menu = popup_menu(self)
        for position, port in enumerate(editable):
            title = markup.menu_text(f"{port.name}  {port.type}")
            if position == 0:
                menu.addAction(title).setEnabled(False)
                add_choices(menu, self._session.analysis, port.choices)
                menu.addSeparator()
            else:
                add_choices(menu.addMenu(title), self._session.analysis, port.choices)
        menu.addAction("All options…", self.options_requested.emit)
        menu.popup(QCursor.pos())


def _tone(outcome: Outcome) -> str:
    if outcome.is_vacuous:
        return Tone.NEUTRAL
    if outcome.verdict is Verdict.ACCEPTED:
        return Tone.WARNING if outcome.conflict_count else ACCEPTED
    return Tone.FAULT if outcome.verdict is Verdict.REJECTED else Tone.UNKNOWN


class ProgressStrip(QWidget):
    """The progress bar of a long job, with its Cancel button."""

    toggled = Signal()

    def __init__(self, client: WorkerClient) -> None:
        super().__init__()
        self._stage = caption("")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(110)
        self._bar.setAccessibleName("Progress")
        self.cancel = link_button("Cancel", client.cancel_jobs)
        self.setLayout(row(self._stage, self._bar, self.cancel))
        self._delay = QTimer(self, singleShot=True, interval=PROGRESS_DELAY_MS)
        self._delay.timeout.connect(lambda: self._set_shown(True))
        self.hide()
        client.activity.watch(self._show)

    def _show(self, activity: Activity | None) -> None:
        if activity is None:
            self._delay.stop()
            self._set_shown(False)
            return
        self._stage.setText(markup.visible(f"{activity.stage}…"))
        self._bar.setRange(0, 0 if activity.share is None else 100)
        self._bar.setValue(round(100 * (activity.share or 0)))
        if self.isHidden() and not self._delay.isActive():
            self._delay.start()

    def _set_shown(self, is_shown: bool) -> None:
        if is_shown == self.isHidden():
            self.setVisible(is_shown)
            self.toggled.emit()
