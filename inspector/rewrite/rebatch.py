"""Chooses the writer for a graph's format."""

from __future__ import annotations

from pathlib import Path

from inspector.errors import OptionError
from inspector.rewrite.request import RebatchRequest
from inspector.rewrite.text.rebatch import write_text

_OPEN_SIGNATURE = (
    "with `None` as the batch size in its `tf.TensorSpec` or `keras.Input`, and with "
    "`tf.shape(x)[0]` or -1 wherever the code needs that size."
)
_NOT_WRITTEN = {
    "tensorflow": ("a TensorFlow graph", f"Save the model again, {_OPEN_SIGNATURE}"),
    "tflite": ("a TFLite model", f"Convert the model again, {_OPEN_SIGNATURE}"),
    "torch": (
        "from torch.export",
        "Export the model again, from an example of the size that you want, or with a dynamic "
        "batch axis: `dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}]`.",
    ),
}
"""By format, what a message calls such a file, and how to get one of another batch size."""


def rebatch(request: RebatchRequest, size: int | str, output: Path) -> list[str]:
    """Write the graph for another batch size. Returns notes on the changes, for the user."""
    if request.file.format == "onnx":
        from inspector.rewrite.onnx.rebatch import rebatch_onnx  # NumPy is slow to import.

        return rebatch_onnx(request, size, output)
    if request.file.format in _NOT_WRITTEN:
        title, advice = _NOT_WRITTEN[request.file.format]
        raise OptionError(f"{request.file.name} is {title}, which rebatch does not write. {advice}")
    write_text(request, size, output)
    return []
