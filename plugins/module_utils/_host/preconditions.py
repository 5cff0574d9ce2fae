"""Finds, before the first write, why a host could not take our files or packages."""

from __future__ import annotations

from collections.abc import Iterable

from .._core.checks import on_host
from .._core.findings import Check, Finding
from . import files, packages
from .state import is_any_change_unfinished


def for_writing(paths: Iterable[str], host: str, section: str) -> list[Finding]:
    """Return an error for each read-only place and each full disk among those that the files would go to."""
    errors = []
    for path in paths:
        read_only, full = files.read_only_place(path), files.full_folder(path)
        if read_only:
            errors.append(on_host.READ_ONLY.about(host, section=section, path=read_only))
        elif full:
            errors.append(on_host.DISK_FULL.about(host, section=section, path=full))
    return list(dict.fromkeys(errors))


def for_installing(missing: Iterable[str], host: str, section: str, not_found: Check) -> list[Finding]:
    """Return an error for each reason why these packages cannot be installed."""
    names = list(dict.fromkeys(missing))
    errors = []
    if not packages.has_package_manager():
        errors.append(on_host.NO_PACKAGE_MANAGER.about(host, section=section, packages=names))
    elif not is_any_change_unfinished() and packages.is_install_interrupted():
        errors.append(on_host.UNFINISHED_INSTALLATION.about(host, section=section, packages=names))
    for name in names:
        error = packages.why_not_offered(name)
        if error:
            errors.append(not_found.about(host, section=section, package=name, error=error))
    return errors
