"""Tells a workspace from a graph. Every command asks, so this imports next to nothing."""

from __future__ import annotations

import re
from pathlib import Path

from inspector.files.text import decode

MARKER = "graph-inspector-workspace"
"""The key whose value is the format's version."""
MAX_BYTES = 8 << 20
_SEARCHED = 256 << 10
"""The marker is written first, and is second if a tool sorts the keys."""


def is_workspace(path: str | Path) -> bool:
    """Whether a file is a workspace, even a damaged one. A pipe is not: looking would empty it."""
    try:
        if str(path) == "-" or not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            return bool(re.search(rf'"{MARKER}"\s*:', decode(file.read(_SEARCHED))))
    except OSError:
        return False
