"""Whole steps in JAX: `models` has the networks, and `plans` shards and lowers them."""
