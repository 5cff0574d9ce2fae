"""Installs packages, with apt on Debian and Ubuntu and with dnf on the RHEL family."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from . import commands

INSTALL_SECONDS = 900
INDEX_SECONDS = 600  # for downloading the repositories' lists


def is_debian() -> bool:
    """Return True on Debian and on the distributions that derive from it."""
    return Path("/etc/debian_version").exists()


def has_package_manager() -> bool:
    return commands.exists("apt-get" if is_debian() else "dnf")


def is_install_interrupted() -> bool:
    """Return True if dpkg has left a package half installed. dnf needs no help after an interruption."""
    if not is_debian():
        return False
    has_pending_updates = any(Path("/var/lib/dpkg/updates").glob("[0-9]*"))
    return has_pending_updates or bool(commands.attempt("dpkg", "--audit").output)


def why_not_offered(package: str) -> str | None:
    """Return dnf's error if no enabled repository has the package.

    apt is not asked: it cannot tell without rewriting its lists, and Debian has all that we install.
    """
    if is_debian() or not commands.exists("dnf"):
        return None
    result = commands.attempt("dnf", "--quiet", "list", package, seconds=INDEX_SECONDS)
    return None if result.ok else result.reason


def offered_version(package: str) -> str:
    """Return the version that `install` would bring, without its epoch. It is empty if the host's lists lack it."""
    if is_debian():
        listing, label = commands.attempt("apt-cache", "policy", package), "Candidate:"
    else:
        listing, label = commands.attempt("dnf", "--quiet", "list", package, seconds=INDEX_SECONDS), rf"{package}\.\w+"
    versions = re.findall(rf"^\s*{label}\s+(?:\d+:)?(\d\S*)", listing.output, re.MULTILINE)
    return versions[-1] if versions else ""


def install(packages: Sequence[str]) -> None:
    """Install the packages, and first finish an installation that was interrupted."""
    if not is_debian():
        commands.run("dnf", "install", "-y", *packages, seconds=INSTALL_SECONDS)
        return
    options = ["-o", "DPkg::Lock::Timeout=120", "-o", "Dpkg::Options::=--force-confold", "--no-install-recommends"]
    if is_install_interrupted():
        commands.attempt("dpkg", "--configure", "--pending", "--force-confold", seconds=INSTALL_SECONDS)
        options.append("--fix-broken")
    command = ("apt-get", "install", "-qy", "--no-remove", *options, *packages)
    if not commands.attempt(*command, seconds=INSTALL_SECONDS).ok:
        commands.attempt("apt-get", "update", "-q", seconds=INDEX_SECONDS)
        commands.run(*command, seconds=INSTALL_SECONDS)
