"""Random programs of the idioms that index, reorder or loop over rows, each often slightly wrong.

A program is written through a `Writer`, as HLO or as ONNX. Its inputs are `x`, `ids` and `last`,
which are batched, and its output has the shape of `x`.
"""

import random

import numpy as np

from inspector.graph.dims import BATCH_SIZE as B
from inspector.graph.dims import multiply

STEPS, WIDTH = 4, 3
SHAPE = (B, STEPS, WIDTH)
INPUTS = {"x": ("f", SHAPE), "ids": ("i", (B, STEPS)), "last": ("i", (B,))}


def random_inputs(rows, seed):
    """`last` holds valid steps. Some rows of `ids` have no 0, and some start with one."""
    numbers = np.random.default_rng(seed)
    ids = numbers.integers(0, 3, (rows, STEPS))
    ids[::3], ids[1::4, 0] = 1, 0
    x = numbers.normal(size=(rows, STEPS, WIDTH)).astype("f")
    return {"x": x, "ids": ids, "last": numbers.integers(0, STEPS, rows)}


class RandomProgram:
    def __init__(self, seed, writer):
        self.random, self.w = random.Random(seed), writer
        self.x, self.ids, self.last = (writer.input(name, *INPUTS[name]) for name in INPUTS)
        self.idioms, h = [], self.x
        for _ in range(self.random.randint(1, 2)):
            h = self.idiom(h)
        self.output = h

    def idiom(self, h):
        names = [name for name in dir(self) if name.startswith("idiom_")]
        name = self.random.choice([name for name in names if name not in self.w.lacks])
        self.idioms.append(name)
        return getattr(self, name)(h)

    def mostly(self, usual, *slips):
        return usual if self.random.random() < 0.8 else self.random.choice(slips)

    # Indices.

    def rows(self):
        w, rows = self.w, self.w.iota(B)
        return self.mostly(
            lambda: rows,
            lambda: w.apply("maximum", w.apply("subtract", rows, 1), 0),
            lambda: w.apply("subtract", rows, 1),
            lambda: w.apply("divide", rows, 2),
            lambda: w.apply("multiply", rows, 0),
            lambda: w.apply("minimum", rows, self.last),
            lambda: w.apply("divide", w.apply("multiply", rows, 2), 2),
        )()

    def step(self, depth=2):
        """An index for each row, which may or may not be one of its steps."""
        w, choice = self.w, self.random.choice
        if depth == 0 or self.random.random() < 0.35:
            padding = w.convert(w.compare("EQ", self.ids, 0), "i")
            return choice(
                [
                    lambda: self.last,
                    lambda: w.argmax(padding),
                    lambda: w.sum(padding, 1),
                    lambda: w.broadcast(w.constant(choice([-1, 0, 1, STEPS])), (B,), ()),
                    lambda: self.mostly(w.argmax(self.ids), w.iota(B)),
                ]
            )()
        inner = self.step(depth - 1)
        if self.random.random() < 0.2:
            wrapped = w.apply("add", inner, choice([STEPS, STEPS, 1]))
            return w.select(w.compare("LT", inner, choice([0, 0, 1])), wrapped, inner)
        kind, numbers = choice(
            [
                ("subtract", [1]),
                ("add", [1, -1]),
                ("maximum", [0, -1]),
                ("minimum", [STEPS - 1, STEPS]),
                ("remainder", [STEPS, STEPS + 1, 2]),
                ("divide", [2]),
                ("multiply", [2, -1]),
            ]
        )
        return w.apply(kind, inner, choice(numbers))

    def coordinates(self):
        w = self.w
        step = w.apply("minimum", w.apply("maximum", self.step(), 0), STEPS - 1)
        columns = [w.reshape(column, (B, 1)) for column in (self.rows(), step)]
        return w.concatenate(self.mostly(columns, columns[::-1], columns[:1] * 2), 1)

    def spread(self, h, value):
        """Add a value that has a row for each of `h`."""
        axes = (0, 2)[: len(value.shape)]
        return self.w.apply("add", h, self.w.broadcast(self.w.convert(value, "f"), SHAPE, axes))

    # The idioms.

    def idiom_flat_lookup(self, h):
        w, stride = self.w, self.mostly(STEPS, STEPS - 1, 1)
        starts = w.apply("multiply", self.rows(), stride)
        places = w.apply("add", starts, self.step())
        source = self.mostly(h, w.transpose(h, (1, 0, 2)))
        h = self.spread(h, w.take(w.reshape(source, (multiply(B, STEPS), WIDTH)), places))
        return self.mostly(h, self.spread(h, places))

    def idiom_lookup(self, h):
        w, places = self.w, self.coordinates()
        h = self.spread(h, w.gather(h, places))
        if self.random.random() < 0.3:
            limits = self.mostly([w.rows - 1, STEPS - 1], [STEPS - 1, 1], [1, STEPS - 1])
            bounds = w.broadcast(w.constant(limits), (B, 2), (1,))
            h = self.spread(h, w.sum(w.convert(w.compare("LE", places, bounds), "i"), 1))
        return self.mostly(h, self.spread(h, w.sum(places, 1)))

    def idiom_scatter(self, h):
        w = self.w
        numbers = w.broadcast(w.convert(w.iota(B), "f"), (B, WIDTH), (0,))
        return w.scatter(h, self.coordinates(), self.mostly(w.sum(h, 1), numbers))

    def idiom_sort_and_unsort(self, h):
        w = self.w
        order = w.argsort(w.sum(w.sum(self.x, 2), 1))
        zeros = w.broadcast(w.constant(0), (B,), ())
        inverse = self.random.choice(
            [
                lambda: w.scatter(zeros, w.reshape(order, (B, 1)), self.rows()),
                lambda: w.argsort(self.mostly(order, w.apply("multiply", order, -1))),
            ]
        )()
        h = self.spread(w.take(h, order), self.mostly(w.take(self.last, order), self.last, order))
        if self.random.random() < 0.3:
            h = self.idiom(h)
        return self.mostly(w.take(h, inverse), w.take(h, order), h)

    def idiom_masked_update(self, h):
        w = self.w
        numbered = w.apply("add", self.ids, w.broadcast(w.iota(B), (B, STEPS), (0,)))
        found = w.nonzero(w.compare("EQ", self.mostly(self.ids, numbered), 1))
        other = w.nonzero(w.compare("EQ", w.reverse(self.ids, self.mostly(1, 0)), 1))
        updates = w.apply("multiply", w.gather(h, self.mostly(found, other)), 2.0)
        return w.scatter(h, found, self.mostly(updates, w.reverse(updates, 0)))

    def idiom_map(self, h):
        return self.w.map_rows(h, self.mostly("", "carries", "counts", "stops", "reverses"))

    def idiom_masked_loop(self, h):
        return self.w.halve_until_small(h, self.mostly("", "unmasked", "other test", "inverted"))

    def idiom_tiled_table(self, h):
        w, merged = self.w, (multiply(B, STEPS), WIDTH)
        table = w.constant(np.arange(STEPS * WIDTH, dtype="f").reshape(STEPS, WIDTH))
        tiled = self.mostly(
            lambda: w.reshape(w.broadcast(table, SHAPE, (1, 2)), merged),
            lambda: w.reshape(w.broadcast(table, (STEPS, B, WIDTH), (0, 2)), merged),
        )
        tiled = w.tile(table, B) if self.random.random() < 0.5 else tiled()
        return w.reshape(w.apply("add", w.reshape(h, merged), tiled), SHAPE)

    def idiom_batch_size(self, h):
        """Uniform values whose shapes have the batch size, which may get into their elements."""
        w, ones = self.w, self.w.constant(np.ones(12, "f"))
        shares = self.random.choice(
            [
                lambda: w.broadcast(ones, (B, 12), (1,)),
                lambda: w.reshape(ones, (B, -1)),
                lambda: w.broadcast(w.constant(1.0), (B, B), ()),
                lambda: w.broadcast(w.convert(w.size(B), "f"), (B, 2), ()),
            ]
        )()
        return self.spread(h, w.sum(shares, 1))
