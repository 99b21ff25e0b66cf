"""Where a node came from, as exporters record it."""

from __future__ import annotations

import re
from typing import Any

from inspector.graph.ir import Origin
from inspector.readers.call_stacks import NO_TORCH_MODULE, origin_from_stack, parse_traceback
from inspector.readers.onnx.tensors import text_of


def origin_of(node: Any) -> Origin:
    """`node` is a `NodeProto`."""
    notes = {text_of(entry.key): text_of(entry.value) for entry in node.metadata_props}
    trace = notes.get("pkg.torch.onnx.stack_trace") or text_of(node.doc_string)
    name = _scoped_name(notes) or text_of(node.name).lstrip("/")
    return origin_from_stack(name, parse_traceback(trace))


def _scoped_name(notes: dict[str, str]) -> str:
    """PyTorch lists the modules around a node by their full names: `['', 'a', 'a.b', 'relu']`."""
    scopes = re.findall(r"'([^']*+)'", notes.get("pkg.torch.onnx.name_scopes", ""))
    scopes = [scope for scope in scopes if scope != NO_TORCH_MODULE]
    pairs = zip(["", *scopes], scopes, strict=False)
    return "/".join(scope.removeprefix(f"{outer}.") for outer, scope in pairs if scope)
