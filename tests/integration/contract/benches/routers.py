"""The contract's benches for pfSense and OPNsense, against their test doubles."""

import copy
import re
from functools import partial

from doubles import routers
from lab import hosts
from lab.shell import wait_for
from support import sites

from ..topics import ESSENTIALS, USUAL, Topic
from .base import ApiBench, undone_after
from .daemons import EXTRA_MAC, UNMANAGED_MAC, DnsChecks, first_master


def run_unbound(host, router, upstream=None):
    """Run a real Unbound with the configuration that the router would have written."""
    text = "server:\ninterface: 10.0.0.2\naccess-control: 10.0.0.0/24 allow\ndo-not-query-address: 0.0.0.0/0\n"
    text += "do-not-query-address: ::/0\n" + router.unbound()
    if upstream:
        text = text.replace("do-not-query-address: 0.0.0.0/0", 'module-config: "iterator"\nunblock-lan-zones: yes')
        text += f'\nforward-zone:\nname: "."\nforward-addr: {upstream}\n'
    if host.run("cat", "/etc/unbound/unbound.conf").stdout != text:
        host.write("/etc/unbound/unbound.conf", text)
        host.sh("unbound-checkconf; systemctl reset-failed; systemctl restart unbound")
        wait_for("Unbound", lambda: host.dig("10.0.0.2", "localhost"))


def run_dnsmasq(host, router):
    """Run a real dnsmasq with the configuration that the router would have written."""
    text, names = router.dnsmasq()
    text += "no-resolv\nno-hosts\nno-ping\naddn-hosts=/etc/router-hosts\n"
    if host.run("cat", "/etc/dnsmasq.conf", "/etc/router-hosts", check=False).stdout != text + names:
        host.write("/etc/dnsmasq.conf", text)
        host.write("/etc/router-hosts", names)
        host.sh("dnsmasq --test; systemctl reset-failed; systemctl restart dnsmasq")


class RouterBench(ApiBench):
    client, has_bulk_writes = "Rest", False

    def start(self):
        self.router = self.double().start()
        self.driver.credentials = self.router.credentials
        self.settings = self.router.section

    def stop(self):
        self.router.close()

    def example_settings(self):
        variables = {"router_url": self.router.url, "router_key": routers.KEY, "router_secret": routers.SECRET}
        return variables, {"ca_path": self.router.ca_path}

    def state(self):
        def rows(part):
            if isinstance(part, str):
                return part
            return sorted(map(str, part.values() if isinstance(part, dict) else part))

        live = {
            name: [row for row in rows(part) if not re.search("reconfigured|unapplied", row)]
            for name, part in self.router.live.items()
        }
        return {name: rows(part) for name, part in self.router.stored.items()}, live

    @undone_after
    def by_hand(self, change, *arguments):
        before = copy.deepcopy(self.router.stored)
        change(*arguments)
        self.router.apply()
        yield
        self.router.stored = before
        self.router.apply()


class DhcpBench(RouterBench):
    section = "dhcp"

    def works(self, *, second=False):
        mac, address = first_master(second)
        return self.router.leases().get(mac) == address

    def has_extra(self):
        return EXTRA_MAC in self.router.leases()

    def drift(self):
        stored = self.router.stored
        rows = stored.get("mappings") or (stored["reservation"] or stored["host"]).values()
        for row in rows:
            row |= {key: "10.0.0.99" for key, value in row.items() if value == "10.0.0.10"}
        self.router.apply()

    @undone_after
    def neighbour(self):
        with self.by_hand(self.router.add_lease, UNMANAGED_MAC, "10.0.0.1"):
            yield lambda: self.router.leases()[UNMANAGED_MAC] == "10.0.0.1"

    @undone_after
    def conflicting_object(self):
        with self.by_hand(self.router.add_lease, UNMANAGED_MAC, "10.0.0.21"):
            yield UNMANAGED_MAC

    def equal_unmanaged_object(self):
        return self.by_hand(self.router.add_lease, EXTRA_MAC, "10.0.0.21")


class DnsBench(DnsChecks, RouterBench):
    in_every_run = USUAL
    package, run_daemon = "unbound", staticmethod(run_unbound)

    def start(self):
        super().start()
        (self.host,) = hosts.start(["services"])
        self.host.install(self.package)

    def stop(self):
        super().stop()
        hosts.stop_all()

    def dig(self, *query):
        self.run_daemon(self.host, self.router)
        return super().dig(*query)

    @undone_after
    def serving(self, number, name):
        with self.by_hand(self.router.add_host, name, f"10.0.0.{number}"):
            yield
        self.run_daemon(self.host, self.router)  # the provider asks it too

    @undone_after
    def in_use(self):
        def ask():
            self.run_daemon(self.host, self.router)
            return sites.answers(sites.OWN_QUESTIONS)

        with (
            self.serving(77, "printer.example.org"),
            self.by_hand(self.router.add_alias, "print.example.org", "printer.example.org"),
            self.by_hand(self.router.add_wildcard, "lab.example.org", "10.0.0.78"),
        ):
            yield ask


class PfSenseBench(RouterBench):
    double = routers.PfSense

    def finish_background_work(self):
        self.router.finish_jobs()


class PfSenseDhcp(PfSenseBench, DhcpBench):
    module = "pfsense_reservations"


class OpnSenseDhcp(DhcpBench):
    module, double, resumes = "opnsense_reservations", routers.OpnSense, False
    in_every_run = (*USUAL, Topic.INTERRUPTION)


class OpnSenseDnsmasqDhcp(OpnSenseDhcp):
    in_every_run = ESSENTIALS
    variant, double = "-dnsmasq", staticmethod(partial(routers.OpnSense, dhcp="dnsmasq"))
    left_out = (Topic.UPGRADE_FROM_FIRST_RELEASE,)  # that release refused it


class PfSenseDns(PfSenseBench, DnsBench):
    module = "pfsense_records"

    def start(self):
        super().start()
        self.router.stored["options"] = 'server:\r\nprivate-domain: "plex.direct"  # caf\xe9'
        self.router.apply()

    def drift(self):
        self.router.stored["options"] = self.router.stored["options"].replace("10.0.0.2", "10.0.0.99")
        self.router.apply()


class OpnSenseDns(DnsBench):
    module, double, resumes = "opnsense_records", routers.OpnSense, False

    def drift(self):
        for row in self.router.stored["host_override"].values():
            row["enabled"] = "0"
        self.router.apply()


class OpnSenseDnsmasqDns(OpnSenseDns):
    in_every_run = ESSENTIALS
    variant, double = "-dnsmasq", staticmethod(partial(routers.OpnSense, dhcp="dnsmasq", dns="dnsmasq"))
    package, run_daemon = "dnsmasq", staticmethod(run_dnsmasq)
    left_out = OpnSenseDnsmasqDhcp.left_out

    def drift(self):
        for row in self.router.stored["host"].values():
            row["ip"] = "10.0.0.99"
        self.router.apply()
