"""The card of one finding, or of several similar ones."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QWidget

from inspector.drawing.theme import Theme
from inspector.layout.elision import elide
from inspector.model.queries.cards import Card
from inspector.model.state.analysis import AnalysisState
from inspector.model.state.selection import Selection
from inspector.ui.kit import markup
from inspector.ui.kit.styling import SEVERITY_MARKS, SEVERITY_TONES
from inspector.ui.kit.widgets import (
    Clickable,
    add,
    button,
    caption,
    column,
    label,
    link_button,
    passive_label,
    row,
)


class CardWidget(Clickable):
    """One card, with its buttons."""

    def __init__(
        self,
        card: Card,
        analysis: AnalysisState,
        selection: Selection,
        theme: Theme,
        step_similar: Callable[[int], object],
        write_rule: Callable[[str], object],
        show_source: Callable[[], object],
    ) -> None:
        name = f"{card.severity}: {card.code.title}"
        super().__init__("card", name, partial(selection.go, card.place))
        self.setProperty("tone", str(SEVERITY_TONES[card.severity]))
        self.setAccessibleDescription(card.message)

        def follow_source(_: str) -> None:
            selection.go(card.place)
            show_source()

        body = column(self, self._title(card, theme, follow_source), margin=9)
        add(body, passive_label(markup.sentence(card.message)))
        if card.consequence:
            add(body, passive_label(markup.sentence(card.consequence), "muted"))
        if card.help:
            add(body, passive_label(f"<b>Fix.</b> {markup.sentence(card.help)}"))
        footer = row(spacing=2)
        if remedy := card.remedy:
            apply = partial(analysis.change, remedy.options)
            add(footer, button("Try it", apply, tip=remedy.label))
        if card.rule:
            add(footer, button("Write its rule…", partial(write_rule, card.rule)))
        if footer.count() or card.total > 1:
            footer.addStretch()
            add(footer, *_stepper(card, step_similar))
            add(body, footer)

    def _title(self, card: Card, theme: Theme, on_link: Callable[[str], None]) -> QHBoxLayout:
        colour = theme.swatch(SEVERITY_TONES[card.severity]).strong
        mark = markup.coloured(SEVERITY_MARKS[card.severity], colour)
        unit = "&nbsp;layers" if card.is_per_layer else ""
        times = f" ×{card.total:,}{unit}" if card.total > 1 else ""
        muted = markup.coloured(times, theme.chrome.muted)
        title = passive_label(f"{mark} <b>{markup.escape(card.code.title)}</b>{muted}")
        where = markup.coloured(markup.code(elide(card.source, 20)), theme.chrome.link)
        is_python = ".py" in card.source
        source = (
            label(markup.link(where, 0), on_link=on_link) if is_python else passive_label(where)
        )
        source.setWordWrap(False)
        source.setMinimumWidth(0)
        source.setAlignment(Qt.AlignmentFlag.AlignTop)
        title.setToolTip(markup.tooltip(f"`{card.code.name}`: {card.code.meaning}"))
        layout = row(title, source)
        layout.setStretch(0, 1)
        return layout


def _stepper(card: Card, step_similar: Callable[[int], object]) -> list[QWidget]:
    if card.total == 1:
        return []
    position = caption(f"{card.position + 1:,} of {card.total:,}")
    position.setToolTip(markup.tooltip(f"In {card.scope}"))
    earlier = link_button("◂", partial(step_similar, -1), tip="Previous similar finding")
    later = link_button("▸", partial(step_similar, 1), tip="Next similar finding")
    earlier.setAccessibleName("Previous similar finding")
    later.setAccessibleName("Next similar finding")
    return [earlier, position, later]
