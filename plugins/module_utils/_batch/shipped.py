"""Names every host provider, so that Ansible sends it with a visit. Nothing runs this file."""

from __future__ import annotations

from .._providers.bind.provider import Bind
from .._providers.dnsmasq.dhcp import DnsmasqDhcp
from .._providers.dnsmasq.dns import DnsmasqDns
from .._providers.firewalld.provider import Firewalld
from .._providers.haproxy.provider import HAProxy
from .._providers.isc.provider import IscDhcp
from .._providers.kea.provider import Kea
from .._providers.nftables.provider import Nftables
from .._providers.sysctls.offload import Kernel

SHIPPED = (HAProxy, DnsmasqDhcp, IscDhcp, Kea, Bind, DnsmasqDns, Firewalld, Nftables, Kernel)
