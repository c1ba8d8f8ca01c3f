"""The one kind of error that is shown to the administrator without a traceback."""


class UserError(Exception):
    """Something the administrator can put right. Its text names the cause and the remedy."""
