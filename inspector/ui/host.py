"""What the parts of a tab can ask of the window that holds it."""

from __future__ import annotations

from pathlib import Path
from typing import Protocol

from inspector.model.state.session import Session


class TabHost(Protocol):
    """A window, as its tabs know it."""

    @property
    def sessions(self) -> list[Session]:
        """The sessions of all tabs, in order."""

    def new_tab(self) -> Session:
        """Add an empty tab, and go to it."""

    def vacant_session(self) -> Session:
        """The current tab's session if it is empty, or else that of a new tab."""

    def go_to_file(self, path: Path) -> bool:
        """Go to the tab that has this file open, unless none has or the current one is empty."""

    def step_tab(self, step: int) -> None:
        """Go to the next (1) or the previous (-1) tab."""

    def close_tab(self) -> None:
        """Close the current tab, asking first if it has unsaved work. The last is left empty."""

    def present(self, is_on: bool) -> None:
        """Enter or leave presentation mode."""
