"""How much input is analysed. Every limit lies above what real applications need.

docs/fortran.md states them, in this order.
"""

FILE_CHARACTERS = 16_000_000
FILE_LINES = 1_000_000
LINE_CHARACTERS = 1_000_000
"""A line, and also a directive or statement with its lines joined, before and after macros are expanded."""
STATEMENT_LINES = 100_000
INCLUDE_DEPTH = 64
INCLUDES = 50_000
INCLUDED_CHARACTERS = 32_000_000
INCLUDED_LINES = 1_000_000
INCLUDED_CODE_LINES = 250_000
"""Comments and skipped code cost little, and are most of what real files include."""
NESTING = 100
"""`#if` inside `#if`, parentheses in a condition, and macros in the arguments of macros."""
MACRO_CHARACTERS = 8_000_000
"""The text that macro expansion may handle for one file."""

# These keep every recursive reader of a tree far from the end of the stack.
PARENTHESES = 200
EXPRESSION_DEPTH = 500
OPERATIONS = 5000
"""Those that each need the result of the one before, as in a sum."""
CONSTRUCT_DEPTH = 128
"""Constructs in constructs, and in a kernel types in types."""
CHAIN = 1000
"""The stack has room for this many links, and usually for more: they are not counted."""
COMPONENTS = 10_000

EXPONENT = 128
"""In a constant power of integers. No kind could hold the result of a larger one."""
FOLDED_ELEMENTS = 100_000
"""Elements or characters in the value of a constant."""
DIAGNOSTICS = 1000

WORKSPACE_ENTRIES = 200_000
"""Files and folders that a search of the workspace looks at, the shallowest first."""
WORKSPACE_BYTES = 1_000_000_000
"""Fortran text that a search for modules or procedures reads."""
CALL_GRAPH_FILES = 3000
"""In a larger workspace, callers and external procedures join the call graph only within one folder."""

CHAIN_TOO_LONG = f"a chain of modules, constants or calls is longer than the limit of {CHAIN:,}"
"""What a `RecursionError` means."""


class LimitExceeded(Exception):
    """The message names the limit."""


def check_length(what: str, characters: int) -> None:
    if characters > LINE_CHARACTERS:
        raise LimitExceeded(f"{what} is longer than {LINE_CHARACTERS:,} characters")
