"""Which family of ops a box is coloured as, until a pass colours it."""

from __future__ import annotations

from functools import cache

import numpy as np

from inspector.layout.arrays import ints
from inspector.layout.scene import NONE, Family, Ints
from inspector.layout.tree.features import Feature, OpFeatures
from inspector.ops.roles import Role

_OF_ROLE = {
    Role.PRODUCT: Family.PRODUCT,
    Role.RECURRENCE: Family.PRODUCT,
    Role.CONVOLUTION: Family.CONVOLUTION,
    Role.ATTENTION: Family.ATTENTION,
    Role.SOFTMAX: Family.ATTENTION,
    Role.NORM: Family.REDUCTION,
    Role.REDUCTION: Family.REDUCTION,
    Role.POOLING: Family.REDUCTION,
    Role.SORTING: Family.REDUCTION,
    Role.ACTIVATION: Family.ACTIVATION,
    Role.LOOKUP: Family.INDEXING,
    Role.UPDATE: Family.INDEXING,
    Role.MOVEMENT: Family.MOVEMENT,
    Role.COLLECTIVE: Family.COLLECTIVE,
}
_BY_PRECEDENCE = (
    (Feature.ATTENTION | Feature.HOLDS_ATTENTION, Family.ATTENTION),
    (Feature.CONVOLUTION, Family.CONVOLUTION),
    (Feature.PRODUCT | Feature.RECURRENCE, Family.PRODUCT),
    (Feature.SOFTMAX, Family.ATTENTION),
    (Feature.EMBEDDING, Family.INDEXING),
    (Feature.NORM | Feature.POOLING | Feature.SORTING, Family.REDUCTION),
    (Feature.ACTIVATION, Family.ACTIVATION),
    (Feature.COLLECTIVE, Family.COLLECTIVE),
    (Feature.LOOKUP | Feature.UPDATE, Family.INDEXING),
    (Feature.REDUCTION, Family.REDUCTION),
    (Feature.ARITHMETIC, NONE),
    (Feature.MOVEMENT, Family.MOVEMENT),
)


def families_of_items(features: OpFeatures, items: Ints) -> Ints:
    families: Ints = ints(_OF_ROLE.get(role, NONE) for role in Role)[features.roles[items]]
    # A maximum with zero is a ReLU.
    return np.where(features.bits[items] & Feature.ACTIVATION, Family.ACTIVATION, families)


@cache
def family_of_block(bits: int) -> int:
    """The family of the op that says most about a block with those features."""
    return next((family for wanted, family in _BY_PRECEDENCE if bits & wanted), NONE)
