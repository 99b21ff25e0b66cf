"""StableHLO's constraints on replica groups and source-target pairs."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.passes.collectives import codes
from inspector.passes.collectives.errors import ConstraintError
from inspector.passes.collectives.process_grid import GroupMode, IdGroups, ProcessGrid
from inspector.sharding.mesh import repeated
from inspector.wording import counted, listed

_PADDING = -1
_LabelPair = tuple[str | None, str | None]


def without_padding(rows: IdGroups) -> IdGroups:
    """The groups without the -1s with which an all-reduce pads MLIR's matrix of groups."""
    members = (tuple(id_ for id_ in row if id_ != _PADDING) for row in rows)
    return tuple(filter(None, members))


def check_pairs(pairs: IdGroups, mode: GroupMode, grid: ProcessGrid | None) -> None:
    if invalid := [pair for pair in pairs if len(pair) != 2]:
        message = (
            f"lists a row of {counted(len(invalid[0]), 'id')} where a source and a target are "
            "expected"
        )
        raise ConstraintError(codes.MALFORMED, message, "List pairs: [source, target].", "C1")
    for column, (role, label) in enumerate((("source", "C2"), ("target", "C3"))):
        if repeats := sorted(repeated(pair[column] for pair in pairs)):
            message = f"has {_format_ids(repeats, mode)} as a {role} more than once"
            raise ConstraintError(codes.REPEATED, message, f"List each {role} once.", label)
    _check_range([id_ for pair in pairs for id_ in pair], mode, grid, ("C4a", "C4b"))


def check_groups(kind: str, groups: IdGroups, mode: GroupMode, grid: ProcessGrid | None) -> None:
    ids = [id_ for group in groups for id_ in group]
    if repeats := sorted(repeated(ids)):
        raise ConstraintError(codes.REPEATED, f"lists {_format_ids(repeats, mode)} more than once")
    _check_range(ids, mode, grid)
    if kind in ("collective_broadcast", "collective_reduce"):
        return
    _check_cover(ids, mode, grid)
    sizes = sorted({len(group) for group in groups})
    if len(sizes) > 1 and kind != "all_reduce":
        raise ConstraintError(codes.UNEVEN, f"has groups of {listed(list(map(str, sizes)))} ids")


def _check_range(
    ids: list[int], mode: GroupMode, grid: ProcessGrid | None, labels: _LabelPair = (None, None)
) -> None:
    """Check that each id exists. `labels` are for one that is negative and one too large."""
    if negative := sorted({id_ for id_ in ids if id_ < 0}):
        message = f"lists {_format_ids(negative, mode)}, but ids start at 0"
        fix = "List only ids from 0 upwards."
        raise ConstraintError(codes.OUT_OF_RANGE, message, fix, labels[0])
    if grid is None:
        return
    count = grid.count(mode)
    if above := sorted({id_ for id_ in ids if id_ >= count}):
        message = f"lists {_format_ids(above, mode)}, but {_format_extent(mode, grid)}"
        needed = counted(above[-1] + 1, mode.unit)
        fix = f"List only ids below {count}, or run on at least {needed}."
        fix += _mode_hint(above[-1], mode, grid)
        raise ConstraintError(codes.OUT_OF_RANGE, message, fix, labels[1])


def _check_cover(ids: Sequence[int], mode: GroupMode, grid: ProcessGrid | None) -> None:
    """Check that every id is in a group. Without the grid, only a gap can be seen."""
    count = grid.count(mode) if grid else len(ids)
    missing = sorted(set(range(count)).difference(ids))
    if missing and grid:
        message = f"has no group for {_format_ids(missing, mode)}: {_format_extent(mode, grid)}"
        raise ConstraintError(codes.LEFT_OUT, message)
    if missing:
        message = f"lists {mode.unit} {max(ids)} but skips {_format_ids(missing, mode)}"
        raise ConstraintError(codes.OUT_OF_RANGE, message, "List ids from 0 upwards, with no gap.")


def _mode_hint(largest: int, mode: GroupMode, grid: ProcessGrid) -> str:
    """A hint that the mode is wrong, if the id would exist in another mode."""
    if mode is GroupMode.CROSS_REPLICA and largest < grid.partitions:
        return " If the ids are meant as partitions or devices, the op lacks a channel."
    if mode is GroupMode.CROSS_REPLICA_AND_PARTITION and largest < grid.devices:
        return " If the ids are meant as devices, the op lacks `use_global_device_ids`."
    return ""


def _format_ids(ids: Sequence[int], mode: GroupMode) -> str:
    unit = f"{mode.unit}s" if len(ids) > 1 else mode.unit
    return f"{unit} {listed([str(id_) for id_ in ids])}"


def _format_extent(mode: GroupMode, grid: ProcessGrid) -> str:
    count = grid.count(mode)
    text = f"the program has {counted(count, mode.unit)}"
    return f"{text}, 0 to {count - 1}" if count > 1 else text
