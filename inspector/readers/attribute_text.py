"""Formats the attributes of a binary file's ops."""

from __future__ import annotations

import json

from inspector.readers.scanning import excerpt

_MOST_ITEMS = 32


def format_attribute(value: object) -> str:
    """An attribute's value, cut short if it is long. Only a plain `str` is quoted."""
    if type(value) is tuple:
        more = ["…"] if len(value) > _MOST_ITEMS else []
        return f"[{', '.join([*map(format_attribute, value[:_MOST_ITEMS]), *more])}]"
    if type(value) is str:
        return json.dumps(excerpt(value, 200), ensure_ascii=False)
    if isinstance(value, bytes):
        return f"<{len(value):,} bytes>"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)
