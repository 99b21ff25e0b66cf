"""The toolbar's "Show at batch size"."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from inspector.model.queries.outcome import Outcome
from inspector.model.state.analysis import AnalysisState
from inspector.ui.kit import markup
from inspector.ui.kit.option_controls import OptionField
from inspector.ui.kit.widgets import caption, row

_SIZE_OR_NAME = r"([1-9][0-9]{0,8}|[A-Za-z_][A-Za-z_0-9]{0,15})?"
_TIP = (
    "Preview the shapes at another batch size, or with a symbolic one such as `batch`. To save "
    "that graph, run `graph-inspector rebatch`."
)


class BatchSize(QWidget):
    """The field that previews the shapes at another batch size."""

    def __init__(self, analysis: AnalysisState) -> None:
        super().__init__()
        self._analysis = analysis
        self.field = field = OptionField(self._commit)
        field.setAccessibleName("Show at batch size")
        field.setToolTip(markup.tooltip(_TIP))
        field.allow_only(_SIZE_OR_NAME)
        self.setLayout(row(caption("Show at batch size"), field))
        analysis.outcome.watch(self._show)

    def _show(self, outcome: Outcome | None) -> None:
        self.setVisible(bool(outcome and outcome.batch_size))
        if outcome:
            self.field.setPlaceholderText(markup.visible(outcome.batch_size))
            self.field.setText(str(outcome.run.batch_size or ""))

    def _commit(self) -> None:
        text = self.field.text()
        self._analysis.show_at_batch_size(int(text) if text.isdigit() else text or None)
