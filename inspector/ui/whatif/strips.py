"""The banner's strips for what-ifs."""

from __future__ import annotations

from inspector.model.queries.opening import DocumentSource
from inspector.model.state.analysis import AnalysisState
from inspector.model.state.comparison import Comparison
from inspector.model.state.lesson_player import LessonPlayer
from inspector.model.state.opener import OpenedDocument
from inspector.model.state.replay import Replay
from inspector.passes.exhibits import Tone
from inspector.ui.kit import markup
from inspector.ui.kit.strip import GAP, Strip
from inspector.ui.kit.widgets import label, link_button

MAX_LISTED = 5


class ChangeStrip(Strip):
    """Sums up what the last change of options did, or how another version differs."""

    def __init__(
        self,
        opened: OpenedDocument,
        analysis: AnalysisState,
        comparison: Comparison,
        replay: Replay,
        lesson: LessonPlayer,
    ) -> None:
        links = {
            "list": lambda: comparison.list_requested.emit(None),
            "undo": analysis.revert_options,
        }
        self.text = label(on_link=lambda target: links[target]())
        super().__init__("What changed", self.text, link_button("Dismiss", comparison.stop))
        self._comparison = comparison
        self._opened = opened
        self._replay = replay
        self._lesson = lesson
        for state in (comparison.changes, replay.is_midway, lesson.position):
            state.watch(self._show)

    def _show(self, _: object) -> None:
        changes, other = self._comparison.changes.value, self._comparison.other
        # A lesson's answer says the same in its own words, and a replay must not show its ending.
        position = self._lesson.position.value
        is_unwanted = self._replay.is_midway.value or (position is not None and position.is_tried)
        self.setVisible(bool(changes or other) and not is_unwanted)
        cause = changes.cause if changes else ""
        title = f"Compared with `{self._name_of(other)}`:" if other else cause
        parts = [f"<b>{markup.sentence(title)}</b>"]
        if changes:
            links = [markup.link("List the changes", "list")] if changes.total else []
            if not other:
                links.append(markup.link("Undo", "undo"))
            parts += [markup.sentence(" ".join(changes.sentences)), " · ".join(links)]
        self.text.setText(GAP.join(parts))

    def _name_of(self, other: DocumentSource) -> str:
        source = self._opened.source
        has_same_name = source is not None and source.title == other.title
        folder = f"{other.path.parent.name}/" if other.path and has_same_name else ""
        return folder + other.title


class LeftOutStrip(Strip):
    """Lists the options that no longer apply to the graph."""

    def __init__(self, analysis: AnalysisState) -> None:
        self.text = label()
        forget = link_button("Discard them", lambda: analysis.left_out.set([]))
        super().__init__("Options that no longer apply", self.text, forget)
        self.setProperty("tone", str(Tone.WARNING))
        self._left_out = analysis.left_out
        self._left_out.watch(self._show)

    def _show(self, _: object) -> None:
        items = self._left_out.value
        self.setVisible(bool(items))
        reasons = [markup.sentence(f"`{item.setting}`: {item.reason}") for item in items]
        lines = [
            "<b>▲ These options no longer apply to the graph and are ignored:</b>",
            *reasons[:MAX_LISTED],
        ]
        if len(items) > MAX_LISTED:
            lines.append(f"And {len(items) - MAX_LISTED:,} more. Hover here to see them all.")
        self.text.setToolTip(f"<qt>{'<br>'.join(reasons)}</qt>" if len(items) > MAX_LISTED else "")
        self.text.setText(markup.paragraph("<br>".join(lines)))
