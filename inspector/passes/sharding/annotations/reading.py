"""Reads the file's annotations, in every syntax, and reports those that are invalid."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from inspector.graph.instances import Frame, Instances
from inspector.limits import Limits
from inspector.passes.findings import Finding, Severity
from inspector.passes.job import Job
from inspector.passes.sharding import codes
from inspector.readers.scanning import STRING, unquote
from inspector.sharding.errors import ShardingError
from inspector.sharding.mesh import Mesh
from inspector.sharding.sharding import DimSharding, Sharding, ShardingKind
from inspector.sharding.shardy_text import read_shardy_mesh
from inspector.sharding.spellings import read_sharding

_ATTRIBUTES = (
    *("sdy.sharding", "out_shardings", "out_sharding"),
    *("mhlo.sharding", "_XlaSharding", "sharding"),
)
_FRONTEND_MESH = re.compile(r"([\w.$]+) = (#sdy\.mesh<[^>]*>)")
_UNSPECIFIED = re.compile(r"unspecified_dims\s*=\s*\[([^\]]*)\]")


@dataclass
class Annotations:
    """The shardings, meshes and device count that are known before propagation.

    A *slot* is anything that can have a sharding. The graph's values come first, then each result
    of the entry function, then each operand of a manual computation.
    """

    graph: Instances
    values: list[int]
    """By slot, its value."""
    shardings: dict[int, Sharding] = field(default_factory=dict)
    manual_inputs: dict[int, range] = field(default_factory=dict)
    """By manual computation, the slots of its `in_shardings`."""
    meshes: dict[str, Mesh] = field(default_factory=dict)
    mesh_lines: dict[str, int | None] = field(default_factory=dict)
    is_shardy: bool = False
    """The annotations are for Shardy, rather than for XLA's older GSPMD."""
    is_gspmd: bool = False
    """Both are false in a file without annotations, whose pins propagate as in Shardy."""
    device_count: int | None = None
    pinned: frozenset[int] = frozenset()
    invalid: set[int] = field(default_factory=set)
    errors: dict[object, Finding] = field(default_factory=dict)
    """By op, slot or mesh name, so that an op that is called twice is reported once."""

    @cached_property
    def results(self) -> range:
        start = len(self.graph.types)
        return range(start, start + len(self.graph.entry.results))

    def rank(self, slot: int) -> int | None:
        shape = self.graph.types[self.values[slot]].shape
        return None if shape is None else len(shape)

    def add_manual_inputs(self, node: int) -> range:
        start = len(self.values)
        self.values += self.graph.inputs[node][: len(self.graph.ops[node].operands)]
        self.manual_inputs[node] = range(start, len(self.values))
        return self.manual_inputs[node]

    def invalidate(self, slot: int, reason: object) -> None:
        self.shardings.pop(slot, None)
        self.invalid.add(slot)
        graph, value = self.graph, self.values[slot]
        manual_node = next((n for n, slots in self.manual_inputs.items() if slot in slots), None)
        node = graph.producer[value] if manual_node is None else manual_node
        if slot in self.results:
            subject = f"The annotation of result {self.results.index(slot)}"
            self.add_error(slot, subject, reason, node, graph.entry.function.line)
        else:
            subject = "The annotation" if manual_node is None else "One of the `in_shardings`"
            self.add_error(graph.ops[node], subject, reason, node)

    def add_mesh_error(self, name: str, reason: object) -> None:
        self.add_error(name, f"The mesh `@{name}`", reason, None, self.mesh_lines[name])

    def add_error(
        self, key: object, subject: str, reason: object, node: int | None, line: int | None = None
    ) -> None:
        message, fix = f"{subject} is invalid: {reason}.", codes.INVALID.fix
        path = () if node is None else self.graph.outputs[node][:1]
        finding = Finding(codes.INVALID, Severity.ERROR, node, message, fix, path, line=line)
        self.errors.setdefault(key, finding)


def read_annotations(job: Job) -> Annotations:
    graph = job.graph
    annotations = Annotations(graph, [*range(len(graph.types)), *graph.entry.results])
    reader = _AnnotationReader(annotations, job.limits)
    for op in graph.module.declarations:
        if op.opcode == "sdy.mesh":
            written = op.attributes.written
            name = unquote(written.get("sym_name", ""), hex_pairs=True)
            reader.read_mesh(name, written.get("mesh", ""), op.line)
    frontend_attributes = graph.module.attributes.get("frontend_attributes", "")
    for name, text in _FRONTEND_MESH.findall(frontend_attributes):
        reader.read_mesh(name, text.replace('\\"', '"'), graph.module.line)
    annotations.is_shardy = bool(annotations.meshes)
    distinct = {op.attributes for op in graph.ops}
    annotated = {a: text for a in distinct if (text := _sharding_text(a.written)) is not None}
    for node, op in enumerate(graph.ops):
        if op.attributes in annotated:
            unspecified = _unspecified_text(op.attributes.written)
            reader.assign(annotated[op.attributes], graph.outputs[node], unspecified)
        if op.bodies and node in graph.bodies:
            reader.read_bodies(node)
        elif op.kind == "custom_call" and (
            text := frontend_attribute(op.attributes.written, "in_shardings")
        ):
            reader.assign(text, annotations.add_manual_inputs(node))
    reader.read_results(graph.entry, annotations.results)
    annotations.is_gspmd = bool(annotations.shardings) and not annotations.is_shardy
    return annotations


def with_unspecified_dims(sharding: Sharding, rank: int, text: str) -> Sharding:
    """Open the dimensions that the text lists as `unspecified_dims=[…]`."""
    listed = _UNSPECIFIED.search(text)
    unspecified = {int(dim) for dim in re.findall(r"\d{1,9}", listed[1])} if listed else set()
    if not unspecified or sharding.kind not in (ShardingKind.TILED, ShardingKind.REPLICATED):
        return sharding
    if max(unspecified) >= rank:
        raise ShardingError(f"the value has no dimension {max(unspecified)} to leave unspecified")
    dims = enumerate(sharding.dims or [DimSharding()] * rank)
    new_dims = (d._replace(is_open=d.is_open or dim in unspecified) for dim, d in dims)
    return replace(sharding, dims=tuple(new_dims), kind=ShardingKind.TILED)


def frontend_attribute(written: Mapping[str, str], name: str) -> str:
    """One of Shardy's attributes, as JAX passes it through HLO among the frontend attributes."""
    match = re.search(rf"xla\.sdy\.{name}=({STRING})", written.get("frontend_attributes", ""))
    return unquote(match[1]) if match else ""


def _sharding_text(written: Mapping[str, str]) -> str | None:
    own = next((written[name] for name in _ATTRIBUTES if name in written), None)
    if "frontend_attributes" not in written:
        return own
    frontend = (frontend_attribute(written, name) for name in ("sharding", "out_shardings"))
    return next(filter(None, frontend), own)


def _unspecified_text(written: Mapping[str, str]) -> str:
    """Where an op may list `unspecified_dims=[…]`. TensorFlow has an attribute for them."""
    text = written.get("backend_config", "")
    if "unspecified_dims" in written:
        dims = re.sub(r"array<i\d+|[\[\]>]|: i\d+", "", written["unspecified_dims"])
        text += f" unspecified_dims=[{dims}]"
    return text


class _AnnotationReader:
    def __init__(self, annotations: Annotations, limits: Limits) -> None:
        self._annotations = annotations
        self._limits = limits
        self._read: dict[str, Sharding | tuple[Sharding, ...]] = {}
        self._broken_meshes: set[str] = set()

    def read_mesh(self, name: str, text: str, line: int | None) -> None:
        self._annotations.mesh_lines[name] = line
        try:
            self._annotations.meshes[name] = read_shardy_mesh(text, name, self._limits)
        except ShardingError as error:
            self._broken_meshes.add(name)
            self._annotations.add_mesh_error(name, error)

    def read_bodies(self, node: int) -> None:
        annotations, graph = self._annotations, self._annotations.graph
        op, body = graph.ops[node], graph.bodies[node][0]
        is_manual = op.kind == "manual_computation"
        slots = annotations.add_manual_inputs(node) if is_manual else body.parameters
        if "in_shardings" in op.attributes.written:
            self.assign(op.attributes.written["in_shardings"], slots)
        if op.kind == "call":
            self.read_results(body, graph.outputs[node])

    def read_results(self, frame: Frame, slots: Sequence[int]) -> None:
        if len(frame.function.result_attributes) == len(slots):
            for attributes, slot in zip(frame.function.result_attributes, slots, strict=True):
                text = _sharding_text(attributes.written)
                if text is not None and slot not in self._annotations.shardings:
                    self.assign(text, [slot], _unspecified_text(attributes.written))

    def assign(self, text: str, slots: Sequence[int], unspecified: str = "") -> None:
        annotations = self._annotations
        if not slots:
            return
        if self._broken_meshes and self._broken_meshes.intersection(
            re.findall(r"@([\w.$-]+)", text)
        ):
            annotations.invalid.update(slots)
            return
        try:
            for slot, sharding in zip(slots, self._per_slot(text, len(slots)), strict=True):
                annotations.shardings[slot] = (
                    with_unspecified_dims(sharding, annotations.rank(slot) or 0, unspecified)
                    if unspecified
                    else sharding
                )
        except ShardingError as error:
            for slot in slots:
                annotations.invalidate(slot, error)

    def _per_slot(self, text: str, count: int) -> Sequence[Sharding]:
        if text not in self._read:
            self._read[text] = read_sharding(text, self._annotations.meshes, self._limits)
        read = self._read[text]
        if isinstance(read, Sharding):
            return [read] * count
        if len(read) != count:
            raise ShardingError(f"it lists {len(read)} shardings, where {count} are needed")
        return read
