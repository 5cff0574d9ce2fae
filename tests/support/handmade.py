"""A healthy site that other people set up, before any node exists.

A services host has dnsmasq and HAProxy, each with other work too. A router leads to the world: DNS, time and images.
"""

import re

from lab import hosts, world
from lab.machine import Bare
from lab.shell import run, spawn, wait_for
from support.clusters import cluster, node

ROUTER, UPLINK, WORLD = "10.0.0.254", "203.0.113.1", "203.0.113.10"
NODES = [node("bootstrap", "bootstrap", 9), *cluster(workers=2)["nodes"]]
DNSMASQ, HAPROXY = "/etc/dnsmasq.d/site.conf", "/etc/haproxy/haproxy.cfg"


def names_and_leases(nodes=NODES):
    """Return the site's dnsmasq configuration."""
    of_nodes = "".join(
        "host-record={name}.okd.example.com,{ip}\ndhcp-host={mac},{ip},{name}\n".format(**n) for n in nodes
    )
    return f"""\
bind-dynamic
no-resolv
server={WORLD}
cache-size=400
local=/example.com/
host-record=printer.example.com,10.0.0.77
host-record=wiki.example.com,10.0.0.78
cname=intranet.example.com,wiki.example.com
host-record=api.okd.example.com,10.0.0.2
host-record=api-int.okd.example.com,10.0.0.2
address=/apps.okd.example.com/10.0.0.2
dhcp-range=10.0.0.0,static,255.255.255.0,86400
dhcp-option=option:router,{ROUTER}
dhcp-option=option:dns-server,10.0.0.2
dhcp-option=option:ntp-server,{WORLD}
dhcp-option=option:domain-search,example.com
dhcp-option=option:mtu,1500
dhcp-host=52:54:00:00:00:77,10.0.0.77,printer
{of_nodes}"""


def pools(nodes=NODES, timing="inter 300ms fall 2 rise 2"):
    """Return the site's HAProxy configuration."""

    def servers(port, roles, options="check"):
        members = (n for n in nodes if n["role"] in roles)
        return "".join(f"  server {n['name']} {n['ip']}:{port} {options}\n" for n in members)

    masters = ("bootstrap", "control_plane")
    return f"""\
defaults
  mode tcp
  retries 1
  timeout connect 2s
  timeout client 60s
  timeout server 60s
  timeout check 2s
  default-server {timing}
listen wiki
  bind *:8080
  server wiki 10.0.0.78:80
frontend api
  bind *:6443
  default_backend masters
backend masters
  balance roundrobin
  option httpchk GET /readyz
{servers(6443, masters, "check check-ssl verify none")}\
listen ignition
  bind *:22623
  balance roundrobin
{servers(22623, masters)}\
listen http
  bind *:80
  balance source
{servers(80, ("worker",))}\
listen https
  bind *:443
  balance source
{servers(443, ("worker",))}"""


def described(**keys):
    """Return the description of a cluster on this site."""
    by_others = dict.fromkeys(("dhcp", "dns", "security_groups", "load_balancer"), "external")
    networks = {"gateway": ROUTER, "mtu": 1500, **keys.pop("networks", {})}
    return cluster(**{"phase": "install", "nodes": NODES, "probe": "services", **by_others, **keys}, networks=networks)


class Site:
    def __init__(self):
        self.services, self.other = hosts.start(["services", "services2"])
        self.services.install("dnsmasq", "haproxy", "nftables")
        self.router, self.world = hosts.plug("router"), Bare("world")
        run("ip", "link", "set", self.world.create(), "netns", "router")
        self.served, self.nodes = {}, []
        self._wire()
        self._send_real_frames()
        world.serve_time(self.world, "0.0.0.0")  # a reset takes its address away for a moment
        world.serve_images(self.world, "0.0.0.0")
        records = [f"--host-record={name},{WORLD}" for name in world.REGISTRIES]
        dnsmasq = ("/usr/sbin/dnsmasq", "-k", "-C", "/dev/null", "--pid-file=", "--no-resolv", "--local=/#/", *records)
        self.run_in_network_of(self.world, *dnsmasq, detached=True)
        self.reset()
        wait_for("the world", lambda: self.services.dig("10.0.0.2", "quay.io"))

    def run_in_network_of(self, machine, *command, detached=False):
        """Run one of the services host's programs in a bare machine's network, or with None in the switch's."""
        network = [f"--net=/run/netns/{machine.name}"] if machine else []
        words = ("nsenter", *network, f"--root=/proc/{self.services.pid}/root", "--wd=/", *command)
        return spawn("borrowed", *words) if detached else run(*words)

    def _wire(self):
        self.router.sh(
            "sysctl -w net.ipv4.ip_forward=1; ip -4 address flush eth0; ip -4 address flush v-world;"
            "ip route flush all; ip link set eth0 mtu 1500; ip link set v-world mtu 1500 up;"
            f"ip address add {ROUTER}/24 dev eth0; ip address add {UPLINK}/24 dev v-world"
        )
        for machine, address, gateway in ((self.world, WORLD, UPLINK), (self.services, "10.0.0.2", ROUTER)):
            machine.sh(
                "ip -4 address flush eth0; ip route flush all; ip link set eth0 mtu 1500;"
                f"ip address add {address}/24 dev eth0; ip route add default via {gateway}"
            )
        self.other.sh(f"ip route replace default via {ROUTER}")
        for port in ("v-services", "v-services2", "v-router", "lab0"):
            run("ip", "link", "set", port, "mtu", "1500")

    def _send_real_frames(self):
        """Turn segmentation offload off: a veth would pass a batch of TCP segments whole, whatever its MTU."""
        for machine in (self.services, self.other, self.router, self.world):
            machine.sh("ip link set eth0 gso_max_segs 1")
        for port in ("v-services", "v-services2", "v-router"):
            run("ip", "link", "set", port, "gso_max_segs", "1")

    def boot(self, *names):
        """Boot real nodes, which stay until the next reset."""
        booted = hosts.start(names)
        self.nodes += booted
        hosts.use_resolver("10.0.0.2", *booted)
        for host in booted:
            host.sh(f"ip route replace default via {ROUTER}")
        return booted

    def reset(self):
        while self.nodes:
            self.nodes.pop().stop()
        self._wire()
        for place in ("services", "router", "switch"):
            self.nft(place, "table inet site; delete table inet site; table bridge site; delete table bridge site")
        self.forget_past_traffic()
        hosts.use_resolver("10.0.0.2")
        self.serve(names_and_leases(), pools())

    def forget_past_traffic(self):
        """Make every machine forget its neighbours and its path MTUs."""
        for machine in (self.services, self.other, self.router):
            machine.sh("ip neighbour flush all; ip route flush cache")
        self.world.sh("ip route flush cache")
        run("ip", "neighbour", "flush", "dev", "lab0")

    def nft(self, place, rules):
        """Run nft on the `services` host, the `router` or the `switch`."""
        if place == "services":
            return self.services.run("nft", rules)
        machine = {"router": self.router, "switch": None}[place]
        return self.run_in_network_of(machine, "/usr/sbin/nft", rules)

    def filter(self, place, hook, rule):
        family = "bridge" if place == "switch" else "inet"
        self.nft(place, f"table {family} site {{ chain {hook}s {{ type filter hook {hook} priority 0; {rule}; }}; }}")

    def serve(self, dnsmasq=None, haproxy=None):
        """Restart the daemons with new configurations. One that rejects its own stays down, as at a real site."""
        for unit, path, text in (("dnsmasq", DNSMASQ, dnsmasq), ("haproxy", HAPROXY, haproxy)):
            if text is not None:
                self.served[path] = text
                self.services.write(path, text)
                forget = "rm -f /var/lib/misc/dnsmasq.leases" if unit == "dnsmasq" else ":"
                self.services.sh(
                    f"systemctl stop {unit}; {forget}; systemctl reset-failed; systemctl start {unit} || :"
                )

    def edit(self, path, pattern, replacement):
        """Change one daemon's configuration with a regular expression, which must match."""
        text, count = re.subn(pattern, replacement, self.served[path])
        assert count
        self.serve(**{"dnsmasq" if path == DNSMASQ else "haproxy": text})

    def traces(self):
        """Return all that a rehearsal could leave behind."""
        look = (
            "ip -brief link; ip -brief address; tc qdisc; tc filter show dev eth0 egress;"
            "tc filter show dev eth0 ingress; ls -A /run | grep day0 || :; ss -Hxl | grep day0 || :"
        )
        return [self.services.sh(look), self.other.sh(look), self.services.sh("cat /var/lib/misc/dnsmasq.leases")]

    def remove(self):
        self.nft("switch", "table bridge site; delete table bridge site")
        self.world.remove()
        self.router.remove()
        hosts.stop_all()
