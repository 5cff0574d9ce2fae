"""One bench for each provider: how to run it for real, and how to look at the result without the collection's code."""

from .daemons import Bind, DnsmasqDhcp, DnsmasqDns, HAProxy, Isc, Kea
from .el import ON_EL
from .installers import AssistedInstaller, InstallerFolder
from .nodes import Firewalld, Nftables, Sysctls
from .octavia import Octavia
from .openstack import Designate, Ports, SecurityGroups
from .proxmox import PROXMOX
from .routers import OpnSenseDhcp, OpnSenseDns, OpnSenseDnsmasqDhcp, OpnSenseDnsmasqDns, PfSenseDhcp, PfSenseDns
from .vmware import NsxDhcp, NsxFirewall, Vms
from .zones import ActiveDirectory, PowerDns, Rfc2136

BENCHES = (
    *(InstallerFolder, AssistedInstaller),
    *(Nftables, Firewalld, Sysctls),
    *(DnsmasqDhcp, Kea, Isc, DnsmasqDns, Bind, HAProxy, Rfc2136, ActiveDirectory, PowerDns),
    *ON_EL,
    *PROXMOX,
    *(PfSenseDhcp, PfSenseDns, OpnSenseDhcp, OpnSenseDns, OpnSenseDnsmasqDhcp, OpnSenseDnsmasqDns),
    *(Vms, NsxFirewall, NsxDhcp),
    *(SecurityGroups, Ports, Designate, Octavia),
)
