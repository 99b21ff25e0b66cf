"""Applies a theme to Qt's widgets."""

from __future__ import annotations

from functools import cache
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from inspector.drawing.theme import THEME_NAMES, Swatch, Theme, load_theme, mix
from inspector.files.bundled import RESOURCES
from inspector.passes.exhibits import Tone
from inspector.passes.findings import Severity
from inspector.ui.preferences import Preferences

ACCEPTED = "accepted"
"""A tone that only the banner has."""
SYSTEM = "system"
THEME_CHOICES = (SYSTEM, *THEME_NAMES)
FONT_PIXELS = 12
ICONS = RESOURCES / "icons"

SEVERITY_TONES = {
    Severity.ERROR: Tone.FAULT,
    Severity.WARNING: Tone.WARNING,
    Severity.NOTE: Tone.UNKNOWN,
}
SEVERITY_MARKS = {Severity.ERROR: "✕", Severity.WARNING: "▲", Severity.NOTE: ""}

_Role = QPalette.ColorRole
_PALETTE = {
    "window": (_Role.Window, _Role.Base, _Role.Button),
    "raised": (_Role.AlternateBase, _Role.ToolTipBase),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText,),
    "link": (_Role.Link, _Role.LinkVisited),
    "accent": (_Role.Highlight, _Role.Accent),
    "on_accent": (_Role.HighlightedText,),
    "border": (_Role.Mid,),
}
_TONE_RULES = Template("""
#banner[tone="$name"] { background: $fill; border-bottom-color: $edge; }
#card[tone="$name"] { border-left-color: $stroke; }
#card[tone="$name"][current="true"] {
    background: $wash; border-color: $edge; border-left-color: $stroke;
}
""")


class ThemeManager(QObject):
    """Sets the application's theme, which follows the system unless the user has chosen one."""

    changed = Signal(object)

    def __init__(self, application: QApplication, preferences: Preferences) -> None:
        super().__init__()
        self._application = application
        self._preferences = preferences
        if not application.styleSheet():
            application.setStyle("Fusion")
            font = application.font()
            font.setPixelSize(FONT_PIXELS)
            application.setFont(font)
        self.theme = self._chosen_theme()
        self._apply(self.theme)
        application.styleHints().colorSchemeChanged.connect(self._update)

    @property
    def choice(self) -> str:
        return self._preferences.theme if self._preferences.theme in THEME_NAMES else SYSTEM

    def choose(self, choice: str) -> None:
        self._preferences.theme = choice
        self._update()

    def _chosen_theme(self) -> Theme:
        is_dark = self._application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        return load_theme(
            ("dark" if is_dark else "light") if self.choice == SYSTEM else self.choice
        )

    def _update(self) -> None:
        if (theme := self._chosen_theme()) is not self.theme:
            self._apply(theme)
            self.theme = theme
            self.changed.emit(theme)

    def _apply(self, theme: Theme) -> None:
        sheet = _style_sheet(theme)
        if sheet == self._application.styleSheet():
            return
        palette = QPalette(QColor(theme.chrome.window))
        for name, roles in _PALETTE.items():
            for role in roles:
                palette.setColor(role, QColor(getattr(theme.chrome, name)))
        for role in _PALETTE["text"]:
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(theme.chrome.edge))
        self._application.setPalette(palette)
        self._application.setStyleSheet(sheet)


def _style_sheet(theme: Theme) -> str:
    colours = {name: getattr(theme.chrome, name) for name in theme.chrome.__slots__}
    sheet = Template((RESOURCES / "window.qss").read_text(encoding="utf-8"))
    swatches = [*theme.tones.items(), (ACCEPTED, theme.accepted)]
    tones = (_tone_rules(str(name), swatch, theme) for name, swatch in swatches)
    return sheet.substitute(colours, icons=ICONS.as_posix()) + "".join(tones)


def _tone_rules(name: str, swatch: Swatch, theme: Theme) -> str:
    return _TONE_RULES.substitute(
        name=name,
        fill=swatch.fill,
        stroke=swatch.stroke,
        edge=mix(swatch.fill, swatch.stroke, 0.25),
        wash=mix(theme.chrome.window, swatch.fill, 0.4),
    )


@cache
def code_font(pixels: int = FONT_PIXELS) -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPixelSize(pixels)
    return font


def magnification(widget: QWidget) -> float:
    """The scale for what a widget paints itself: that of its font, which presenting enlarges."""
    return max(widget.font().pixelSize() / FONT_PIXELS, 1)


def application_icon() -> QIcon:
    return QIcon(str(ICONS / "graph-inspector.svg"))
