"""Reads a file as text, however it was saved, and decrypts it if Ansible Vault encrypted it."""

from __future__ import annotations

from pathlib import Path

from ansible.errors import AnsibleError
from ansible.parsing.vault import VaultLib

from ...module_utils._core.checks import input_files
from ...module_utils._core.findings import FindingError
from ...module_utils._core.libraries import missing_library

try:
    import charset_normalizer

    HAS_CHARSET_NORMALIZER = True
except ImportError:
    HAS_CHARSET_NORMALIZER = False

Vault = VaultLib
NO_SECRETS = Vault([])
VAULT_HEADER = "$ANSIBLE_VAULT"
MAX_MEGABYTES = 10
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024
ENCODINGS = ["utf_8", "utf_16", "utf_16_be", "utf_16_le", "utf_32", "utf_32_be", "utf_32_le", "cp1252"]
# What copying from a web page or a DOS tool leaves behind, and what each becomes.
INVISIBLE_CHARACTERS = {"\xa0": " ", "\u202f": " ", "\u200b": "", "\ufeff": "", "\x1a": ""}
LINE_ENDINGS = {"\r\r\n": "\n", "\r\n": "\n", "\r": "\n"}


def read_text(path: Path, vault: Vault) -> str:
    """Return a file's text, with Unix line endings. Raise FindingError if it cannot be read."""
    content = _decode(_read_bytes(path))
    if content and content.lstrip().startswith(VAULT_HEADER):
        content = decrypt(content, vault)
        if content is None:
            raise FindingError(input_files.ENCRYPTED.about(path))
    if content is None or "\0" in content:
        raise FindingError(input_files.NOT_TEXT.about(path))
    return content


def decrypt(encrypted: str, vault: Vault) -> str | None:
    """Return the clear text, or None if no secret of the vault opens it."""
    try:
        return _decode(vault.decrypt("\n".join(encrypted.split())))
    except (AnsibleError, ValueError):
        return None


def _read_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise FindingError(input_files.IS_A_FOLDER.about(path))
        if not path.is_file():
            raise FindingError(input_files.NOT_FOUND.about(path))
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FindingError(input_files.UNREADABLE.about(path, error=error.strerror)) from None
    except ValueError:
        raise FindingError(input_files.INVALID_PATH.about(path)) from None
    if len(data) > MAX_BYTES:
        raise FindingError(input_files.TOO_LARGE.about(path, megabytes=MAX_MEGABYTES))
    return data


def _decode(data: bytes) -> str | None:
    """Return bytes as clean text, or None if they are in none of the encodings."""
    if not HAS_CHARSET_NORMALIZER:
        raise missing_library("charset-normalizer")
    # The default threshold is for prose, and rejects some configuration files for their many symbols.
    # `preemptive_behaviour` would trust a line such as `encoding: cp1252`, which here is only data.
    matches = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    # The best match comes first, but UTF-8 wins if it is one. With a lone `€` or `→`, cp1252 can score a little better.
    match = min(matches, key=lambda candidate: candidate.encoding != "utf_8", default=None)
    if match is None:
        return None
    content = str(match)
    for old, new in (INVISIBLE_CHARACTERS | LINE_ENDINGS).items():
        content = content.replace(old, new)
    return content
