"""Reads a TFLite model."""

from __future__ import annotations

from inspector.files.wire import Buffer
from inspector.graph.ir import File
from inspector.limits import Limits
from inspector.progress import Progress
from inspector.readers.tensorflow.builder import ProgramBuilder, Vocabulary
from inspector.readers.tensorflow.listing import ProgramListing
from inspector.readers.tflite.decoding import read_program
from inspector.readers.tflite.operators import CONTROL_FLOW, look_up

_VOCABULARY = Vocabulary(look_up, CONTROL_FLOW, records_dtypes=True)


def read_binary(data: Buffer, name: str, limits: Limits, progress: Progress) -> File:
    program = read_program(data, name, limits, progress)
    listing = ProgramListing(program)
    listing.modules = modules = ProgramBuilder(program, _VOCABULARY, limits).modules(progress)
    return File(
        name, program.format, modules, listing, is_listing=True, own_opcodes=program.opcodes
    )
