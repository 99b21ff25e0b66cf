"""Halo exchanges, after XLA's `PartitionedHlo::ReshardAsWindowedInput`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from inspector.graph.attributes import WindowDimension
from inspector.graph.dims import ceil_div
from inspector.passes.sharding.partitioning.tensors import Label, PartitionedTensor
from inspector.sharding.costs import CollectiveKind
from inspector.sharding.mesh import num_shards
from inspector.sharding.tiles import shard_bounds


def exchange_halos(
    tensor: PartitionedTensor, windows: Mapping[Label, WindowDimension], output: PartitionedTensor
) -> PartitionedTensor | None:
    """Fetch what the windows of each device's output read. None if that is most of the tensor."""
    for label, axes in tensor.only(windows).items():
        size = tensor.size(label)
        halos = halo_sizes(windows[label], size, output.size(label), num_shards(axes))
        if halos is None:
            return None
        index_bytes = ceil_div(tensor.tile_bytes, ceil_div(size, num_shards(axes)) or 1)
        for halo in halos:
            tensor = tensor.exchanged(CollectiveKind.COLLECTIVE_PERMUTE, axes, index_bytes * halo)
    return tensor


def halo_sizes(window: WindowDimension, size: int, outputs: int, shards: int) -> list[int] | None:
    """How many indices each permute fetches. None if the dimension has to be gathered instead."""
    if shards == 1:
        return []
    if not size:
        return [1]
    reach, tile = (window.size - 1) * window.window_dilation, ceil_div(size, shards)
    if window.size > 1 and max(window.low, window.high) > tile * window.base_dilation:
        return None
    before = after = 0
    pieces: list[tuple[int, int, int]] = []
    for own, (first, stop) in enumerate(shard_bounds(outputs, shards)):
        low = max(ceil_div(first * window.stride - window.low, window.base_dilation), 0)
        high = ((stop - 1) * window.stride + reach - window.low) // window.base_dilation + 1
        if stop > first and low < (high := min(high, size)):
            before, after = max(before, own * tile - low), max(after, high - (own + 1) * tile)
            holders = (other for other in range(low // tile, ceil_div(high, tile)) if other != own)
            pieces += [(n, own, min(high, (n + 1) * tile) - max(low, n * tile)) for n in holders]
    if max(before, after) <= tile:
        return [halo for halo in (before, after) if halo]
    # `ExchangeHaloCompact`: in one permute, a device sends one piece and receives one.
    senders, receivers, lengths = zip(*pieces, strict=True)
    return [max(lengths)] * max(*Counter(senders).values(), *Counter(receivers).values())
