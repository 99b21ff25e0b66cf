"""The layers and weights that several models share."""

from __future__ import annotations

import jax.numpy as jnp
from jax import lax, nn

TOKENS = {"tokens": "#batch seq", "labels": "#batch seq"}
ATTENTION = {
    **dict.fromkeys(("l_q", "l_k", "l_v"), "layer embed heads head"),
    "l_out": "layer heads head embed",
    "l_scale": "layer embed_",
}
FEED_FORWARD = {"l_up": "layer embed mlp", "l_down": "layer mlp embed"}


def rms_norm(x, scale):
    wide = x.astype(jnp.float32)
    return (wide * lax.rsqrt((wide**2).mean(-1, keepdims=True) + 1e-6)).astype(x.dtype) * scale


def cross_entropy(logits, labels):
    scores = nn.log_softmax(logits.astype(jnp.float32))
    return -jnp.take_along_axis(scores, labels[..., None], -1).mean()


def convolve(x, kernel, stride=1, **more):
    numbers = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(
        x, kernel, (stride, stride), "SAME", dimension_numbers=numbers, **more
    )


def _rotated(x):
    angles = jnp.arange(x.shape[1])[:, None, None] * 0.5 ** jnp.arange(x.shape[-1] // 2)
    first, second, cos, sin = *jnp.split(x, 2, -1), jnp.cos(angles), jnp.sin(angles)
    turned = [first * cos - second * sin, second * cos + first * sin]
    return jnp.concatenate(turned, -1).astype(x.dtype)


def self_attention(at, x, w):
    y = rms_norm(x, w["scale"])
    q, k, v = (at(jnp.einsum("bsd,dhk->bshk", y, w[n]), "batch seq heads head") for n in "qkv")
    scores = jnp.einsum("bshk,bthk->bhst", _rotated(q), _rotated(k))
    shares = nn.softmax(jnp.where(jnp.tri(x.shape[1], dtype=bool), scores, -1e9))
    mixed = jnp.einsum("bhst,bthk->bshk", shares, v)
    return at(x + jnp.einsum("bshk,hkd->bsd", mixed, w["out"]), "batch seq embed")
