"""Programs that index, reorder or loop over the rows, each sound one beside its faulty twins."""

import jax.numpy as jnp
from jax import lax, vmap
from jax.numpy import arange, argsort, tanh, where

from tools.verify_batch.programs.parts import rows
from tools.verify_batch.programs.program import Program


def flat(h, steps):
    return h.reshape(-1, h.shape[-1])[rows(h) * h.shape[1] + steps]


def first_pad(ids):
    return (ids == 0).argmax(1)


def by_length(x, n, step, undo):
    order = argsort(n)
    return undo(step(x[order], n[order]), order)


def scaled(x, n):
    return tanh(x * n[:, None])


def inverted(order):
    return jnp.zeros_like(order).at[order].set(rows(order))


def by_expert(h, gate, experts, undo=argsort):
    tokens = h.reshape(-1, h.shape[-1])
    chosen = lax.top_k(tokens @ gate, 2)[1].ravel()
    order = argsort(chosen)
    outputs = jnp.einsum("ti,tio->to", tokens[order // 2], experts[chosen[order]])
    return outputs[undo(order)].reshape(*h.shape[:2], 2, -1).sum(2)


def halved(v):
    def step(state):
        return state[0] * 0.5, state[1] + 1

    return lax.while_loop(lambda state: abs(state[0]).sum() > 0.5, step, (v, 0))


def until_all_are_small(x, step):
    def large(h):
        return abs(h).sum(1, keepdims=True) > 0.5

    return lax.while_loop(lambda h: large(h).any(), lambda h: step(large(h), h), x)


def row_by_row(x, step):
    return lax.fori_loop(0, len(x), lambda i, y: y.at[i].set(step(x[i], y, i)), jnp.zeros_like(x))


INDEXING = {
    "flat_first_pad": Program("bx5x6 bx5:i", lambda h, ids: flat(h, first_pad(ids))),
    "flat_before_pad": Program("bx5x6 bx5:i", lambda h, ids: flat(h, first_pad(ids) - 1), 1),
    "flat_modulo": Program("bx5x6 bx5:i", lambda h, ids: flat(h, (first_pad(ids) - 1) % 5)),
    "flat_clamped": Program("bx5x6 b:i", lambda h, n: flat(h, jnp.clip(n - 1, 0, 4))),
    "flat_count": Program("bx2x6 bx2:i", lambda h, ids: flat(h, (ids != 0).sum(1)), 1),
    "flat_last": Program("bx5x6", lambda h: flat(h, -1), 1),
    "flat_filled": Program(
        "bx5x6 bx5:i", lambda h, ids: jnp.take(h.reshape(-1, 6), rows(h) * 5 + first_pad(ids), 0)
    ),
    "flat_written": Program(
        "bx5 bx5:i",
        lambda z, ids: z.ravel().at[rows(z) * 5 + first_pad(ids)].set(0).reshape(z.shape),
    ),
    "before_pad": Program("bx5x6 bx5:i", lambda h, ids: h[rows(h), first_pad(ids) - 1]),
    "rows_compared": Program("bx5 b:i", lambda z, y: z[rows(z), y] * (rows(z) <= 1), 1),
    "unsorted": Program("bx6 b", lambda x, n: by_length(x, n, scaled, lambda y, o: y[argsort(o)])),
    "unsorted_by_inverse": Program(
        "bx6 b", lambda x, n: by_length(x, n, scaled, lambda y, o: y[inverted(o)])
    ),
    "unsorted_by_scatter": Program(
        "bx6 b", lambda x, n: by_length(x, n, scaled, lambda y, o: jnp.zeros_like(y).at[o].set(y))
    ),
    "sorted_twice": Program("bx6 b", lambda x, n: by_length(x, n, scaled, lambda y, o: y[o]), 1),
    "half_sorted": Program(
        "bx6 b",
        lambda x, n: by_length(x, n, lambda y, _: scaled(y, n), lambda y, o: y[argsort(o)]),
        1,
    ),
    "ranked": Program("bx6 b", lambda x, n: scaled(x, argsort(argsort(n))), 1),
    "sorted_experts": Program("bx3x6 6x4 4x6x6", by_expert),
    "shuffled_experts": Program("bx3x6 6x4 4x6x6", lambda *a: by_expert(*a, lambda o: o), 1),
    "mapped_pairs": Program(
        "bx6 bx6", lambda x, y: lax.map(lambda r: (r[0] @ r[1], -r[1]), (x, y))
    ),
    "mapped_branches": Program(
        "bx6", lambda x: lax.map(lambda r: lax.cond(r.sum() > 0, tanh, jnp.sort, r), x)
    ),
    "mapped_loops": Program("bx6", lambda x: lax.map(halved, x)),
    "mapped_with_numbers": Program(
        "bx6", lambda x: lax.map(lambda r: r[0] * r[1], (x, rows(x))), 1
    ),
    "mapped_against_all": Program("bx6", lambda x: lax.map(lambda r: (x @ r).max(), x), 1),
    "mapped_and_summed": Program(
        "bx6", lambda x: lax.scan(lambda c, r: (c + r, tanh(r)), jnp.zeros(6), x), 1
    ),
    "row_by_row": Program("bx6", lambda x: row_by_row(x, lambda r, y, i: tanh(r))),
    "row_after_row": Program("bx6", lambda x: row_by_row(x, lambda r, y, i: r + y[i - 1]), 1),
    "vmapped_counting": Program("bx6", vmap(halved)),
    "masked_by_hand": Program(
        "bx6", lambda x: until_all_are_small(x, lambda on, h: where(on, h / 2, h))
    ),
    "not_masked": Program("bx6", lambda x: until_all_are_small(x, lambda on, h: h / 2), 1),
    "tiled_heads": Program(
        "bx3x6 3x6", lambda q, t: (q.reshape(-1, 6) * jnp.tile(t, (q.shape[0], 1))).reshape(q.shape)
    ),
    "repeated_heads": Program(
        "bx3x6 3x6", lambda q, t: (q.reshape(-1, 6) * t.repeat(q.shape[0], 0)).reshape(q.shape), 1
    ),
    "repeated_rows": Program("bx6", lambda x: tanh(x.repeat(2, 0)).reshape(-1, 12)),
    "taken_along": Program(
        "bx5x6 bx1x6:i", lambda h, at: jnp.take_along_axis(h, at + arange(6) % 2, 1)
    ),
}
