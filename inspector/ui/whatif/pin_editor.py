"""Pins the selected value. It draws a pass's `PinForm`, and knows no pass."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton, QSizePolicy

from inspector.model.queries.details import Details
from inspector.model.queries.pins import PinTarget
from inspector.model.state.analysis import AnalysisState
from inspector.model.state.selection import Selection
from inspector.passes.pinning import PinButton, PinForm
from inspector.ui.kit import markup
from inspector.ui.kit.option_controls import OptionField
from inspector.ui.kit.styling import code_font
from inspector.ui.kit.widgets import button, caption, column, label, link_button, refilling, row

_CHARACTERS_ACROSS, _TITLE_CHARACTERS = 33, 11
_TYPING_TIP = (
    "Type a sharding in any notation and press Enter. For example: `[data, -]`, "
    '`{devices=[2,1]<=[2]}` or `<@mesh, [{"data"}, {}]>`.'
)
SwitchIndex = tuple[int, int]
"""A row of the form, and a switch in it."""


class PinEditor(QFrame):
    """The pin form. It is at the foot of its dock, so a new result never moves it."""

    def __init__(self, analysis: AnalysisState, selection: Selection) -> None:
        super().__init__()
        self.setObjectName("pins")
        self.setAccessibleName("Pin the selection")
        self._analysis = analysis
        self._target: PinTarget | None = None
        self._presses: list[SwitchIndex] = []
        """The press being run, and later ones, which wait for the form that it will bring."""
        self.switches: dict[SwitchIndex, QPushButton] = {}
        self._title = label()
        self._remove = link_button("Unpin", self._unpin)
        self._rows = column(None)
        self._hint = label(style="muted")
        self.field = OptionField()
        self.field.setFont(code_font())
        self.field.setToolTip(markup.tooltip(_TYPING_TIP))
        self.field.returnPressed.connect(self._pin_typed)
        top = row(self._title, self._remove)
        top.setStretch(0, 1)
        self._title.setMinimumHeight(self._remove.sizeHint().height())
        column(self, top, self._rows, self._hint, self.field, margin=10, spacing=6)
        selection.details.watch(self._show)
        analysis.aborted.connect(self._reset_switches)

    def begin(self) -> None:
        """Take the keyboard focus."""
        if self.field.isVisibleTo(self):
            self.field.setFocus()
            self.field.selectAll()
        elif self.switches:
            self.switches[0, 0].setFocus()

    def _show(self, details: Details | None) -> None:
        old, self._target = self._target, details.pin_target if details else None
        presses, self._presses = self._presses[1:], []
        if not (target := self._target):
            self.hide()
            return
        form, is_pinned = target.form, self._analysis.pin_on(target.value) is not None
        title = f"Pinned {form.subject}" if is_pinned else f"Pin the {form.subject}"
        self._title.setText(f"<b>{title}</b> of {markup.sentence(f'`{target.title}`')}")
        self._remove.setVisible(is_pinned)
        self._hint.setVisible(bool(form.hint))
        self._hint.setText(markup.sentence(form.hint))
        self.field.setVisible(form.typed is not None)
        self.field.setText(form.typed or "")
        self.field.setAccessibleName(form.subject.capitalize())
        self._lay_out(form, is_pinned)
        self.show()
        if old and old.value == target.value:
            for position in filter(self.switches.__contains__, presses):
                self._press(position)

    def _lay_out(self, form: PinForm, is_pinned: bool) -> None:
        focused = [at for at, switch in self.switches.items() if switch.hasFocus()]
        with refilling(self._rows):
            self._add_switches(form, is_pinned)
        for position in filter(self.switches.__contains__, focused):
            self.switches[position].setFocus()

    def _add_switches(self, form: PinForm, is_pinned: bool) -> None:
        self.switches, grid = {}, QGridLayout()
        grid.setSpacing(4)
        self._rows.addLayout(grid)
        for number, (title, switches) in enumerate(form.rows):
            top, across = grid.rowCount(), _across(switches, has_title=bool(title))
            if title:
                grid.addWidget(caption(title), top, 0)
            for index, switch in enumerate(switches):
                down, right = divmod(index, across)
                self.switches[number, index] = self._switch(
                    (number, index), switch, title, is_pinned
                )
                grid.addWidget(self.switches[number, index], top + down, right + 1)
                grid.setColumnStretch(right + 1, 1)

    def _switch(
        self, at: SwitchIndex, switch: PinButton, title: str, is_pinned: bool
    ) -> QPushButton:
        made = button(switch.label, partial(self._press, at), f"Pin it as `{switch.fact}`")
        made.setObjectName("switch")
        made.setProperty("pinned", is_pinned)
        made.setAccessibleName(f"{switch.label} on {title}" if title else switch.label)
        made.setCheckable(True)
        made.setChecked(switch.is_on)
        made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        return made

    def _press(self, position: SwitchIndex) -> None:
        self._presses.append(position)
        if self._target and len(self._presses) == 1:
            number, index = position
            self._analysis.pin(self._target, self._target.form.rows[number].switches[index].fact)

    def _reset_switches(self, _: object) -> None:
        """A pin that is refused or cancelled brings no form, so put the switches back."""
        if self._target and self._presses:
            self._presses = []
            for (number, index), switch in self.switches.items():
                switch.setChecked(self._target.form.rows[number].switches[index].is_on)

    def _pin_typed(self) -> None:
        if self._target and (text := self.field.text().strip()):
            self._analysis.pin(self._target, text)
        else:
            self._unpin()

    def _unpin(self) -> None:
        if self._target and (pin := self._analysis.pin_on(self._target.value)):
            self._analysis.remove(pin.setting)


def _across(switches: Sequence[PinButton], has_title: bool) -> int:
    """How many fit side by side."""
    longest = max((len(switch.label) for switch in switches), default=0)
    width = _CHARACTERS_ACROSS - (_TITLE_CHARACTERS if has_title else 0)
    return max(1, width // (longest + 2))
