"""The error that the command line prints as one line, without a traceback."""


class UserError(Exception):
    """Invalid input or a missing resource. The message names the cause and how to fix it."""
