"""Picks the frame of a call stack at which an op is reported, for every reader."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from inspector.graph.ir import Origin, StackFrame

DEEPEST_STACK = 128
"""Frames further out than this are dropped."""
NO_TORCH_MODULE = "_empty_nn_module_stack_from_metadata_hook"
"""What PyTorch gives as the module of a node that one of its own passes added."""

_FRAMEWORKS = (
    "absl|chex|einops|equinox|flax|functorch|haiku|jax|jaxlib|keras|numpy|onnxscript|optax|"
    "tensorflow|tf2onnx|tf_keras|torch|torch_xla|tvm"
)
"""Not libraries of whole models, such as `transformers`: a fault in one is fixed there."""
_NOT_THE_MODEL = re.compile(
    # An installed package. A folder further up, such as an environment named `torch`, is not one.
    rf"(?:site-packages|dist-packages|third_party/py)/(?:{_FRAMEWORKS})/"
    # PyTorch writes its own files relative to the folder that it is installed in.
    r"|^torch/"
    # A checkout of a framework.
    r"|(?:^|/)(?:torch/nn/modules|jax/_src|tensorflow/python|keras/src|flax/(?:linen|nnx|core))/"
    # The standard library, and code that a framework generates.
    r"|/lib/python3[.\d]*+/(?!site-packages|dist-packages)|^<(?:eval_with_key|frozen )"
)
_PYTHON_FRAME = re.compile(r'File "([^"\n]++)", line (\d{1,9})(?:, in (\S++))?')
_TORCHSCRIPT_FRAME = re.compile(r"(?m)^([^\n(]++)\((\d{1,9})\): (\S*+)")


def origin_from_stack(name: str, frames: Iterable[StackFrame]) -> Origin:
    """The origin of an op with this call stack, innermost first.

    It is reported at the innermost frame outside the frameworks, or failing that the innermost.
    """
    stack = tuple(islice((frame for frame in frames if frame.file), DEEPEST_STACK))
    if not stack:
        return Origin(name)
    reported = next((frame for frame in stack if is_model_source(frame.file)), stack[0])
    return Origin(name, reported.file, reported.line, stack)


@lru_cache(maxsize=1024)
def is_model_source(file: str | None) -> bool:
    """Whether a file is outside the frameworks and Python's standard library."""
    return bool(file and not _NOT_THE_MODEL.search(file.replace("\\", "/")))


def parse_traceback(text: str) -> list[StackFrame]:
    """The frames of a Python or TorchScript traceback, innermost first."""
    found = _PYTHON_FRAME.findall(text)[::-1] or _TORCHSCRIPT_FRAME.findall(text)
    return [StackFrame(file, int(line), function) for file, line, function in found]
