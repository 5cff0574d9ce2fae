"""Reads and writes files on a host, and makes a temporary copy of them for a daemon's checker."""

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
    """Return a file's text, or None if there is no file. `write` keeps every byte of it, whatever the encoding."""
    try:
        return Path(path).read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return None


def current_umask() -> int:
    """Return the umask of this process. Python can only read it by setting another, so a strict one is set."""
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


def read_only_place(path: str | Path) -> Path | None:
    """Return the file or the folder whose being read-only would make `write` fail, if there is one."""
    target = Path(os.path.realpath(path))
    for place in (_nearest_folder(target), target):
        if place.exists() and not os.access(place, os.W_OK):
            return place
    return None


def full_folder(path: str | Path) -> Path | None:
    """Return the folder that `write` would use, if its disk is full."""
    folder = _nearest_folder(Path(os.path.realpath(path)))
    space = os.statvfs(folder)
    return folder if space.f_blocks and not space.f_bfree else None


def _nearest_folder(target: Path) -> Path:
    return next(folder for folder in target.parents if folder.exists())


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


def marked(marker: OwnershipMarker | str, lines: Sequence[str], comment: str = "#", end: str = "") -> str:
    """Return a file's text, headed by the ownership marker. `comment` and `end` are the format's comment signs."""
    return "\n".join([f"{comment} {marker}{end}", f"{comment} {NOTICE}{end}", *lines, ""])


def first_comment(text: str) -> str:
    """Return the first line of a file without its comment signs. In a file of ours, that is the ownership marker."""
    return text.partition("\n")[0].lstrip("#;/<!- ").removesuffix(" -->")


def as_comment(text: str) -> str:
    """Make free text safe to write after any daemon's comment sign, and within its quotes."""
    return re.sub(r"[^A-Za-z0-9 ,.:/()'_-]", "?", text)[:100]


@contextmanager
def staged(roots: Sequence[str], edits: Edits, parent: str | None = None) -> Iterator[str]:
    """Copy these files and folders to a temporary folder, with the edits made, and yield that folder.

    Where one file names another, its copy names the other's copy. `parent` is for a checker that may read only there.
    """
    if parent:
        for left_by_a_killed_run in Path(parent).glob(f"{STAGE_PREFIX}*"):  # we hold the host's lock
            shutil.rmtree(left_by_a_killed_run)
    texts: dict[str, str | None] = {}
    for root in roots:
        texts.update({str(path): read(path) for path in _files_in(Path(root))})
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
    """Return the files at and below a path. Unlike `rglob`, `os.walk` skips a folder that is removed meanwhile."""
    paths = [root]
    for folder, __, names in os.walk(root):
        paths += [Path(folder, name) for name in names]
    return [path for path in paths if path.is_file()]
