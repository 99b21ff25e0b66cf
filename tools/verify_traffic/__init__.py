"""Checks the predicted traffic against XLA's GPU pipeline, which compiles for 16 GPUs with none.

Recording needs JAX with its CUDA plugin. Give cases such as `mixer-3`, or a set with seeds, such as
`held-out-0..5` or `tuned-0`.
"""
