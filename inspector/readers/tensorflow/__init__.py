"""TensorFlow's SavedModel, MetaGraph and GraphDef, as binary or text protos.

`decoding` turns the protos into the graphs of `syntax`, `signatures` picks what each module runs,
`dataflow` recovers the branches and loops of TensorFlow 1, `operators` is the table from names to
definitions, and `builder` makes the modules. TFLite shares all of it from `syntax` on, and the
TensorFlow dialect of MLIR shares the table.
"""

from __future__ import annotations

import re

from inspector.files import wire
from inspector.files.wire import Buffer
from inspector.readers.format import Format

_OP_NAMES = (
    ("GraphDef", (1, 2)),
    ("MetaGraph", (2, 1, 2)),
    ("SavedModel", (2, 2, 1, 2)),
    ("SavedModel", (2, 1, 2, 1, 1)),
)
"""The fields that lead to the op of the first node, or to the first in a SavedModel's list."""


def outermost_message(data: Buffer) -> str | None:
    """Which of the three protos the bytes are."""
    whole = wire.Span(0, len(data))
    words = ((message, wire.word(data, whole, *path)) for message, path in _OP_NAMES)
    return next((message for message, op in words if re.fullmatch(rb"[A-Z_]\w++", op)), None)


FORMAT = Format(
    __name__,
    "TensorFlow",
    signature=(
        r"saved_model_schema_version: ?\d|(?:meta_graphs|meta_info_def|graph_def)[ :]*+\{"
        r"|node[ :]*+\{(?:[ \t]*+$|[ \t]*+name ?:)"
    ),
    is_binary=lambda data: outermost_message(data) is not None,
)
