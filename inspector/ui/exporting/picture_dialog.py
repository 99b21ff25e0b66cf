"""The dialog in which a picture's title and background are chosen before it is saved."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QComboBox, QFormLayout, QLabel, QLineEdit, QWidget

from inspector.drawing.picture import Picture
from inspector.drawing.style import PictureStyle
from inspector.ui.dialogs import Dialog
from inspector.ui.exporting.painting import picture_image
from inspector.ui.kit.widgets import add

BACKGROUNDS = {
    "White": PictureStyle("light"),
    "Dark": PictureStyle("dark"),
    "Transparent, for a light slide": PictureStyle("light", is_transparent=True),
    "Transparent, for a dark slide": PictureStyle("dark", is_transparent=True),
}
_PREVIEW_SIZE = QSize(600, 360)
_PREVIEW_PIXELS = 2_000_000
_TYPING_PAUSE_MS = 300


class PictureDialog(Dialog):
    """Shows a picture as it would be exported, and passes on the style that is chosen."""

    def __init__(
        self,
        parent: QWidget,
        picture: Picture,
        style: PictureStyle,
        then: Callable[[PictureStyle], object],
    ) -> None:
        super().__init__(parent, "Export the picture", "Save…")
        self._picture = picture
        self.title = QLineEdit(style.apply(picture).title, placeholderText="No title")
        self.title.setClearButtonEnabled(True)
        self.title.setCursorPosition(0)
        self.background = QComboBox()
        self.background.addItems(list(BACKGROUNDS))
        self.background.setCurrentIndex([*BACKGROUNDS.values()].index(style._replace(title=None)))
        self._preview = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self._preview.setAccessibleName("Preview")
        self._preview.setMinimumSize(_PREVIEW_SIZE + QSize(20, 20))
        form = QFormLayout()
        form.addRow("&Title", self.title)
        form.addRow("&Background", self.background)
        add(self.body, form, self._preview)
        pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        pause.timeout.connect(self._show_preview)
        self.title.textChanged.connect(lambda _: pause.start())
        self.background.currentIndexChanged.connect(lambda _: self._show_preview())
        self.accepted.connect(lambda: then(self._style))
        self._show_preview()

    @property
    def _style(self) -> PictureStyle:
        return BACKGROUNDS[self.background.currentText()]._replace(title=self.title.text().strip())

    def _show_preview(self) -> None:
        picture, ratio = self._style.apply(self._picture), self.devicePixelRatio()
        image = picture_image(picture, _PREVIEW_PIXELS).scaled(
            _PREVIEW_SIZE * ratio,
            Qt.AspectRatioMode.KeepAspectRatio,
            Qt.TransformationMode.SmoothTransformation,
        )
        image.setDevicePixelRatio(ratio)
        self._preview.setPixmap(QPixmap.fromImage(image))
        # A tint behind the picture shows whether it has a background.
        self._preview.setStyleSheet(f"background: {picture.theme.chrome.border}")
