"""Our files on a host, and a rehearsal copy for a daemon's checker."""

from __future__ import annotations

import fcntl
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Optional

from .._core.ownership import OwnershipMarker

Edits = Mapping[str, Optional[str]]  # by path; None removes the file
NOTICE = "Written by the Ansible collection day0.network, which undoes edits."
STAGE_PREFIX = ".day0-stage-"


def read(path: str | Path) -> str | None:
    """Every byte survives a read and a write, whatever the encoding and line ends."""
    try:
        return Path(path).read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return None


def current_umask() -> int:
    """Return the umask of this process. Python can only read it by setting another, so a strict one stands in."""
    umask = os.umask(0o077)
    os.umask(umask)
    return umask


def write(path: str | Path, text: str | None, umask: int | None = None) -> None:
    """Replace a file in one step, keeping its owner and mode; or remove it, with our folders that it leaves empty.

    Without `umask`, a new file is readable by everyone, as a daemon's files must be.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.day0")
    if text is None:
        for file in (draft, target):
            if file.exists():  # a read-only folder refuses even to remove what it does not have
                file.unlink(missing_ok=True)
        _remove_our_empty_folders(target)
        return
    for folder in reversed(target.parents):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755 if umask is None else 0o777 & ~umask)
    lock = os.open(target.parent, os.O_RDONLY)
    try:
        with suppress(OSError):  # NFS does not lock folders
            fcntl.flock(lock, fcntl.LOCK_EX)  # two runs at once would share the draft
        _replace(target, draft, text, umask)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        os.close(lock)


def _remove_our_empty_folders(removed: Path) -> None:
    for folder in removed.parents:
        if "day0" not in folder.parts and not folder.name.endswith(".service.d"):
            return
        try:
            folder.rmdir()
        except OSError:
            return


def _replace(target: Path, draft: Path, text: str, umask: int | None) -> None:
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text.encode(errors="surrogateescape"))
        os.fsync(file.fileno())
    if target.exists():
        before = target.stat()
        os.chown(draft, before.st_uid, before.st_gid)
        draft.chmod(before.st_mode & ~(umask or 0))
        with suppress(OSError, AttributeError):
            os.setxattr(draft, "security.selinux", os.getxattr(target, "security.selinux"))
    else:
        draft.chmod(0o644 if umask is None else 0o666 & ~umask)
    draft.replace(target)


def marked(mark: OwnershipMarker | str, lines: Sequence[str], comment: str = "#", end: str = "") -> str:
    return "\n".join([f"{comment} {mark}{end}", f"{comment} {NOTICE}{end}", *lines, ""])


def first_comment(text: str) -> str:
    return text.partition("\n")[0].lstrip("#;/<!- ").removesuffix(" -->")


def as_comment(text: str) -> str:
    """Free text, safe after any daemon's comment sign and within its quotes."""
    return re.sub(r"[^A-Za-z0-9 ,.:/()'_-]", "?", text)[:100]


@contextmanager
def staged(roots: Sequence[str], edits: Edits, parent: str | None = None) -> Iterator[str]:
    """A copy of these files and folders with the edits made, and paths among them redirected. Yields its prefix."""
    if parent:
        for left_by_a_killed_run in Path(parent).glob(f"{STAGE_PREFIX}*"):  # we hold the host's lock
            shutil.rmtree(left_by_a_killed_run)
    texts = {str(path): read(path) for root in roots for path in _files_in(Path(root))}
    texts.update(edits)
    references = re.compile("|".join(re.escape(root) for root in sorted(roots, key=len, reverse=True)))
    with tempfile.TemporaryDirectory(prefix=STAGE_PREFIX, dir=parent) as stage:
        for root in roots:
            if os.path.isdir(root):
                Path(stage + root).mkdir(parents=True, exist_ok=True)
        for path, text in texts.items():
            if text is not None:
                Path(stage + path).parent.mkdir(parents=True, exist_ok=True)
                redirected = references.sub(lambda match: stage + match[0], text)
                Path(stage + path).write_bytes(redirected.encode(errors="surrogateescape"))
        yield stage


def _files_in(root: Path) -> list[Path]:
    """Unlike `rglob`, `walk` passes over a folder that someone removes meanwhile."""
    below = (Path(folder, name) for folder, __, names in os.walk(root) for name in names)
    return [path for path in (root, *below) if path.is_file()]
