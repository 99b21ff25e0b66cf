"""What XLA's GPU pipeline makes of the collectives that the partitioner inserts.

`pipeline` drops those whose `value_numbers` repeat an earlier one's, moves `all_reduces` towards
the ops that need them, and lets the others send less by `narrowing`.
"""
