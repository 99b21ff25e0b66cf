"""The restore pass: what shape has each tensor that `tf.RestoreV2` reads from a checkpoint?

`restore_ops` finds the ops that matter, `inference` propagates each variable's type backwards from
its assignment, and `findings` says why that failed.
"""

from inspector.passes.registry import Pass

PASS = Pass("restore", "What is the shape of each tensor that is restored from a checkpoint?", 4)
