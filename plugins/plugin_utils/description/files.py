"""Reads a file as text, however it was saved."""

from __future__ import annotations

import codecs
from pathlib import Path

from ...module_utils.findings import Refusal
from .tree import Place, too_big

LARGEST = 10 * 1024 * 1024
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# What copying from a web page or a DOS tool leaves behind.
INVISIBLE = {0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None, 0x1A: None}


def read_text(path: Path) -> str:
    try:
        if not path.is_file():
            raise Refusal("input.file", path, "there is no such file", "correct the path")
        with path.open("rb") as file:
            data = file.read(LARGEST + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", "the path is not valid")
        raise Refusal("input.file", path, f"it cannot be read: {reason}", "check its path and permissions") from None
    if len(data) > LARGEST:
        raise too_big(Place(str(path)), "is larger than 10 MB")
    if data.startswith(b"$ANSIBLE_VAULT"):
        raise Refusal("input.file", path, "it is encrypted with Ansible Vault", "point at a decrypted copy")
    content = _decode(data)
    if "\0" in content:
        raise Refusal("input.file", path, "it is not a text file", "save it as YAML, or a node list as CSV")
    return content.translate(INVISIBLE).replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str:
    encoding = next((name for mark, name in BYTE_ORDER_MARKS.items() if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")
