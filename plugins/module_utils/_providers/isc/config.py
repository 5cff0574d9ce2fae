"""Renders DHCP states as ISC dhcpd's configuration."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from ipaddress import ip_network

from ..._core.addresses import of_family
from ..._dhcp import firmware
from ..._dhcp.leases import LEASE_SECONDS, POOL_LEASE_SECONDS
from ..._host.dhcp.state import DhcpState, gateway_for


def hosts(state: DhcpState) -> list[str]:
    """Return a group with one cluster's reservations and their options."""
    lines = []
    for node in state["reservations"]:
        mac, address, short_name = node["mac"], node["addresses"][0], node["name"].partition(".")[0]
        settings = [f"hardware ethernet {mac};", f"fixed-address {address};", f'option host-name "{short_name}";']
        gateway = gateway_for(state, address)
        if gateway:
            settings.append(f"option routers {gateway};")
        lines.append(f"host day0-{mac.replace(':', '')} {{ {' '.join(settings)} }}")
    return _block("group", [*_options(state, None, LEASE_SECONDS), *_boot_files(state), *lines])


def subnet(cidr: str, pool: list[str], states: Sequence[DhcpState]) -> list[str]:
    """Return a subnet's declaration. Unless it has a pool, it ignores the clients that are not reserved."""
    lines = ["not authoritative;"]
    if pool:
        owner = next(state for state in states if state["pool"] == pool)
        lines += [f"range {' '.join(pool)};", *_options(owner, gateway_for(owner, pool[0]), POOL_LEASE_SECONDS)]
        boot_files = list(_boot_files(owner))
        if boot_files:  # without the condition, another cluster's nodes would inherit them from the subnet
            lines += _block("if not known", boot_files)
    else:
        lines.append("ignore unknown-clients;")
    network = ip_network(cidr)
    return _block(f"subnet {network.network_address} netmask {network.netmask}", lines)


def _block(head: str, lines: list[str]) -> list[str]:
    return [head + " {", *("  " + line for line in lines), "}"]


def _options(state: DhcpState, gateway: str | None, lease_seconds: int) -> list[str]:
    boot_file = f'"{state["boot_file"]}"' if state["boot_file"] else None
    settings = {
        "default-lease-time": lease_seconds,
        "max-lease-time": lease_seconds,
        "option routers": gateway,
        "option domain-name": f'"{state["cluster"]}"',
        "option domain-name-servers": ", ".join(of_family(state["nameservers"], 4)),
        "option domain-search": ", ".join(f'"{domain}"' for domain in state["search"]),
        "option interface-mtu": state["mtu"],
        "option ntp-servers": ", ".join(of_family(state["ntp"], 4)),
        "next-server": state["next_server"],
        "filename": boot_file,
        "option bootfile-name": boot_file,  # or an unmanaged option 67 would win
    }
    return [f"{name} {value};" for name, value in settings.items() if value]


def _boot_files(state: DhcpState) -> Iterator[str]:
    """Yield a condition for each firmware. A later one overrides an earlier one."""
    for name, file in firmware.boot_files_in_order(state.get("boot_files")).items():
        if name == firmware.IPXE:
            tests = [f'option user-class = "{firmware.IPXE_USER_CLASS}"']
        else:
            tests = [f"option pxe-system-type = 00:{code:02x}" for code in firmware.ARCHITECTURES[name]]
        settings = f'filename "{file}"; option bootfile-name "{file}";'
        if name == firmware.HTTP:
            settings += f' option vendor-class-identifier "{firmware.HTTP_VENDOR_CLASS}";'
        yield f"if {' or '.join(tests)} {{ {settings} }} # {name}"
