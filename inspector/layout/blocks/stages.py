"""Divides a convolutional network into stages, in each of which the image has one size."""

from __future__ import annotations

from itertools import groupby, pairwise

from inspector.layout.tree.features import Feature
from inspector.layout.tree.members import MemberGraph, Wiring, items_of

_MAX_HEAD_PRODUCTS = 3


def stages(graph: MemberGraph) -> list[range]:
    """Runs of members from a convolution to the last like it, or to the pooling after that."""
    convolving = [m for m, bits in enumerate(graph.features) if bits & Feature.CONVOLUTION]
    sizes: dict[int, object] = {}
    size: object = None
    last = len(graph)
    for member in convolving:
        if own := _image_size(graph.wiring, items_of(graph.members[member])):
            size, last = own, member
        sizes[member] = size
    # A classifier that convolves the pooled pixel belongs to the head. More layers make a stage.
    on_one_pixel = [member for member in convolving if member > last]
    sizes.update(dict.fromkeys(on_one_pixel, ()))
    if graph.products_in(on_one_pixel) <= _MAX_HEAD_PRODUCTS:
        convolving = [member for member in convolving if member <= last]
    runs = [list(run) for _, run in groupby(convolving, key=sizes.__getitem__)]
    found = []
    for run, following in pairwise(runs):
        between = range(run[-1] + 1, following[0])
        pools = (member for member in between if graph.features[member] & Feature.POOLING)
        found.append(range(run[0], max(pools, default=run[-1]) + 1))
    return [*found, range(runs[-1][0], runs[-1][-1] + 1)] if found else []


def _image_size(wiring: Wiring, items: list[int]) -> tuple[object, ...]:
    """The spatial sizes of the last image that those items convolve with a weight."""
    graph, bits = wiring.graph, wiring.features.bits
    for item in sorted(items, reverse=True):
        if bits[item] & Feature.CONVOLUTION and not bits[item] & Feature.PAIRWISE:
            axes = graph.ops[item].attributes.get("output_spatial_dims", ())
            shapes = (graph.types[value].shape or () for value in graph.outputs[item])
            sizes = tuple(size for axis, size in enumerate(next(shapes, ())) if axis in axes)
            if set(sizes) != {1}:  # A single pixel is a pooled summary, not the image.
                return sizes
    return ()
