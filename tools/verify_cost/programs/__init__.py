"""The programs: `models` has the networks, and `steps` makes programs of them."""
