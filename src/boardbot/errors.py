"""The error that an operator sees as one line, with no traceback."""


class OperatorError(Exception):
    """A fault in the operator's set-up. Its message names the fix."""
