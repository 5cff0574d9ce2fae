"""The contract's benches for Neutron and Designate, on the lab's cloud."""

import json
import re

import pytest

from lab.openstack import servers
from support import cloud, sites

from ..topics import ESSENTIALS, USUAL, Topic
from .base import ApiBench, undone_after
from .daemons import DnsChecks


class CloudBench(ApiBench):
    needs, marks, client = "openstack_cloud", pytest.mark.cloud, "OpenStack"
    in_every_run = (*USUAL, Topic.INTERRUPTION)
    service, upstream = "network", f"http://127.0.0.1:{servers.PORTS['neutron']}"

    def behind(self, proxy, description):
        proxied = servers.cloud_entry("member") | {f"{self.service}_endpoint_override": proxy.url}
        clouds = json.loads(servers.CLOUDS.read_text())["clouds"]
        servers.CLOUDS.write_text(json.dumps({"clouds": clouds | {"proxied": proxied}}))
        return description | {"platform": {"type": "openstack", "cloud": "proxied", "ca_path": proxy.ca_path}}

    def secrets(self):
        return [servers.PASSWORD, "gAAAAA"]  # how every Fernet token starts

    @property
    def network(self):
        return cloud.connect().network

    def start(self):
        list(self.network.security_groups())  # makes Neutron create the default group

    def description(self, **options):
        return super().description(**options) | {"platform": {"type": "openstack", "cloud": "member"}}

    def state(self):
        return cloud.snapshot()

    def shape(self):
        found = cloud.resources(kinds=("security_groups", "security_group_rules", "ports"))
        names = {group.id: group.name for group in found["security_groups"]}
        rules = []
        for rule in found["security_group_rules"]:
            source = (names.get(rule.remote_group_id), rule.remote_ip_prefix)
            rules.append((names[rule.security_group_id], rule.ether_type, rule.protocol, rule.port_range_min, source))
        ports = [(port.name, port.mac_address, [ip["ip_address"] for ip in port.fixed_ips]) for port in found["ports"]]
        return sorted(map(str, [*names.values(), *rules, *ports])), cloud.records()


class SecurityGroups(CloudBench):
    module, section, settings = "openstack_security_groups", "security_groups", "openstack"
    stores_roles = serves_nodes = knows_addresses = False  # no node has a port here

    def description(self, *, extra=False, **options):
        flow = {"protocol": "tcp", "ports": 7777, "sources": "worker", "destinations": "control_plane"}
        return super().description(**options) | {"extra_flows": [flow] if extra else []}

    def _kubelet_rules(self, domain):
        masters, nodes = (self.network.find_security_group(f"{domain}-{role}") for role in ("control_plane", "nodes"))
        rules = nodes.security_group_rules if nodes and masters else ()
        return [rule for rule in rules if (rule["port_range_max"], rule["remote_group_id"]) == (10250, masters.id)]

    def works(self, *, second=False):
        return bool(self._kubelet_rules("okd.example.com.test" if second else "okd.example.com"))

    def has_extra(self):
        return any(rule.port_range_min == 7777 for rule in self.network.security_group_rules())

    def drift(self):
        self.network.delete_security_group_rule(self._kubelet_rules("okd.example.com")[0]["id"])

    @undone_after
    def _group(self, name):
        group = self.network.create_security_group(name=name)
        self.network.create_security_group_rule(security_group_id=group.id, direction="ingress", protocol="icmp")
        yield group.id
        self.network.delete_security_group(group)

    @undone_after
    def neighbour(self):
        with self._group("okd.example.com-site") as identity:
            yield lambda: len(self.network.get_security_group(identity).security_group_rules) == 3

    def conflicting_object(self):
        return self._group("okd.example.com-worker")


class Ports(CloudBench):
    module, section, settings = "openstack_ports", "dhcp", "openstack"
    in_every_run = (*ESSENTIALS, Topic.RUNNING_CLUSTER)

    def start(self):
        super().start()
        self.site = self.network.create_network(name="site")
        self.network.create_subnet(network_id=self.site.id, ip_version=4, cidr="10.0.0.0/24")

    def stop(self):
        self.network.delete_network(self.site)

    def _at(self, address):
        return next(self.network.ports(fixed_ips=f"ip_address={address}"), None)

    def works(self, *, second=False):
        port = self._at("10.0.0.110" if second else "10.0.0.10")
        return bool(port and re.fullmatch("52:54:00:00:0[01]:10", port.mac_address))

    def has_extra(self):
        return bool(self._at("10.0.0.21"))

    def drift(self):
        self.network.update_port(self._at("10.0.0.10"), fixed_ips=[{"ip_address": "10.0.0.99"}])

    @undone_after
    def _port(self, address, mac):
        port = self.network.create_port(network_id=self.site.id, fixed_ips=[{"ip_address": address}], mac_address=mac)
        yield port.id
        self.network.delete_port(port)

    @undone_after
    def neighbour(self):
        with self._port("10.0.0.77", "02:00:00:00:00:77") as identity:
            yield lambda: self._at("10.0.0.77").id == identity

    def conflicting_object(self):
        return self._port("10.0.0.21", "02:00:00:00:00:77")

    def equal_unmanaged_object(self):
        return self._port("10.0.0.21", "52:54:00:00:00:21")


class Designate(DnsChecks, CloudBench):
    module, settings, server, has_bulk_writes = "designate_records", "designate", "127.0.0.1", False
    service, upstream = "dns", f"http://127.0.0.1:{servers.PORTS['designate']}"
    in_every_run = ESSENTIALS

    def works(self, *, second=False):
        """Wait first, since a write takes a moment to reach the DNS server, and would not show its effect."""
        cloud.wait_until_served()
        return super().works(second=second)

    def has_extra(self):
        cloud.wait_until_served()
        return super().has_extra()

    def drift(self):
        dns = cloud.connect().dns
        zone = dns.find_zone("okd.example.com.")
        dns.update_recordset(dns.find_recordset(zone, "api.okd.example.com."), records=["10.0.0.99"])
        cloud.wait_until_served()

    @undone_after
    def in_use(self):
        zone, dns = cloud.make_zone("example.com"), cloud.connect().dns
        records = [
            ("vcenter.example.com.", "A", "10.0.0.50"),
            ("intranet.example.com.", "CNAME", "vcenter.example.com."),
            ("*.dev.example.com.", "A", "192.0.2.80"),
            ("bastion.okd.example.com.", "A", "10.0.0.51"),
        ]
        for name, kind, value in records:
            dns.create_recordset(zone, name=name, type=kind, records=[value])
        queries = [*(f"{name.replace('*', 'x')} {kind}" for name, kind, _ in records), "77.0.0.10.in-addr.arpa PTR"]

        def ask():
            cloud.wait_until_served()
            return sites.answers(queries, self.server)

        with self.serving(77, "printer.example.org"):
            yield ask
        cloud.remove_zone(zone)

    @undone_after
    def serving(self, number, name):
        zone = cloud.make_zone("0.0.10.in-addr.arpa")
        cloud.connect().dns.create_recordset(zone, name=f"{number}.{zone.name}", type="PTR", records=[name + "."])
        cloud.wait_until_served()
        yield
        cloud.remove_zone(zone)
