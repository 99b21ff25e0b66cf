"""Finds the definition of each kind of op, and the kinds that have a trait."""

from __future__ import annotations

from functools import cache

from inspector.files.packages import import_modules
from inspector.graph.ir import Op
from inspector.ops import families
from inspector.ops.definition import DEFINITIONS, OpDef, Trait

import_modules(families.__name__)

KINDS = frozenset(DEFINITIONS)


def definition_of(kind: str) -> type[OpDef]:
    return DEFINITIONS[kind]


def bind(op: Op) -> OpDef:
    """The op's definition with its attributes. Raises `OpError` if they do not make sense."""
    if error := op.attributes.get("error"):
        raise error.with_traceback(None)
    return DEFINITIONS[op.kind].bind(op.attributes)


@cache
def kinds_with(traits: Trait) -> frozenset[str]:
    """The kinds that have any of these traits."""
    return frozenset(kind for kind, definition in DEFINITIONS.items() if definition.traits & traits)


def has_trait(op: Op, traits: Trait) -> bool:
    return op.kind in kinds_with(traits)
