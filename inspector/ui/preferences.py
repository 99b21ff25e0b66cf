"""What is remembered from one run to the next."""

from __future__ import annotations

import os
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QStandardPaths

RECENT_FILES = 8


class Preferences:
    """The theme, the recent files and the window's layout."""

    def __init__(self, path: Path | None = None) -> None:
        """They are kept at `path`, or by default where the platform keeps a user's settings."""
        if path:
            self._store = QSettings(str(path), QSettings.Format.IniFormat)
            data = path.parent
        else:
            self._store = QSettings("graph-inspector", "graph-inspector")
            location = QStandardPaths.StandardLocation.GenericDataLocation
            data = Path(QStandardPaths.writableLocation(location), "graph-inspector")
        self.recovery_folder = data / "recovery"
        """Where unsaved work is kept, in case of a crash."""

    @property
    def theme(self) -> str:
        return str(self._store.value("theme", ""))

    @theme.setter
    def theme(self, name: str) -> None:
        self._store.setValue("theme", name)

    @property
    def left_to_right(self) -> bool:
        return bool(self._store.value("left_to_right", False, type=bool))

    @left_to_right.setter
    def left_to_right(self, is_wanted: bool) -> None:
        self._store.setValue("left_to_right", is_wanted)

    @property
    def source_folder(self) -> Path | None:
        """Where the user last said that a graph's Python source is."""
        stored = self._store.value("source_folder")
        return Path(str(stored)) if stored else None

    @source_folder.setter
    def source_folder(self, folder: Path | None) -> None:
        self._store.setValue("source_folder", str(folder or ""))

    @property
    def recent_files(self) -> list[Path]:
        """Those that still exist, latest first."""
        stored = self._store.value("recent") or []
        # A list of one is read back as its only item.
        paths = (Path(str(name)) for name in (stored if isinstance(stored, list) else [stored]))
        return list(filter(os.path.exists, paths))  # Unlike `Path.exists`, it never raises.

    def note_opened(self, path: Path) -> None:
        latest = list(dict.fromkeys([path, *self.recent_files]))[:RECENT_FILES]
        self._store.setValue("recent", [str(path) for path in latest])

    def clear_recent_files(self) -> None:
        self._store.remove("recent")

    def layout(self, name: str) -> QByteArray:
        stored = self._store.value(f"layout/{name}")
        return stored if isinstance(stored, QByteArray) else QByteArray()

    def save_layouts(self, **layouts: QByteArray) -> None:
        for name, state in layouts.items():
            self._store.setValue(f"layout/{name}", state)
        self._store.sync()
