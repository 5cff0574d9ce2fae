"""Names every host provider, so that Ansible sends it with a visit. Nothing runs this file."""

from __future__ import annotations

from .balancer.haproxy import HAProxy
from .dhcp.dnsmasq import DnsmasqDhcp
from .dhcp.isc import IscDhcp
from .dhcp.kea import Kea
from .dns.bind import Bind
from .dns.dnsmasq import DnsmasqDns
from .firewall.firewalld import Firewalld
from .firewall.nftables import Nftables
from .kernel.offload import Kernel

SHIPPED = (HAProxy, DnsmasqDhcp, IscDhcp, Kea, Bind, DnsmasqDns, Firewalld, Nftables, Kernel)
