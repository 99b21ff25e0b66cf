"""Reads an ONNX proto."""

from __future__ import annotations

from google.protobuf.message import DecodeError

from inspector.errors import ReadError
from inspector.files.wire import Buffer
from inspector.graph.ir import File, Problem
from inspector.limits import Limits
from inspector.progress import Progress
from inspector.readers import text_proto
from inspector.readers.onnx import FORMAT
from inspector.readers.onnx.builder import build
from inspector.readers.onnx.listing import ModelListing, place_in_text
from inspector.readers.onnx.printed import parse_printed
from inspector.readers.onnx.protos import ModelProto
from inspector.readers.onnx.syntax import Model, read_model
from inspector.readers.onnx.weights import MODEL, TENSOR_PATHS
from inspector.readers.weights import WeightStripper


def read_binary(data: Buffer, name: str, limits: Limits, progress: Progress) -> File:
    stripper = WeightStripper(data, TENSOR_PATHS, limits)
    try:
        model = _model(ModelProto.FromString(stripper.stripped(MODEL)), name)
    except DecodeError as error:
        raise ReadError(f"{name} is an ONNX model, but it is damaged. Export it again.") from error
    file = _listed(model, name, limits, progress)
    if stripper.is_cut_short:
        message = "The model is truncated, so some of its nodes, weights or inputs are missing."
        advice = "Copy or export the model again."
        text_proto.report_cut(file, Problem("file-cut-short", message, help=advice))
    return file


def read_text(text: str, name: str, limits: Limits, progress: Progress) -> File:
    if printed := parse_printed(text, name, limits):
        return _listed(_model(printed, name), name, limits, progress)
    proto, title = ModelProto(), f"{name} is an ONNX text proto"
    lines, cut = text_proto.message_lines(text, FORMAT, title, limits)
    text_proto.merge(lines, proto, title, progress)
    model = _model(proto, name)
    if place_in_text(model, "\n".join(lines)):
        file = File(name, "onnx", [build(model, limits, progress)], text)
    else:
        file = _listed(model, name, limits, progress)
    if cut:
        text_proto.report_cut(file, cut)
    return file


def _model(proto: ModelProto, name: str) -> Model:
    if not (proto.graph.node or proto.graph.input):
        raise ReadError(f"{name} is an ONNX model, but its graph is empty or cut off.")
    return read_model(proto)


def _listed(model: Model, name: str, limits: Limits, progress: Progress) -> File:
    listing = ModelListing(model)
    module = build(model, limits, progress)
    listing.typed = module.entry
    return File(name, "onnx", [module], listing, is_listing=True)
