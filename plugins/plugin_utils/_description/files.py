"""Reads a file as text, however it was saved."""

from __future__ import annotations

import json
from pathlib import Path

from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultLib

from ...module_utils._core.findings import FindingError
from .tree import Place, too_big

Vault = VaultLib
LARGEST = 10 * 1024 * 1024
ENCRYPTED = "$ANSIBLE_VAULT"
UNLOCK = "pass its password, with --ask-vault-pass, --vault-password-file or --vault-id"
NO_SECRETS = Vault([])
# What copying from a web page or a DOS tool leaves behind.
INVISIBLE = {0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None, 0x1A: None}


def vault_of(loader: DataLoader) -> Vault:
    """With the secrets that this Ansible command was given."""
    return loader._vault


def read_text(path: Path, vault: Vault) -> str:
    try:
        if not path.is_file():
            raise FindingError(
                "input.file", path, "it is a folder" if path.is_dir() else "there is no such file", "correct the path"
            )
        with path.open("rb") as file:
            data = file.read(LARGEST + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", "the path is not valid")
        raise FindingError(
            "input.file", path, f"it cannot be read: {reason}", "check its path and permissions"
        ) from None
    if len(data) > LARGEST:
        raise too_big(Place(str(path)), "is larger than 10 MB")
    content: str | None = _as_text(data)
    if content and content.lstrip().startswith(ENCRYPTED):
        content = decrypted(content, vault)
    if content is None:
        raise FindingError("input.file", path, "it is encrypted, and no Vault secret of this run opens it", UNLOCK)
    if "\0" in content:
        raise FindingError("input.file", path, "it is not a text file", "save it as YAML, or a node list as CSV")
    return content


def decrypted(encrypted: str, vault: Vault) -> str | None:
    try:
        return _as_text(vault.decrypt("\n".join(encrypted.split())))
    except (AnsibleError, ValueError):
        return None


def _as_text(data: bytes) -> str:
    try:
        content = data.decode(json.detect_encoding(data))  # any of the UTF forms
    except UnicodeDecodeError:
        content = data.decode("cp1252", errors="replace")
    return content.translate(INVISIBLE).replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
