"""Errors that are shown to the administrator without a traceback."""

from os.path import basename


class UserError(Exception):
    """Something the administrator can put right. Its text names the cause and the remedy."""


def described(problem: BaseException) -> str:
    """An unexpected exception's type and place. Its text is left out, since it may quote the mail."""
    import traceback  # slow to import

    frames = list(traceback.walk_tb(problem.__traceback__))[-3:]
    places = " > ".join(f"{basename(frame.f_code.co_filename)}:{line}" for frame, line in frames)
    cause = f" ({problem.strerror})" if isinstance(problem, OSError) else ""
    return f"{type(problem).__name__}{cause} at {places or 'the milter library'}"
