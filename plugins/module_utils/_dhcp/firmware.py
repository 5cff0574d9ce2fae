"""How a machine that boots from the network tells DHCP what it is (RFC 4578), by the keys of `dhcp.boot_file`."""

from __future__ import annotations

IPXE, HTTP = "ipxe", "uefi_http"
ARCHITECTURES = {"bios": (0,), "uefi": (7, 9), "uefi_arm64": (11,), HTTP: (16,)}  # option 93
FIRMWARES = (*ARCHITECTURES, IPXE)
IPXE_USER_CLASS = "iPXE"  # it also sends the architecture that it runs on
HTTP_VENDOR_CLASS = "HTTPClient"  # the firmware ignores an offer that does not repeat it
