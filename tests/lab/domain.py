"""Samba as an Active Directory domain controller, in the place of the services host. domain.sh makes its domain."""

from __future__ import annotations

from . import hosts, images
from .machine import Bare, Controller
from .shell import run, shared_root, wait_for

ADDRESS, NAME, REALM = "10.0.0.2", "dc1.example.com", "EXAMPLE.COM"
PASSWORD = "Canary-for-the-lab-1"  # of every account


class DomainController(Bare):
    def __init__(self) -> None:
        super().__init__("dc1")
        self.root = shared_root(images.DOMAIN.require(), self.name)

    def prefix(self) -> list[object]:
        return ["nsenter", f"--net=/run/netns/{self.name}", "chroot", self.root]

    def start(self, seconds_ahead: int = 0, has_kdc: bool = True) -> None:
        """Start only Samba's DNS server and its KDC."""
        hosts.plug(self.name, f"{ADDRESS}/24")
        run("ip", "neighbour", "flush", "dev", "lab0")
        clock = ("faketime", "-f", f"{seconds_ahead:+}") if seconds_ahead else ()
        services = "dns kdc" if has_kdc else "dns"
        self.detach(*clock, "samba", "--foreground", "--model=single", f"--option=server services = {services}")
        wait_for("Samba", lambda: Controller().dig(ADDRESS, NAME) and (":88 " in self.sh("ss -ltn")) == has_kdc)

    def stop(self) -> None:
        self.remove()
        run("ip", "neighbour", "flush", "dev", "lab0")

    def keytab(self, user: str) -> str:
        return str(self.root / f"root/{user}.keytab")
