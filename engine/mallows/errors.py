"""Errors whose messages are written for the person who supplied the input."""


class MallowsError(Exception):
    """Base of every error that the engine raises on purpose."""


class DataError(MallowsError, ValueError):
    """The preferences are malformed, contradictory, or too few to fit."""


class OptionError(MallowsError, ValueError):
    """An option is unknown, out of range, or does not suit the model or the data."""


class TooLargeError(MallowsError):
    """The fit would need more memory than the machine has."""


class FormatError(MallowsError):
    """A saved fit is damaged, or comes from a newer version."""


class ConvergenceWarning(UserWarning):
    """A fit ended before its chains agreed."""
