"""Imports each provider that runs on a host, because Ansible sends a host only the files that it sees imported.

Nothing runs this file. `make docs` writes it from the provider specs.
"""

from __future__ import annotations

from .._providers.bind.provider import BindDns
from .._providers.dnsmasq.dhcp import DnsmasqDhcp
from .._providers.dnsmasq.dns import DnsmasqDns
from .._providers.firewalld.provider import Firewalld
from .._providers.haproxy.provider import HAProxy
from .._providers.isc.provider import IscDhcp
from .._providers.kea.provider import KeaDhcp
from .._providers.nftables.provider import Nftables
from .._providers.sysctls.offload import Kernel

SHIPPED = (
    BindDns,
    DnsmasqDhcp,
    DnsmasqDns,
    Firewalld,
    HAProxy,
    IscDhcp,
    KeaDhcp,
    Nftables,
    Kernel,
)
