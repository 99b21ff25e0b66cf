"""Rewrites HLO or StableHLO text for another batch size, and verifies the result."""

from __future__ import annotations

from pathlib import Path

from inspector.errors import OptionError, ReadError
from inspector.files.saving import save
from inspector.files.text import decode, encoding_of
from inspector.graph.ir import File
from inspector.graph.names import Names
from inspector.passes.batch.interface import NO_AXIS, BatchFacts, BatchResult, run_sound_policy
from inspector.passes.findings import Verdict
from inspector.passes.job import Job
from inspector.readers.load import load_text
from inspector.readers.spans import SpanError
from inspector.rewrite.errors import RewriteError
from inspector.rewrite.request import RebatchRequest
from inspector.rewrite.sizes import Scale
from inspector.rewrite.text.editor import TextEditor
from inspector.rewrite.text.hlo import HloEditor
from inspector.rewrite.text.mlir import MlirEditor
from inspector.rewrite.text.plan import ResizePlan, layout_of, make_plan
from inspector.rewrite.text.resize import Resizer
from inspector.rewrite.text.specialise import specialise

_EDITORS: dict[str, type[TextEditor]] = {"hlo": HloEditor, "mlir": MlirEditor}
_MOST_ROUNDS = 200
"""A round clones one level of calls, or one more link of a chain of shared ops."""


def write_text(request: RebatchRequest, size: int | str, output: Path) -> None:
    save(output, _encoded_like(request.file.original or b"", rebatch_text(request, size)))


def rebatch_text(request: RebatchRequest, size: int | str) -> str:
    request.require_accepted()
    file, scale = request.file, request.scale(size)
    if file.is_listing and file.format == "mlir":
        raise OptionError(
            f"{file.name} is MLIR bytecode, and rebatch writes MLIR only as text. Save JAX's "
            "`lowered.as_text()` or `exported.mlir_module()`."
        )
    if file.is_listing:
        raise OptionError(
            f"{file.name} is an HLO proto, and rebatch writes HLO only as text. Dump it with "
            "--xla_dump_hlo_as_text, or use JAX's `lowered.as_text()`."
        )
    if file.format not in _EDITORS:
        raise OptionError(
            f"{file.name} is {file.format.title()}. rebatch writes HLO text, StableHLO and ONNX."
        )
    if not isinstance(scale.new, int):
        raise OptionError(
            f"--size is a number for this format, not `{size}`. Only ONNX takes a name."
        )
    if not isinstance(scale.old, int):
        raise OptionError(
            f"the batch axis of {file.name} is dynamic, so it runs at any size as it is."
        )
    file = _with_every_byte(request)
    if scale.old == scale.new:
        return file.text
    for _ in range(_MOST_ROUNDS):
        facts = BatchFacts(_job_for(request, file))
        plan, editor = make_plan(facts), _EDITORS[file.format](file.text, facts.graph.module)
        _check_axes(plan, facts.names)
        try:
            if is_final := not specialise(plan, editor):
                Resizer(plan, facts, scale, editor).run()
        except SpanError as error:
            reason = f"line {error.line} spells {error.what} in a way that cannot be edited"
            raise RewriteError(reason) from error
        file = _read_back(editor.edited(), request)
        if is_final:
            _verify(_job_for(request, file), scale, facts)
            return file.text
    raise RewriteError("too many values are needed both with the batch and without it")


def _job_for(request: RebatchRequest, file: File) -> Job:
    return request.job_for(file.modules[request.file.modules.index(request.result.graph.module)])


def _verify(job: Job, scale: Scale, planned: BatchFacts) -> None:
    """The new graph must be accepted too, with the batch where it was."""
    result, reason = run_sound_policy(job), ""
    if result.verdict is not Verdict.ACCEPTED:
        reason = f"the graph is not accepted. {result.findings[0].message.rstrip('.')}"
    elif scale.old == 1 and (moved := _first_moved(planned, result)):
        reason = f"`{moved}` would have its elements in another order"
    if reason:
        if scale.old == 1:
            reason += ". A batch of 1 hides where its axis goes: export at 2 or more"
        raise RewriteError(f"at a batch of {scale.new}, {reason}")


def _first_moved(planned: BatchFacts, result: BatchResult) -> str | None:
    """Moving an axis of size 1 is written as a reshape, which at another size moves nothing."""
    values = range(len(result.graph.types))
    found = {result.names.full(value): result.batch_axis(value) for value in values}
    for value, batch in planned.axes.items():
        name = planned.names.full(value)
        if (now := found.get(name)) and layout_of(now) != layout_of(batch):
            return name
    return None


def _check_axes(plan: ResizePlan, names: Names) -> None:
    for value, batch in plan.batch_axes.items():
        if batch.axis == NO_AXIS:
            raise RewriteError(
                f"`{names.short(value)}` has no axis left for the batch, whose size of 1 was "
                "squeezed away. Export the model at a batch size of 2 or more"
            )


def _read_back(text: str, request: RebatchRequest) -> File:
    try:
        return load_text(text, request.file.name, request.limits)
    except ReadError as error:
        raise RewriteError(f"the edited text cannot be read ({error})") from error


def _with_every_byte(request: RebatchRequest) -> File:
    """The file, read again if need be so that the bytes that are not UTF-8 can be written back."""
    file = request.file
    if file.original is None or "\ufffd" not in file.text:
        return file
    return load_text(decode(file.original, errors="surrogateescape"), file.name, request.limits)


def _encoded_like(original: bytes, text: str) -> bytes:
    """Reading takes off a byte order mark and Windows's line endings, so put them back."""
    if original.endswith(b"\r\n", 0, original.find(b"\n") + 1):
        text = text.replace("\n", "\r\n")
    return text.encode(encoding_of(original), errors="surrogateescape")
