"""The one error that is shown to a user without a traceback."""


class UserError(Exception):
    """A wrong call, setting or file. The message names the cause and what to do about it."""
