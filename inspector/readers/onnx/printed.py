"""ONNX's own textual syntax, which `onnx.printer.to_text` writes and `.onnxtxt` files hold."""

from __future__ import annotations

import re

from inspector.errors import ReadError
from inspector.limits import Limits
from inspector.readers.onnx import PRINTED_HEAD
from inspector.readers.onnx.protos import ModelProto
from inspector.readers.scanning import Brackets, excerpt

_HEAD = re.compile(rf"(?m)^[ \t]*+{PRINTED_HEAD}")
_BRACKETS = Brackets("()[]{}", skip=r"#[^\n]*+")
_PLACE = re.compile(r"line: (\d++)")


def parse_printed(text: str, name: str, limits: Limits) -> ModelProto | None:
    """None if the text is in another syntax."""
    if not (head := _HEAD.search(text)):
        return None
    from onnx import parser  # It is slow to import, and seldom needed.

    blank_lines = "\n" * text.count("\n", 0, head.start())
    own = text[head.start() : text.rfind("}") + 1].lstrip(" \t<")
    if _BRACKETS.unclosed(text[head.start() :], limits) > 0:
        raise ReadError(f"{name} is an ONNX model as text, but it is truncated.")
    try:
        return parser.parse_model(f"<{blank_lines}{own}")
    except (parser.ParseError, ValueError, LookupError, RuntimeError, TypeError) as error:
        place = _PLACE.search(str(error))
        cause = excerpt(str(error).rstrip("'\"").replace("\\n", "\n").rpartition("\n")[2], 200)
        where = f" at line {place[1]}" if place else ""
        message = f"{name} is an ONNX model as text that cannot be read{where}: {cause}"
        raise ReadError(message) from error
