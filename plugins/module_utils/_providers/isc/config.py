"""A cluster's entry as ISC dhcpd's configuration."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.addresses import of_family
from ..._core.arguments import LEASE_SECONDS
from ..._dhcp import firmware
from ..._host.dhcp.subnets import gateway_for
from ..._host.entries import DhcpEntry


def block(head: str, lines: list[str]) -> list[str]:
    return [head + " {", *("  " + line for line in lines), "}"]


def hosts(entry: DhcpEntry) -> Iterator[str]:
    lines = []
    for host in entry["reservations"]:
        mac, address, short_name = host["mac"], host["addresses"][0], host["name"].partition(".")[0]
        settings = [f"hardware ethernet {mac};", f"fixed-address {address};", f'option host-name "{short_name}";']
        if gateway := gateway_for(entry, address):
            settings.append(f"option routers {gateway};")
        lines.append(f"host day0-{mac.replace(':', '')} {{ {' '.join(settings)} }}")
    yield from block("group", [*options(entry, None, LEASE_SECONDS), *boot_files(entry), *lines])


def options(entry: DhcpEntry, gateway: str | None, seconds: int) -> Iterator[str]:
    settings = {
        "default-lease-time": seconds,
        "max-lease-time": seconds,
        "option routers": gateway,
        "option domain-name": f'"{entry["cluster"]}"',
        "option domain-name-servers": ", ".join(of_family(entry["nameservers"], 4)),
        "option domain-search": ", ".join(f'"{domain}"' for domain in entry["search"]),
        "option interface-mtu": entry["mtu"],
        "option ntp-servers": ", ".join(of_family(entry["ntp"], 4)),
        "next-server": entry["next_server"],
        "filename": f'"{entry["boot_file"]}"' if entry["boot_file"] else None,
        "option bootfile-name": f'"{entry["boot_file"]}"' if entry["boot_file"] else None,  # or the site's would win
    }
    return (f"{name} {value};" for name, value in settings.items() if value)


def boot_files(entry: DhcpEntry) -> Iterator[str]:
    """A later line overrides an earlier one, and iPXE's is the last."""
    by_firmware = entry.get("boot_files", {})
    for name in (name for name in firmware.FIRMWARES if name in by_firmware):
        if name == firmware.IPXE:
            tests = [f'option user-class = "{firmware.IPXE_USER_CLASS}"']
        else:
            tests = [f"option pxe-system-type = 00:{code:02x}" for code in firmware.ARCHITECTURES[name]]
        vendor = f' option vendor-class-identifier "{firmware.HTTP_VENDOR_CLASS}";' if name == firmware.HTTP else ""
        file = f'filename "{by_firmware[name]}"; option bootfile-name "{by_firmware[name]}";'
        yield f"if {' or '.join(tests)} {{ {file}{vendor} }} # {name}"
