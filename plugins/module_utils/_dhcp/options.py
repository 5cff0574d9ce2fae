"""Options that the DHCP modules share."""

from typing import Annotated, Optional, TypedDict

from .._core.argument_spec import Option
from .._core.options import HostOptions, SubnetArgument


class ReservationArgument(TypedDict):
    name: Annotated[str, Option("The machine's host name, such as V(master0).")]
    mac: Annotated[
        Optional[str],
        Option(
            "The MAC address of the machine's NIC, such as V(52:54:00:00:00:10). If you leave it out, an existing "
            "reservation keeps its MAC, and no new one is made."
        ),
    ]
    addresses: Annotated[
        list[str], Option("The addresses to reserve, at most one for IPv4 and one for IPv6, such as V([192.0.2.10]).")
    ]


class ReservationsArguments(TypedDict):
    """The reservations of a cluster."""

    reservations: Annotated[
        list[ReservationArgument], Option("The machines that always get the same address.", default=[])
    ]


class DhcpArguments(ReservationsArguments):
    """The reservations, with the DHCP options that the machines get."""

    subnets: Annotated[
        list[SubnetArgument], Option("The networks on which the machines ask for their addresses.", default=[])
    ]
    interface: Annotated[
        Optional[str],
        Option(
            "The name of the server's interface to serve on, such as V(eth1). The default is its interface in "
            "O(subnets), so set this when requests arrive through a DHCP relay."
        ),
    ]
    nameservers: Annotated[
        list[str],
        Option(
            "The addresses of the DNS resolvers that the machines are told to use, such as V([192.0.2.2]).", default=[]
        ),
    ]
    search: Annotated[
        list[str],
        Option("The DNS search domains that the machines are told to use, such as V([okd.example.com]).", default=[]),
    ]
    ntp: Annotated[
        list[str],
        Option(
            "The addresses of the time servers that the machines are told to use. DHCP cannot carry host names here.",
            default=[],
        ),
    ]
    mtu: Annotated[
        Optional[int], Option("The MTU that the machines are told to use, such as V(9000). Without it, none is sent.")
    ]
    pool: Annotated[
        list[str],
        Option(
            "The first and last address of a range for machines that have no reservation, such as V([192.0.2.200, "
            "192.0.2.250]). Without it, the module gives such machines no address.",
            default=[],
        ),
    ]
    next_server: Annotated[
        Optional[str],
        Option("The address of the server that the machines load O(boot_file) from when they boot by PXE."),
    ]
    boot_file: Annotated[
        Optional[str], Option("The file that the machines load when they boot by PXE, such as V(pxelinux.0).")
    ]


class BootFilesArgument(TypedDict):
    bios: Annotated[Optional[str], Option("The file for PXE on a PC's BIOS, such as V(undionly.kpxe).")]
    uefi: Annotated[Optional[str], Option("The file for PXE on x86-64 UEFI, such as V(ipxe.efi).")]
    uefi_arm64: Annotated[Optional[str], Option("The file for PXE on 64-bit Arm.")]
    uefi_http: Annotated[Optional[str], Option("The URL for HTTP boot on x86-64 UEFI.")]
    ipxe: Annotated[
        Optional[str],
        Option("The file or URL for iPXE on any firmware. Without it, iPXE is offered its firmware's file."),
    ]


class DhcpServerArguments(DhcpArguments):
    """The same, for a server that can tell kinds of firmware apart."""

    boot_files: Annotated[
        Optional[BootFilesArgument],
        Option(
            "A boot file for each kind of firmware, in place of O(boot_file). A machine of another kind is offered "
            "none.",
            version_added="0.2.0",
        ),
    ]


class HostDhcpOptions(HostOptions, DhcpServerArguments):
    """The options of every DHCP server on a host."""
