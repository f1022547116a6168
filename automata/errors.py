"""The ways in which a question can go unanswered. Each has its own exit status in the command."""

from collections.abc import Iterator
from contextlib import contextmanager


class OnpsError(Exception):
    """Base of every error that this package raises on purpose."""


class InputError(OnpsError, ValueError):
    """Bad input, or a question that makes no sense for it. The message has the place and cause."""


class LimitError(OnpsError):
    """A stated limit or a budget was reached. The message names it."""


class UndecidedError(OnpsError):
    """The question is well posed, and the method used does not settle it."""


class AmbiguityWarning(UserWarning):
    """Input has two readings. The message says which was taken, and how to get the other."""


@contextmanager
def errors_in(place: object) -> Iterator[None]:
    """Put the place, such as a file's name, before the message of a refusal."""
    try:
        yield
    except (InputError, LimitError) as error:
        raise type(error)(f"{place}: {error}") from None


def at(line: int, column: int, cause: str) -> InputError:
    """The error for a place in a text. Lines and columns count from 1."""
    return InputError(f"line {line}, column {column}: {cause}")


def at_offset(text: str, offset: int, cause: str) -> InputError:
    """The same for a position in a string."""
    return at(text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset), cause)
