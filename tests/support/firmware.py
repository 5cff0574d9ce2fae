"""Machines that boot from the network."""

SCRIPT = "http://10.0.0.3/boot%20me.ipxe?mac=${net0/mac}&id=${uuid}"
BY_FIRMWARE = {
    "ipxe": SCRIPT,
    "bios": "undionly.kpxe",
    "uefi": "ipxe.efi",
    "uefi_arm64": "arm64/ipxe.efi",
    "uefi_http": "http://10.0.0.3/ipxe.efi",
}


def boots_from(machine, architecture, *, ipxe=False):
    """Ask for a lease as this firmware would, and return the boot file. HTTP boot needs its vendor class repeated."""
    vendor = "HTTPClient" if architecture == 16 else "PXEClient"
    sending = ["-V", f"{vendor}:Arch:{architecture:05}", "-x", f"0x5d:{architecture:04x}", "-O", "60", "-O", "67"]
    lease = machine.lease(tries=8, sending=sending + (["-x", "0x4d:" + b"iPXE".hex()] if ipxe else []))
    if architecture == 16 and not ipxe:
        assert lease.get("vendor", bytes.fromhex(lease.get("opt60", "")).decode()) == vendor
    file = lease.get("bootfile") or lease.get("boot_file")
    assert not file or lease["siaddr"] == "10.0.0.3"
    return file
