"""The contract's bench for Octavia, with OVN's driver."""

from lab.openstack import servers
from support import octavia

from ..topics import Topic
from .base import undone_after
from .openstack import CloudBench

# A load balancer is made in one write, so it takes two for a kill to fall between writes.
ENDPOINTS = {False: {"api": "10.0.0.2", "ingress": "10.0.0.3"}, True: {"api": "10.0.0.4", "ingress": "10.0.0.5"}}


class Octavia(CloudBench):
    module, section, settings = "octavia_listeners", "load_balancer", {"provider": "octavia", "driver": "ovn"}
    service, upstream = "load_balancer", f"http://127.0.0.1:{servers.PORTS['octavia']}"
    in_every_run = (Topic.FIRST_RUN,)
    left_out = (Topic.UPGRADE_FROM_FIRST_RELEASE,)  # that release had no such provider

    def start(self):
        super().start()
        servers.start_octavia()
        self.site = self.network.create_network(name="site")
        pools = [{"start": "10.0.0.200", "end": "10.0.0.250"}]
        self.subnet = self.network.create_subnet(
            network_id=self.site.id, ip_version=4, cidr="10.0.0.0/24", allocation_pools=pools
        )

    def stop(self):
        self.network.delete_network(self.site)

    def description(self, *, second=False, **options):
        """Use kubeadm, which has no pool for Ignition, since each member costs OVN's driver a second."""
        kubeadm = {"distribution": "kubeadm", "version": None}
        return super().description(second=second, **options) | kubeadm | {"endpoints": ENDPOINTS[second]}

    def state(self):
        return octavia.backends(), sorted(port.name for port in self.network.ports())

    def shape(self):
        return octavia.backends()

    def works(self, *, second=False):
        master, worker = ("10.0.0.110", "10.0.0.120") if second else ("10.0.0.10", "10.0.0.20")
        members, (api, ingress) = octavia.backends(), ENDPOINTS[second].values()
        return master in members.get((api, 6443), ()) and worker in members.get((ingress, 443), ())

    def has_extra(self):
        return "10.0.0.21" in octavia.backends().get(("10.0.0.3", 443), ())

    def drift(self):
        octavia.delete("pools", "okd.example.com-api-6443")

    @undone_after
    def _unmanaged_load_balancer(self, address):
        pool = {"name": "unmanaged", "protocol": "TCP", "lb_algorithm": "SOURCE_IP_PORT"}
        listener = {"protocol": "TCP", "protocol_port": 443, "default_pool": pool}
        listener["default_pool"]["members"] = [{"address": "10.0.0.77", "protocol_port": 443}]
        body = {"name": "unmanaged", "provider": "ovn", "vip_subnet_id": self.subnet.id, "listeners": [listener]}
        octavia.call("POST", "loadbalancers", {"loadbalancer": body | {"vip_address": address}})
        yield "ovn-lb-vip"
        octavia.delete("loadbalancers", "unmanaged")

    @undone_after
    def neighbour(self):
        with self._unmanaged_load_balancer("10.0.0.70"):
            yield lambda: "10.0.0.77" in octavia.backends()["10.0.0.70", 443]

    def conflicting_object(self):
        return self._unmanaged_load_balancer("10.0.0.2")
