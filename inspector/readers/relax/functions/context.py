"""What the functions of one module share while they are read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

from inspector.graph.ir import Function, Problem
from inspector.graph.types import Tensor
from inspector.limits import Limits
from inspector.ops.families.library import AxisLink
from inspector.progress import Progress
from inspector.readers.relax.kernels.blocks import Kernel
from inspector.readers.relax.kernels.factors import links_of
from inspector.readers.relax.terms import FunctionSignature, Term


@dataclass(eq=False)
class ModuleContext:
    """The members, signatures and problems of the module that is being read."""

    limits: Limits
    progress: Progress
    lines: list[str]
    """The text of the module, at its place in the file."""
    line_count: int
    """That of the whole file."""
    constants: dict[str, list[Tensor]]
    """The types in the `metadata` table."""
    names: dict[str, Term]
    """What the Python around the module has bound."""
    members: set[str] = field(default_factory=set)
    kernels: dict[str, Kernel] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)
    """Those that have been read to their end."""
    signatures: dict[str, FunctionSignature] = field(default_factory=dict)
    shared_symbols: dict[str, str | None] = field(default_factory=dict)
    """Variables made outside the module, each with the first function to define it."""
    opcodes: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)
    mismatches: dict[Hashable, str] = field(default_factory=dict)
    """By kernel and buffers, what is wrong with such a call."""
    _variants: dict[str, dict[Hashable, int]] = field(default_factory=dict)
    _links: dict[Kernel, tuple[AxisLink, ...] | None] = field(default_factory=dict)

    def links(self, kernel: Kernel) -> tuple[AxisLink, ...] | None:
        if kernel not in self._links:
            self._links[kernel] = links_of(kernel)
        return self._links[kernel]

    def kernel_name(self, name: str, variant: Hashable) -> str:
        """The name, with a number if the module has a different kernel of that name."""
        variants = self._variants.setdefault(name, {})
        number = variants.setdefault(variant, len(variants) + (name in self.members))
        return f"{name}{number or ''}"
