"""Imports each provider that runs on a host, because Ansible sends a host only the files that it sees imported.

Nothing runs this file. `make docs` writes it from the provider specs.
"""

from __future__ import annotations

from .._providers.bind.provider import BindDns
from .._providers.dnsmasq.dhcp import DnsmasqDhcp
from .._providers.dnsmasq.dns import DnsmasqDns
from .._providers.firewalld.provider import FirewalldProvider
from .._providers.haproxy.provider import HaproxyProvider
from .._providers.isc.provider import IscDhcp
from .._providers.kea.provider import KeaDhcp
from .._providers.nftables.provider import NftablesProvider
from .._providers.sysctls.provider import SysctlsProvider

SHIPPED = (
    BindDns,
    DnsmasqDhcp,
    DnsmasqDns,
    FirewalldProvider,
    HaproxyProvider,
    IscDhcp,
    KeaDhcp,
    NftablesProvider,
    SysctlsProvider,
)
