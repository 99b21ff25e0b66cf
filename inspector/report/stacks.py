"""Call stacks, as text."""

from __future__ import annotations

from inspector.files.source_files import file_name
from inspector.graph.ir import Origin
from inspector.readers.call_stacks import is_model_source

_MOST_FRAMES = 5


def format_stack(origin: Origin) -> str:
    """The model's own frames on one line, innermost first. Empty if there is no caller to add."""
    frames = [file_name(f.source) for f in dict.fromkeys(origin.stack) if is_model_source(f.file)]
    if len(frames) > _MOST_FRAMES:
        frames[_MOST_FRAMES - 2 : -1] = [f"({len(frames) - _MOST_FRAMES + 1} more)"]
    return " <- ".join(frames) if len(frames) > 1 else ""
