"""Simulated servers: each is a namespace on a Neutron port, so that real packets cross OVN."""

from __future__ import annotations

from pathlib import Path

from ..machine import Bare
from ..shell import run
from .servers import call


def boot(name: str, port_id: str, mac: str) -> Bare:
    guest = Bare(name)
    cable = guest.create(mac)
    run("ip", "link", "set", cable, "arp", "off")
    Path(f"/proc/sys/net/ipv6/conf/{cable}/disable_ipv6").write_text("1")
    # The user-space datapath does not finish checksums: with offload on, every TCP probe would look blocked.
    guest.run("ethtool", "-K", "eth0", "tx", "off")
    call("ovs-vsctl", "add-port", "br-int", cable, "--", "set", "interface", cable, f"external_ids:iface-id={port_id}")
    return guest


def remove(guest: Bare) -> None:
    call("ovs-vsctl", "del-port", f"v-{guest.name}")
    guest.remove()


def settle() -> None:
    """Wait until what Neutron was told is active in OVN."""
    call("ovn-nbctl", "--timeout=60", "--wait=hv", "sync")
    call("ovs-appctl", "revalidator/wait")
