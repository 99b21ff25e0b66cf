"""The sizes that layout assumes and that drawing keeps to, in pixels at 100% zoom.

Layout has no fonts, so it assumes a width per character. Drawing elides what does not fit.
"""

from __future__ import annotations

TITLE_FONT = 13
"""Sans-serif. Titles are bold, and details are not."""
TYPE_FONT = 12
"""Monospace."""
SMALL_FONT = 11
"""Sans-serif for badges, notes, stubs and edge labels; monospace for chips."""

TITLE_CHAR_WIDTH = 8.0
DETAIL_CHAR_WIDTH = 7.0
TYPE_CHAR_WIDTH = 7.3
SMALL_CHAR_WIDTH = 6.7

PADDING = 11
"""Between a box's sides and its text."""
GAP = 7
"""Between two things on one line."""
BOX_HEIGHT = 48
"""Of a box's two lines of text. Rows of chips may follow."""
TITLE_MIDDLE = 15
TYPE_MIDDLE = 34
"""From a box's top to the middle of each line."""
MIN_BOX_WIDTH = 190
MARKER_WIDTH = 14
"""The triangle before the title of whatever opens and closes."""
STACK_OFFSET = 4
"""How far each of the two cards behind a stack sticks out of its rectangle, right and down."""

BADGE_HEIGHT = 17
BADGE_PADDING = 8
"""A badge is at the right of the first line, and this much wider than its text on each side."""
MIN_BADGE_WIDTH = 60
THUMBNAIL_WIDTH = 46
THUMBNAIL_HEIGHT = 34
"""A thumbnail is at the right of both lines, and a badge goes to its left."""

CHIP_HEIGHT = 17
CHIP_PADDING = 5
CHIP_GAP = 4
CHIP_THUMBNAIL_WIDTH = 16
"""At the right end of a chip that has one."""

PILL_HEIGHT = 22
PILL_PADDING = 11
"""Stubs and edge labels."""

OUTLINE_PADDING = 16
OUTLINE_HEADER = 30
"""From an outline's top to what is inside it."""

COLUMN_GAP = 24
ROW_GAP = 32
MARGIN = 24

ROWS_PER_SCREEN = 11.2
"""Rows of boxes that can be read at once, in a window of the default size."""
SMALL_SCENE = 32
SMALL_SCENE_HEIGHT = 1300
"""That window shows a scene of so few boxes whole, if it is no taller than this."""
