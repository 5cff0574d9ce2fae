"""The contract's benches for the daemons on a host: dnsmasq, Kea, ISC dhcpd, BIND and HAProxy."""

import json

from lab.hosts import Host
from lab.machine import Bare, Controller
from lab.shell import run, wait_for
from support import sites
from support.name_servers import ZONE_HEAD

from ..topics import ESSENTIALS, USUAL
from .base import HostBench, undone_after

EXTRA_MAC, UNMANAGED_MAC, POOL_CLIENT_MAC = "52:54:00:00:00:21", "02:00:00:00:00:77", "02:00:00:00:00:78"


def first_master(second):
    """Return the MAC and the IP address of master0, in the first cluster or in the second."""
    return ("52:54:00:00:01:10", "10.0.0.110") if second else ("52:54:00:00:00:10", "10.0.0.10")


class DhcpBench(HostBench):
    section = "dhcp"

    def leased(self, mac):
        return self.client_as(mac).lease(tries=2).get("ip")

    def works(self, *, second=False):
        mac, address = first_master(second)
        return self.leased(mac) == address

    def has_extra(self):
        return self.leased(EXTRA_MAC) == "10.0.0.21"

    def serving(self, mac, address):
        """Return a context in which the administrator's own server has this one reservation."""
        raise NotImplementedError

    @undone_after
    def neighbour(self):
        with self.serving(UNMANAGED_MAC, "10.0.0.77"):
            yield lambda: self.leased(UNMANAGED_MAC) == "10.0.0.77"

    @undone_after
    def conflicting_object(self):
        with self.serving(UNMANAGED_MAC, "10.0.0.21"):
            yield UNMANAGED_MAC

    def equal_unmanaged_object(self):
        return self.serving(EXTRA_MAC, "10.0.0.21")

    def leases(self):
        """Return the addresses of a client with an unmanaged reservation, and of one from the pool."""
        return {mac: self.leased(mac) for mac in (UNMANAGED_MAC, POOL_CLIENT_MAC)}


class DnsmasqDhcp(DhcpBench):
    module, settings = "dnsmasq_reservations", {"provider": "dnsmasq", "host": "services"}
    in_every_run = USUAL

    def drift(self):
        self.host.sh("sed -i /master0/d /etc/dnsmasq.d/day0-*; systemctl stop dnsmasq")

    def serving(self, mac, address):
        config = f"dhcp-range=10.0.0.0,static\ndhcp-host={mac},{address}\n"
        return self.host.administered({"/etc/dnsmasq.d/site.conf": config}, "dnsmasq")

    @undone_after
    def in_use(self):
        config = f"no-ping\ndhcp-range=10.0.0.200,10.0.0.250\ndhcp-host={UNMANAGED_MAC},10.0.0.77\n"
        with sites.company_server(), sites.resolver(self.host, "dnsmasq", config):
            yield lambda: self.leases() | sites.answers(sites.COMPANY_QUESTIONS + sites.OWN_QUESTIONS)


class Isc(DhcpBench):
    module, settings = "isc_reservations", {"provider": "isc", "host": "services"}
    unit = "isc-dhcp-server"
    in_every_run = ESSENTIALS

    def drift(self):
        self.host.sh("rm /etc/dhcp/day0/*.hosts; systemctl stop day0-dhcpd")

    @undone_after
    def in_use(self):
        with self.serving(UNMANAGED_MAC, "10.0.0.77", pool="ping-check false; range 10.0.0.200 10.0.0.250;"):
            yield self.leases

    def serving(self, mac, address, pool=""):
        config = f"subnet 10.0.0.0 netmask 255.255.255.0 {{ {pool} }}\n"
        config += f"host a {{ hardware ethernet {mac}; fixed-address {address}; }}"
        files = {"/etc/dhcp/dhcpd.conf": config, "/etc/default/isc-dhcp-server": 'INTERFACESv4="eth0"\n'}
        return self.host.administered(files, self.unit)


class Kea(DhcpBench):
    module, settings = "kea_reservations", {"provider": "kea", "host": "services"}
    unit = "kea-dhcp4-server"

    def drift(self):
        self.host.sh(f"rm -r /etc/systemd/system/{self.unit}.service.d; systemctl stop {self.unit}")

    def serving(self, mac, address, network="10.0.0"):
        subnet = {
            "subnet": f"{network}.0/24",
            "match-client-id": False,
            "pools": [{"pool": f"{network}.192/27"}],
            "reservations": [{"hw-address": mac, "ip-address": address}],
        }
        config = {"Dhcp4": {"interfaces-config": {"interfaces": ["*"]}, "subnet4": [subnet]}}
        text = "// unmanaged\n" + json.dumps(config, indent=1)
        return self.host.administered({"/etc/kea/kea-dhcp4.conf": text}, self.unit)

    @undone_after
    def in_use(self):
        with self.serving(UNMANAGED_MAC, "10.0.0.77"):
            yield self.leases

    @undone_after
    def neighbour(self):
        """Serve a client on another network, so that our subnet is added to the server's list."""
        other = Bare("other")
        run("ip", "link", "set", other.create(UNMANAGED_MAC), "netns", self.host.pid)
        self.host.sh("ip address add 10.9.0.1/24 dev v-other; ip link set v-other up")
        wait_for("the link", lambda: "state UP" in self.host.sh("ip link show v-other"))
        with self.serving(UNMANAGED_MAC, "10.9.0.77", "10.9.0"):
            yield lambda: other.lease().get("ip") == "10.9.0.77"
        self.host.sh("ip link delete v-other")
        other.remove()


class DnsChecks:
    section, server = "dns", "10.0.0.2"

    def dig(self, *query):
        return Controller().dig(self.server, *query)

    def works(self, *, second=False):
        domain, endpoint, master = ("okd.example.com.test", "4", "110") if second else ("okd.example.com", "2", "10")
        answers = [self.dig(f"api.{domain}"), self.dig(f"x.apps.{domain}"), self.dig("-x", f"10.0.0.{master}")]
        return answers == [[f"10.0.0.{endpoint}"], [f"10.0.0.{endpoint}"], [f"master0.{domain}."]]

    def has_extra(self):
        return self.dig("-x", "10.0.0.21") == ["worker1.okd.example.com."]

    def serving(self, number, name):
        """Return a context in which the server has this unmanaged PTR."""
        raise NotImplementedError

    @undone_after
    def neighbour(self):
        with self.serving(77, "printer.example.org"):
            yield lambda: self.dig("-x", "10.0.0.77") == ["printer.example.org."]

    @undone_after
    def conflicting_object(self):
        with self.serving(21, "printer.example.org"):
            yield "printer.example.org"

    def equal_unmanaged_object(self):
        return self.serving(21, "worker1.okd.example.com")


class ResolverBench(DnsChecks, HostBench):
    @undone_after
    def in_use(self):
        with sites.company_server(), sites.resolver(self.host, self.settings["provider"]):
            yield lambda: sites.answers(sites.COMPANY_QUESTIONS + sites.OWN_QUESTIONS)


class DnsmasqDns(ResolverBench):
    module, settings = "dnsmasq_records", {"provider": "dnsmasq", "host": "services"}

    def drift(self):
        self.host.sh("sed -i /apps/d /etc/dnsmasq.d/day0-*; systemctl restart dnsmasq")

    def serving(self, number, name):
        return self.host.administered(
            {"/etc/dnsmasq.d/site.conf": f"ptr-record={number}.0.0.10.in-addr.arpa,{name}\n"}, "dnsmasq"
        )


class Bind(ResolverBench):
    module, settings = "bind_records", {"provider": "bind", "host": "services"}
    in_every_run = ESSENTIALS

    def shape(self):
        return [line for line in self.state() if not line.endswith(".zone")]  # serials count the attempts

    def drift(self):
        self.host.sh("sed -i /apps/d /etc/bind/day0/*.zone; systemctl restart day0-named")

    def serving(self, number, name):
        files = {
            "/etc/bind/named.conf.default-zones": "",
            "/etc/bind/named.conf.options": 'options { directory "/var/cache/bind"; dnssec-validation no; };\n',
            "/etc/bind/named.conf.local": 'zone "0.0.10.in-addr.arpa" { type master; file "/etc/bind/site.db"; };\n',
            "/etc/bind/site.db": f"{ZONE_HEAD}{number} PTR {name}.\n",
        }
        return self.host.administered(files, "named")


class HAProxy(HostBench):
    module, section, settings = "haproxy_listeners", "load_balancer", {"provider": "haproxy", "host": "services"}
    host_names = ("services", "worker0")

    def prepare(self):
        self.host.run("ip", "address", "add", "10.0.0.4/24", "dev", "eth0")
        for number in (21, 40, 120):  # it plays every worker that a test names
            Host("worker0").run("ip", "address", "add", f"10.0.0.{number}/24", "dev", "eth0")
        Host("worker0").listen(80, 443)

    def works(self, *, second=False):
        return Controller().reaches("10.0.0.4" if second else "10.0.0.2", 443)

    def has_extra(self):
        return "10.0.0.21:443" in self.host.sh("cat /etc/haproxy/day0/*")

    def drift(self):
        self.host.sh("sed -i /worker0/d /etc/haproxy/day0/*; systemctl restart day0-haproxy-okd.example.com")

    def _unmanaged_haproxy(self, port):
        config = f"defaults\n mode tcp\n timeout connect 1s\nlisten site\n bind :{port}\n server a 10.0.0.20:80\n"
        return self.host.administered({"/etc/haproxy/haproxy.cfg": config}, "haproxy")

    @undone_after
    def neighbour(self):
        with self._unmanaged_haproxy(8080):
            yield lambda: Controller().reaches("10.0.0.2", 8080)

    @undone_after
    def conflicting_object(self):
        with self._unmanaged_haproxy(443):
            yield "haproxy.service"
