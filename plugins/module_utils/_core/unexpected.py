"""Reports an exception that no code expected, without the exception's own text, which could hold a secret."""

from __future__ import annotations

import traceback
from pathlib import PurePath

from .checks import common
from .findings import Finding


def unexpected(subject: object, error: Exception) -> Finding:
    """Return an error that names the exception's type, and the last line of this collection that it passed."""
    frames = traceback.extract_tb(error.__traceback__)
    our_frames = [frame for frame in frames if "/plugins/" in frame.filename] or frames
    last = our_frames[-1]
    file = "/".join(PurePath(last.filename).parts[-2:])
    return common.UNEXPECTED_ERROR.about(subject, error=type(error).__name__, file=file, line=last.lineno)
