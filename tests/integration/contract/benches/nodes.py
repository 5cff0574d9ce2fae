"""The contract's benches for the providers that run on every node: the firewalls and the sysctls."""

import pytest

from lab.hosts import OUTSIDE, Host
from lab.machine import Controller
from support import sites
from support.clusters import cluster

from ..topics import Topic
from .base import HostBench, undone_after


class NodeBench(HostBench):
    host_names, marks = ("master0", "services2"), pytest.mark.nodes
    serves_nodes = False  # a node that is not listed is not visited

    def for_teardown(self, *, second=False):
        """Keep the nodes' names, since the work is on the nodes. A test shows that a teardown fails without them."""
        nodes = self.description(second=second, workers=2)["nodes"]
        named = [{key: node[key] for key in ("name", "role", "host") if key in node} for node in nodes]
        return super().for_teardown(second=second) | {"nodes": named}


class FirewallBench(NodeBench):
    section = "security_groups"

    def prepare(self):
        self.host.install("iptables", "nftables")
        self.host.listen(8080, 10250)
        Host("services2").listen(10250)

    def description(self, *, second=False, **options):
        description = super().description(second=second, **options)
        if second:  # a node belongs to one cluster
            for node in description["nodes"]:
                node["name"] = "b-" + node["name"]
            description["nodes"][0] |= {"host": "services2", "ip": "10.0.0.3"}
        return description

    def works(self, *, second=False):
        node, peer = ("10.0.0.3", "10.0.0.111") if second else ("10.0.0.10", "10.0.0.11")
        return self._from(peer).reaches(node, 10250) and not self._from("10.0.0.99").reaches(node, 10250)

    @undone_after
    def in_use(self):
        with sites.busy_node(self.host) as (working, self.outside):
            yield working

    def may_close(self):
        return {
            "tcp/8080": [self.outside.reaches(address, 8080) for address in (self.host.ip, self.host.ip6)],
            "tcp/8888": [self.outside.reaches(self.host.ip, 8888)],
        }

    def _from(self, address):
        return self.client_as(address=address)

    def has_extra(self):
        return self._from("10.0.0.21").reaches("10.0.0.10", 10250)

    @undone_after
    def conflicting_object(self):
        with self.host.administered({self.in_the_way: "<zone/>\n"}):
            yield self.in_the_way


class Nftables(FirewallBench):
    module, settings = "nftables_rules", "nftables"
    in_the_way = "/etc/systemd/system/day0-nftables-okd.example.com.service"

    def drift(self):
        self.host.sh("nft insert rule $(nft list tables | grep day0 | cut -d' ' -f2-) machine_network accept")

    @undone_after
    def neighbour(self):
        rule = "type nat hook prerouting priority dstnat; tcp dport 10251 redirect to 10250;"
        self.host.run("nft", f"table ip site {{ chain c {{ {rule} }}; }}")
        yield lambda: self._from("10.0.0.11").reaches("10.0.0.10", 10251)
        self.host.run("nft", "delete table ip site")


class Firewalld(FirewallBench):
    in_every_run = (Topic.FIRST_RUN, Topic.TRAFFIC, Topic.UPGRADE)
    module, settings = "firewalld_rules", "firewalld"
    in_the_way = "/etc/firewalld/zones/site.xml"

    def prepare(self):
        super().prepare()
        self.host.install("firewalld")
        self.host.sh("firewall-cmd --state || systemctl restart firewalld; firewall-cmd --reload")

    def state(self):
        return sorted(super().state())

    @undone_after
    def in_use(self):
        """Stop firewalld first, since its default zone would have closed the existing services already."""
        self.host.sh("systemctl stop firewalld")
        with super().in_use() as working:
            yield working
        self.host.sh("systemctl reset-failed; systemctl enable --now firewalld; firewall-cmd --reload")
        self.host.sh("nft list tables | grep -v firewalld | while read -r table; do nft delete $table; done")

    def drift(self):
        zone = "--zone=$(firewall-cmd --get-zone-of-source=10.0.0.0/24)"
        self.host.sh(f"firewall-cmd {zone} --add-rich-rule='rule port port=10250 protocol=tcp drop'")

    @undone_after
    def _unmanaged_zone(self, source):
        zone = f'<zone><source address="{source}"/><port port="8080" protocol="tcp"/></zone>\n'
        with self.host.administered({self.in_the_way: zone}):
            self.host.sh("firewall-cmd --reload")
            yield self.in_the_way
        self.host.sh("firewall-cmd --reload")

    @undone_after
    def neighbour(self):
        with self._unmanaged_zone(OUTSIDE):
            yield lambda: Controller().reaches("10.0.0.10", 8080, source=OUTSIDE)

    def conflicting_object(self):
        return self._unmanaged_zone("10.0.0.0/24")


class Sysctls(NodeBench):
    module, section, stores_roles = "host_sysctls", "sysctls", False
    knows_addresses = False

    def description(self, *, second=False, extra=False, workers=1):
        more = {"net.core.somaxconn": 7777} if extra else {}
        description = cluster(second=second, workers=workers, cni="antrea", sysctls={"provider": "host", "extra": more})
        description["nodes"][0]["ip"] = "10.0.0.10"  # both clusters have this host
        return description

    def _live(self, name):
        return self.host.sh(f"sysctl -n {name}").strip()

    def works(self, *, second=False):
        return self._live("net.ipv4.ip_forward") == "1"

    def has_extra(self):
        return self._live("net.core.somaxconn") == "7777"

    def drift(self):
        self.host.sh("sysctl net.ipv4.ip_forward=0")

    @undone_after
    def _unmanaged_setting(self, value):
        with self.host.administered({"/etc/sysctl.d/95-site.conf": f"net.core.somaxconn = {value}\n"}):
            before = self._live("net.core.somaxconn")
            self.host.sh(f"sysctl net.core.somaxconn={value}")
            yield "95-site.conf"
            self.host.sh(f"sysctl net.core.somaxconn={before}")

    @undone_after
    def neighbour(self):
        with self._unmanaged_setting(1234):
            yield lambda: self._live("net.core.somaxconn") == "1234"

    def conflicting_object(self):
        return self._unmanaged_setting(1234)

    def equal_unmanaged_object(self):
        return self._unmanaged_setting(7777)
