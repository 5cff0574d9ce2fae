"""Refuses option values that could change the meaning of a daemon's configuration.

Options go into the files as they are, so they may only hold characters to which no daemon gives a meaning.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

from .._core.checks import on_host
from .._core.findings import FindingError
from .._dhcp.firmware import FIRMWARES

PLAIN_WORD = re.compile(r"[\w.:/@+=~*-]*", re.ASCII)
PLAIN_TEXT = re.compile(r"[ !#-\[\]-~]*")  # printable ASCII, without the double quote and the backslash
PLAIN_URL = re.compile(r"[\w.:/@+=~?&%${}-]*", re.ASCII)
URL_OPTIONS = ("boot_file", *FIRMWARES)
# A reason is cleaned where it is written. The others never reach a daemon's files.
UNCHECKED_OPTIONS = ("reason", "inventory_name", "placements")


def require_plain(value: object, option: str = "", free_text: Collection[str] = ()) -> None:
    """Check an option's value, and all that is nested in it. The options in `free_text` may hold PLAIN_TEXT."""
    if option in UNCHECKED_OPTIONS:
        return
    if isinstance(value, Mapping):
        for name, inner in value.items():
            require_plain(name)
            require_plain(inner, option if option in free_text else name, free_text)
    elif isinstance(value, list):
        for inner in value:
            require_plain(inner, option, free_text)
    elif isinstance(value, str) and not _allowed_in(option, free_text).fullmatch(value):
        raise FindingError(on_host.UNSAFE_CHARACTERS.about(option or ascii(value)))


def _allowed_in(option: str, free_text: Collection[str]) -> re.Pattern[str]:
    if option in free_text:
        return PLAIN_TEXT
    return PLAIN_URL if option in URL_OPTIONS else PLAIN_WORD
