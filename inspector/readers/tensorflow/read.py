"""Reads a SavedModel, a MetaGraph or a GraphDef."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError

from inspector.errors import ReadError
from inspector.files.wire import Buffer
from inspector.graph.ir import File, Problem
from inspector.limits import Limits
from inspector.progress import Progress
from inspector.readers import text_proto
from inspector.readers.tensorflow import FORMAT, outermost_message
from inspector.readers.tensorflow.builder import ProgramBuilder, Vocabulary
from inspector.readers.tensorflow.debug_info import DebugInfo
from inspector.readers.tensorflow.embedded import embedded_modules, serialized_modules
from inspector.readers.tensorflow.listing import ProgramListing, place_in_text
from inspector.readers.tensorflow.operators import CONTROL_FLOW, entry_of
from inspector.readers.tensorflow.schema import TENSOR_PATHS, messages
from inspector.readers.tensorflow.signatures import read_program
from inspector.readers.tensorflow.syntax import Program
from inspector.readers.weights import WeightStripper
from inspector.wording import listed

_VOCABULARY = Vocabulary(lambda name: (name, entry_of(name)), CONTROL_FLOW)
_DEBUG_INFO = "debug/saved_model_debug_info.pb"
_FIRST_FIELD = re.compile(r"(?m)^[ \t]*+(saved_model_|meta_graphs|meta_info_def|graph_def|node)")


def read_binary(data: Buffer, name: str, limits: Limits, progress: Progress) -> File:
    message = outermost_message(data)
    assert message is not None
    stripper = WeightStripper(data, TENSOR_PATHS, limits)
    try:
        proto = messages()[message].FromString(stripper.stripped(message))
    except DecodeError as error:
        raise ReadError(f"{name} is a {message}, but it is damaged. Save it again.") from error
    file = _read(proto, name, None, limits, progress)
    if stripper.is_cut_short:
        cause = f"The {message} is truncated, so some of its nodes or signatures may be missing."
        text_proto.report_cut(file, Problem("file-cut-short", cause, help="Copy or save it again."))
    return file


def read_text(text: str, name: str, limits: Limits, progress: Progress) -> File:
    first = found[1] if (found := _FIRST_FIELD.search(text)) else "node"
    is_meta_graph = first in ("meta_info_def", "graph_def")
    message = "GraphDef" if first == "node" else "MetaGraph" if is_meta_graph else "SavedModel"
    proto, title = messages()[message](), f"{name} is a {message} text proto"
    lines, cut = text_proto.message_lines(text, FORMAT, title, limits)
    text_proto.merge(lines, proto, title, progress)
    file = _read(proto, name, "\n".join(lines), limits, progress)
    if not file.is_listing:
        file.text_source = text
    if cut:
        text_proto.report_cut(file, cut)
    return file


def _read(proto: Any, name: str, text: str | None, limits: Limits, progress: Progress) -> File:
    """The lines are those of `text`, if there is one and it shows everything."""
    notes: list[str] = []
    meta_graph = _meta_graph(proto, notes.append)
    nodes, library = meta_graph.graph_def.node, meta_graph.graph_def.library.function
    limits.check("ops", len(nodes) + sum(len(function.node_def) for function in library))
    program = read_program(meta_graph, progress)
    if not (nodes or library) or not all(node.op for node in program.graphs[0].nodes):
        raise ReadError(
            f"{name} looks like a {type(proto).__name__}, but it is truncated or lacks ops."
        )
    _add_debug_info(program, meta_graph.graph_def, Path(name))
    sizes = [(f.signature.name, len(f.signature.input_arg), len(f.node_def)) for f in library]
    if text and not serialized_modules(program) and place_in_text(program, sizes, text):
        modules = ProgramBuilder(program, _VOCABULARY, limits).modules(progress)
        file = File(name, program.format, modules, text)
    else:
        listing = ProgramListing(program)
        embedded = embedded_modules(program, listing, limits, progress)
        listing.modules = modules = ProgramBuilder(program, _VOCABULARY, limits, embedded).modules(
            progress
        )
        file = File(name, program.format, modules, listing, is_listing=True)
    file.notes, file.own_opcodes = notes + program.notes, program.opcodes
    return file


def _meta_graph(proto: Any, note: Callable[[str], None]) -> Any:
    """Of a SavedModel's graphs, the one for serving."""
    message = type(proto).__name__
    if message != "SavedModel":
        return proto if message == "MetaGraph" else messages()["MetaGraph"](graph_def=proto)
    graphs = sorted(proto.meta_graphs, key=lambda graph: graph.meta_info_def.tags != ["serve"])
    if len(graphs) > 1:
        first, *others = (f"`{','.join(graph.meta_info_def.tags)}`" for graph in graphs)
        note(f"Its graph tagged {first} was read, and not {listed(others)}.")
    return graphs[0] if graphs else messages()["MetaGraph"]()


def _add_debug_info(program: Program, graph_def: Any, path: Path) -> None:
    """A SavedModel keeps it in a file of its own."""
    info, beside = graph_def.debug_info, path.parent / _DEBUG_INFO
    try:
        if path.name.startswith("saved_model.") and beside.is_file():
            info = messages()["DebugInfo"].FromString(beside.read_bytes())
    except (OSError, DecodeError):
        program.notes.append(f"{_DEBUG_INFO} cannot be read, so its source lines are not shown.")
    if info.files:
        program.origin = DebugInfo(info).origin
