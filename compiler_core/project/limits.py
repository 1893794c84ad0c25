"""How much input is read. Every limit lies far above what real applications need."""

FILE_CHARACTERS = 16_000_000
FILE_LINES = 1_000_000
"""Lines of a file itself, and again the lines that all its includes add."""
LINE_CHARACTERS = 1_000_000
"""A line, and also a statement after its lines are joined and its macros expanded."""
INCLUDE_DEPTH = 64
INCLUDES = 50_000
NESTING = 100
"""`#if` inside `#if`, parentheses in a condition, and macros in the arguments of macros."""
MACRO_CHARACTERS = 8_000_000
"""The text that macro expansion may handle for one file."""

WORKSPACE_ENTRIES = 200_000
"""Files and folders that a search of the workspace looks at, the shallowest first."""
WORKSPACE_BYTES = 1_000_000_000
"""Fortran text that a search for modules or procedures reads."""


class LimitExceeded(Exception):
    """The message names the limit."""
