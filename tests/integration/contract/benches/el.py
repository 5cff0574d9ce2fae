"""The host providers again, on a host that passes for RHEL 9."""

import pytest

from lab import flavours
from support.name_servers import ZONE_HEAD

from ..topics import Topic
from . import daemons, nodes


class OnEl:
    variant, marks = "-el", pytest.mark.el
    in_every_run = (Topic.FIRST_RUN,)
    # These spend minutes on logic that no distribution changes.
    left_out = (
        Topic.UPGRADE,
        Topic.UPGRADE_FROM_FIRST_RELEASE,
        Topic.RUNNING_CLUSTER,
        Topic.INTERRUPTION,
        Topic.INTERRUPTION_ON_NEW_HOST,
        Topic.SCALE,
        Topic.NO_GAP,
        Topic.OTHER_RUNS,
    )

    def prepare(self):
        super().prepare()
        flavours.as_el(self.host, epel=True)


class DnsmasqDhcp(OnEl, daemons.DnsmasqDhcp):
    def serving(self, mac, address):
        config = f"interface=eth0\ndhcp-range=10.0.0.0,static\ndhcp-host={mac},{address}\n"
        return self.host.administered({"/etc/dnsmasq.d/site.conf": config}, "dnsmasq")


class DnsmasqDns(OnEl, daemons.DnsmasqDns):
    def serving(self, number, name):
        config = f"interface=eth0\nptr-record={number}.0.0.10.in-addr.arpa,{name}\n"
        return self.host.administered({"/etc/dnsmasq.d/site.conf": config}, "dnsmasq")


class Isc(OnEl, daemons.Isc):
    unit = "dhcpd"


class Kea(OnEl, daemons.Kea):
    unit = "kea-dhcp4"


class Bind(OnEl, daemons.Bind):
    def drift(self):
        self.host.sh("sed -i /apps/d /var/named/day0/*.zone; systemctl restart day0-named")

    def serving(self, number, name):
        files = {
            "/etc/named.conf": 'options { directory "/var/named"; dnssec-validation no; };\n'
            'zone "0.0.10.in-addr.arpa" { type master; file "site.db"; };\n',
            "/var/named/site.db": f"{ZONE_HEAD}{number} PTR {name}.\n",
        }
        return self.host.administered(files, "named")


class HAProxy(OnEl, daemons.HAProxy):
    pass


class Nftables(OnEl, nodes.Nftables):
    pass


class Firewalld(OnEl, nodes.Firewalld):
    in_every_run = ()  # it is the same firewalld as on Debian, and takes a minute


class Sysctls(OnEl, nodes.Sysctls):
    pass


ON_EL = (DnsmasqDhcp, DnsmasqDns, Isc, Kea, Bind, HAProxy, Nftables, Firewalld, Sysctls)
