"""Reads a `.pt2` archive, the JSON from inside one, or printed graphs."""

from __future__ import annotations

import json

from inspector.errors import ReadError
from inspector.files.wire import Buffer
from inspector.graph.ir import File
from inspector.limits import Limits
from inspector.progress import Progress
from inspector.readers.pytorch import ZIP_START
from inspector.readers.pytorch.archive import ProgramArchive
from inspector.readers.pytorch.builder import build
from inspector.readers.pytorch.listing import FxListing
from inspector.readers.pytorch.printed import read_programs
from inspector.readers.pytorch.serialized import SchemaError, read_program
from inspector.readers.pytorch.syntax import FxProgram


def read_binary(data: Buffer, name: str, limits: Limits, progress: Progress) -> File:
    try:
        if data[:4] == ZIP_START:
            programs = list(ProgramArchive(data, name, limits, progress).programs())
        else:
            programs = [read_program(_json(data, limits), "model", limits, progress)]
    except SchemaError as error:
        raise ReadError(f"{name} is an exported program that cannot be read: {error}.") from error
    listing = FxListing(programs)
    modules = [build(program, limits, progress, trusts_types=True) for program in programs]
    return File(name, "torch", modules, listing, is_listing=True)


def _json(data: Buffer, limits: Limits) -> object:
    limits.check("bytes", len(data))
    try:
        return json.loads(data[:])
    except ValueError as error:
        raise SchemaError("its JSON is truncated or damaged") from error


def read_text(text: str, name: str, limits: Limits, progress: Progress) -> File:
    programs = read_programs(text, limits, progress)
    if not programs:
        raise ReadError(
            f"{name} is part of a PyTorch graph, without its `def forward(` line. "
            "Include all of it, from that line to its `return`."
        )
    if not (kept := [program for program in programs if not _is_from_dynamo(program)]):
        raise ReadError(
            f"{name} is a graph from Dynamo, which calls PyTorch's Python functions and not ATen "
            "operators. Run with `TORCH_LOGS=aot_graphs` instead, or use `torch.export.export`."
        )
    modules = [build(program, limits, progress, trusts_types=False) for program in kept]
    notes = ["Skipped the graphs from Dynamo."] if len(kept) < len(programs) else []
    return File(name, "torch", modules, text, notes=notes)


def _is_from_dynamo(program: FxProgram) -> bool:
    """Whether most of its calls are of something other than `namespace.operator.overload`."""
    calls = [
        node.target.count(".") == 2 and not node.target.startswith("torch.")
        for node in program.graph.nodes
        if not (node.graphs or node.name in program.graph.scalars)
    ]
    return 2 * sum(calls) < len(calls)
