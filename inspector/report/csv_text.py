"""A table as CSV."""

from __future__ import annotations

import csv
import io

from inspector.passes.exhibits import Table
from inspector.wording import printable


def table_csv(table: Table) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_text, row) for row in (table.header, *table.rows))
    return text.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would run a name that begins like a formula."""
    return printable(f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell)
