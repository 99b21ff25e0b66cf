"""The ways in which a definition declines an op. Any other exception is a bug of ours."""

from __future__ import annotations


class OpError(Exception):
    """The message is a clause in lower case, to follow "In this `add`, "."""


class NotUnderstoodError(OpError):
    """The op may be valid, but something that it needs is not known, such as an operand's rank."""


class UnknownSettingError(NotUnderstoodError):
    """An operand that gives sizes or axes has a length that is only known at run time."""

    def __init__(self, message: str, operand: int = 0) -> None:
        super().__init__(message)
        self.operand = operand


class InvalidOpError(OpError):
    """The op breaks a rule of its format. `code` is that of the finding."""

    code = "ill-formed"


class MissingAttributeError(InvalidOpError):
    """The op lacks an attribute that its format requires."""

    def __init__(self, name: str) -> None:
        super().__init__(f"the attribute `{name}` is missing")


class MismatchError(InvalidOpError):
    """The op's types and attributes contradict one another."""

    code = "shape-mismatch"
