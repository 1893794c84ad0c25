"""Exit statuses, and how a command ends early."""

from collections.abc import Callable

SUCCEEDED = 0
FAILED = 1
WRONG_CALL = 2

ON_INTERRUPT: list[Callable[[], None]] = []
"""A command that still has something to say after Ctrl-C puts here what makes it finish."""


class WrongCall(Exception):
    """The arguments ask for something that cannot be done."""
