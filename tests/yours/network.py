"""A lab with the description's addresses and host names. The controller is its router, and all that lies beyond."""

from ipaddress import ip_address

from ansible_collections.day0.network.plugins.module_utils._core.addresses import as_address
from ansible_collections.day0.network.plugins.module_utils._dns.rrsets import zone_text
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs import registry

from lab import hosts, sandbox, world
from lab.machine import Controller
from lab.shell import LabError, run

WORLD = "198.18.255.1"  # in the range for benchmarks, which sites rarely use


class DescribedHost(hosts.Host):
    def __init__(self, number, hostname, mac):
        self.name, self.hostname, self.ips = f"host{number}", hostname, []
        self.mac = mac or f"02:d0:00:00:{number // 256:02x}:{number % 256:02x}"


class Network:
    def __init__(self, cluster):
        self.cluster, self.networks, self.hosts = cluster, cluster.networks, {}
        if 4 not in cluster.families or not self.networks.machine:
            raise LabError("the lab needs an IPv4 range in `networks.machine`")
        # A cloud's network is not our bridge. With an address in it, the controller would rehearse the nodes here.
        self.is_beside_a_cloud = registry.platform_spec(cluster).assigns_addresses
        self.taken = {*cluster.endpoints.addresses, *self.networks.gateways, *self.networks.nameservers}
        self.taken |= {ip for node in (*cluster.nodes, *cluster.retired) for ip in node.ips}
        self.routers = {entry.cidr: entry.gateway or self.free(entry.cidr) for entry in self.networks.machine}

    def free(self, cidr=None):
        """Take a free address from the top of a machine network, by default of the first IPv4 one."""
        cidr = cidr or next(found for found in self.networks.machine_ranges if found.version == 4)
        pool = self.cluster.sections["dhcp"].options.get("pool", ())
        spans = [*self.networks.service_pools, *([pool] if pool else [])]
        for address in (cidr[-place] for place in range(2, cidr.num_addresses)):
            if address not in self.taken and not any(int(s[0]) <= int(address) <= int(s[1]) for s in spans):
                self.taken.add(address)
                return address
        raise LabError(f"{cidr} has no free address for a host of the lab's own")

    def holder_of(self, address):
        return next((name for name, host in self.hosts.items() if address in host.ips), None)

    def add_host(self, name, addresses=(), mac=None):
        """Add a host, or give an existing one more addresses."""
        host = self.hosts.setdefault(name, DescribedHost(len(self.hosts), name, mac))
        unheld = (ip for ip in addresses if not self.holder_of(ip) and ip not in self.routers.values())
        host.ips += list(dict.fromkeys(unheld))

    def start(self, records, groups):
        """Build the network and boot its hosts. Each resolver that is not a host of the lab serves `records`."""
        run("ip", "link", "add", "lab0", "up", "type", "bridge", "mcast_snooping", "0")
        run("sysctl", "-q", "net.ipv4.ip_forward=1", "net.ipv6.conf.lab0.accept_dad=0")  # the sandbox's own
        for cidr, router in self.routers.items():
            self._route(cidr, router)
        for host in self.hosts.values():
            self._place(host)
            host.start()
        self._serve_the_rest(records)
        self._connect_as_administrator()
        resolver = next(map(str, self.networks.nameservers), WORLD)
        nodes = {node.host for node in self.cluster.members}
        for name, host in self.hosts.items():
            host.wait()
            host.write("/etc/resolv.conf", f"nameserver {resolver if name in nodes else WORLD}\n")
            host.run("ip", "link", "set", "eth0", "mtu", self.networks.mtu or 1500)
            run("ip", "link", "set", f"v-{host.name}", "mtu", self.networks.mtu or 1500)
        sandbox.RESOLV_CONF.write_text(f"nameserver {resolver}\n")
        variables = {name: {"ansible_host": host.ip, "lab_name": host.name} for name, host in self.hosts.items()}
        hosts.write_inventory(variables, groups)

    def _route(self, cidr, router):
        if not self.is_beside_a_cloud:
            run("ip", "address", "replace", f"{router}/{64 if router.is_link_local else cidr.prefixlen}", "dev", "lab0")
        elif cidr.version == 4:
            self._answer_for(router)
            run("ip", "route", "replace", cidr, "dev", "lab0", "src", router)

    def _answer_for(self, address):
        is_inside = self.networks.holding(address)
        if is_inside and self.is_beside_a_cloud and address.version == 4:
            run("ip", "route", "replace", "local", address, "dev", "lo")
        else:
            run("ip", "address", "replace", address, "dev", "lab0" if is_inside else "lo")

    def _place(self, host):
        """Give a host an address of each family, and route to any of its addresses outside the machine networks."""
        for cidr in {cidr.version: cidr for cidr in reversed(self.networks.machine_ranges)}.values():
            if not any(self.networks.holding(ip) and ip.version == cidr.version for ip in host.ips):
                host.ips.insert(0, self.free(cidr))
        homes = {ip: self.networks.holding(ip) for ip in host.ips}
        host.addresses = [f"{ip}/{home.cidr.prefixlen if home else ip.max_prefixlen}" for ip, home in homes.items()]
        first = next(ip for ip, home in homes.items() if home and ip.version == 4)
        host.ip, host.gateway = str(first), str(self.routers[homes[first].cidr])
        for address in (ip for ip, home in homes.items() if not home):
            run("ip", "route", "replace", address, "dev", "lab0")

    def _hold(self, addresses):
        """Give the controller those of the addresses that no host has, and return them."""
        ours = [str(ip) for ip in dict.fromkeys(map(ip_address, addresses)) if not self.holder_of(ip)]
        for address in map(ip_address, ours):
            if address not in self.routers.values():
                self._answer_for(address)
        return ours

    def _serve_the_rest(self, records):
        forwarders = self.cluster.sections["dns"].options.get("forwarders", ())
        names = [*world.REGISTRIES, *(server for server in self.networks.ntp if not as_address(server))]
        known = [(record.name, record.type, zone_text(record.type, record.value)) for record in records if record.value]
        resolvers = self._hold([WORLD, *self.networks.nameservers, *forwarders])
        world.serve_names(resolvers, [*known, *((name, "A", WORLD) for name in names)])
        world.serve_images(Controller(), WORLD)
        clocks = [ip_address(server) for server in self.networks.ntp if as_address(server)]
        for address in self._hold([WORLD, *clocks]):
            world.serve_time(Controller(), address)
        for address in filter(self.holder_of, clocks):
            self.hosts[self.holder_of(address)].wait()
            world.serve_time(self.hosts[self.holder_of(address)], str(address))

    def _connect_as_administrator(self):
        """Connect from an address in `networks.admin`, because the nodes' firewalls allow SSH only from there."""
        ranges = [cidr for cidr in self.networks.admin or () if cidr.version == 4]
        for cidr, router in self.routers.items():
            if ranges and cidr.version == 4 and not any(router in admin for admin in ranges):
                candidates = (ip for ip in ranges[0].hosts() if ip not in self.taken and not self.holder_of(ip))
                (source,) = self._hold([next(candidates, ranges[0][0])]) or [router]
                run("ip", "route", "replace", cidr, "dev", "lab0", "src", source)
