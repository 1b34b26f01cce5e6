"""The two ways in which a call declines to answer."""


class InputError(ValueError):
    """The input is wrong or past a stated limit. The message names the cause."""


class ConvergenceError(ArithmeticError):
    """The input is valid, but the accuracy asked for could not be confirmed."""
