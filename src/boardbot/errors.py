"""The error that an operator sees as one line, with no traceback."""


class OperatorError(Exception):
    """Its message names the fix."""
