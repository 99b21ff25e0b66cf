"""Tells a workspace from a graph. Every command asks, so this imports next to nothing."""

from __future__ import annotations

import re
from pathlib import Path

from inspector.files.text import decode

MARKER = "graph-inspector-workspace"
"""The key whose value is the format's version."""
MAX_BYTES = 8 << 20


def is_workspace(path: str | Path) -> bool:
    """Whether a file is a workspace, even a damaged one. A pipe is not: looking would empty it."""
    file = Path(path)
    try:
        if str(path) == "-" or not file.is_file() or file.stat().st_size > MAX_BYTES:
            return False
        return bool(re.search(rf'"{MARKER}"\s*:', decode(file.read_bytes(), errors="ignore")))
    except OSError:
        return False
