"""The ledger of traffic, which the sharding and collectives passes both fill and show.

It is no pass of its own. A `view` groups it by the `attribution` of each collective.
"""
