"""Rewrites an ONNX model, which is edited as a proto and without its weights.

`fixes` replaces each hardcoded batch size by `expressions`, `editor` puts those into the proto, and
the pass runs again until none is left. `value_info` then updates the shapes that the file declares,
and `storage` writes it with its weights.

`check batch` tries the repair too, and the `onnx` package is slow to import. So its helpers are
imported where they are used, and the commonest repair, of a shape, needs none.
"""
