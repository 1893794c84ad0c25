"""Exit statuses."""

SUCCEEDED = 0
FAILED = 1
WRONG_CALL = 2


class WrongCall(Exception):
    """The arguments ask for something that cannot be done."""
