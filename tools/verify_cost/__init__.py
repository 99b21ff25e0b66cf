"""Checks the cost pass's memory against XLA's GPU back end, which compiles for an H100 with none.

Recording needs the `verify` extra, and the packages `jax-cuda12-plugin`, `jax-cuda12-pjrt` and
`nvidia-cuda-nvcc-cu12`. Give `tuned` or `held-out` for a whole set, or cases such as `vit.train`.
"""
