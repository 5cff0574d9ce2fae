"""How a machine that boots from the network tells DHCP which firmware it has (RFC 4578).

The names of the firmwares are the keys of `dhcp.boot_file`.
"""

from __future__ import annotations

from collections.abc import Mapping

IPXE, HTTP = "ipxe", "uefi_http"
ARCHITECTURES = {"bios": (0,), "uefi": (7, 9), "uefi_arm64": (11,), HTTP: (16,)}  # the values of option 93
FIRMWARES = (*ARCHITECTURES, IPXE)
IPXE_USER_CLASS = "iPXE"  # iPXE also sends the architecture that it runs on, so it matches two firmwares
HTTP_VENDOR_CLASS = "HTTPClient"  # the firmware ignores an offer that does not repeat this


def boot_files_in_order(by_firmware: Mapping[str, object] | None) -> dict[str, str]:
    """Return the file of each firmware that has one. iPXE comes last, for servers in which the later match wins."""
    ordered = {}
    for name in FIRMWARES:
        file = (by_firmware or {}).get(name)
        if file:
            ordered[name] = str(file)
    return ordered
