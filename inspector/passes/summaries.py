"""The summary of a result that is not accepted."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.passes.findings import Finding, Severity


def main_reason(findings: Sequence[Finding]) -> str:
    """What the worst finding says, and how many errors there are if it is not the only one."""
    errors = sum(finding.severity is Severity.ERROR for finding in findings)
    first = findings[0].message
    return f"There are {errors:,} errors. The first is: {first}" if errors > 1 else first
