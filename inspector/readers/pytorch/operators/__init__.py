"""The definition that each operator stands for: one module for each family, found by itself.

An entry covers all the overloads of its operator, its in-place and `out` forms, and a view's
`_copy` form. `signatures` names their arguments.
"""

from __future__ import annotations

from inspector.files.packages import import_modules
from inspector.readers.pytorch.operators.table import AtenTable, aten


def filled_table() -> AtenTable:
    import_modules(__name__)
    return aten
