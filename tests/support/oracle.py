"""Says whether an install would work on the handmade site, by acting one out. It uses none of the collection's code.

Each node is a machine with its own cable, and with udhcpc, glibc's resolver, dig and curl. What they must be able to do
comes from OpenShift's documentation for user-provisioned infrastructure.
"""

import json
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab import hosts
from lab.machine import PATH, Controller
from lab.shell import STATE
from support.handmade import NODES

DOMAIN = "okd.example.com"
STEPS = ("address", "gateway", "resolvers", "names", "time", "configuration", "images", "api", "ingress", "peers")
POOL_TIMEOUT = 30  # seconds, in which a load balancer must notice that a member has come or gone
WAIT_FOR_IGNITION = 3600  # seconds, during which the initramfs renews no lease
CONSOLE = f"console-openshift-console.apps.{DOMAIN}"
URLS = {
    22623: f"https://api-int.{DOMAIN}:22623/work",
    6443: f"https://api.{DOMAIN}:6443/work",
    80: f"http://{CONSOLE}/work",
    443: f"https://{CONSOLE}/work",
}
HOOK = """#!/bin/sh
[ "$1" = bound ] || exit 0
ip link set eth0 mtu "${mtu:-1500}"
ip address add "$ip/$mask" dev eth0
set -- ${staticroutes:-${router:+default ${router%% *}}}
while [ $# -gt 1 ]; do ip route add "$1" via "$2"; shift 2; done
for server in $dns; do echo "nameserver $server"; done > /etc/resolv.conf
[ -z "$search$domain" ] || echo "search $search $domain" >> /etc/resolv.conf
env
"""


class Actor:
    """A machine that runs oracle_machine.py, and has a resolv.conf of its own."""

    timeout = POOL_TIMEOUT

    def __init__(self, machine, name, resolv_conf):
        source = Path(__file__).with_name("oracle_machine.py").read_text()
        own_resolver = f'touch /etc/resolv.conf; mount --bind {resolv_conf} /etc/resolv.conf && exec "$@"'
        command = [*machine.prefix(), "env", "-i", PATH, "unshare", "--mount", "sh", "-c", own_resolver, "sh"]
        command += ["python3", "-Sc", source, name, STATE / "registry.pem"]
        self.name, self.machine = name, machine
        self.process = subprocess.Popen([*map(str, command)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def do(self, *request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def sh(self, script):
        return self.do("sh", script)

    def resolves(self, name):
        """Look a name up as a pod does, which tries the search domains first."""
        found = self.sh(f"RES_OPTIONS=ndots:5 LOCALDOMAIN='{DOMAIN} {self.search}' getent ahosts {name}")
        return {line.split()[0] for line in found.splitlines()}

    def is_served(self, port, member):
        """Return True once this member answers several requests in a row, since a load balancer takes turns."""
        calls = f"curl -sfk -m 5 --fail-early -w '%{{size_download}} bytes' {' '.join([URLS[port]] * 6)} | tr -d ' '"
        deadline = time.monotonic() + self.timeout
        while self.sh(calls).count(f"servedby{member.name}:{port}.20000bytes") < 6:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.3)
        return True

    def close(self):
        self.process.communicate()


class Node(Actor):
    """A node. It has a method for each of the early steps, which returns True if that step works."""

    def __init__(self, described):
        resolv_conf = STATE / f"{described['name']}.resolv.conf"
        resolv_conf.touch()
        super().__init__(hosts.plug(f"o-{described['name']}", mac=described["mac"]), described["name"], resolv_conf)
        self.ip, self.role = described["ip"], described["role"]
        self.switch_off()

    def switch_off(self):
        self.do("serve", [])
        self.sh("ip address flush eth0; ip link set eth0 down mtu 1500; : > /etc/resolv.conf")

    def address(self):
        output = self.sh(f"ip link set eth0 up; busybox udhcpc -fnq -t 5 -T 1 -O mtu -O search -O 121 -s {STATE}/hook")
        self.lease = lease = dict(line.partition("=")[::2] for line in output.splitlines())
        self.search = f"{lease.get('search', '')} {lease.get('domain', '')}"
        is_whole = lease.get("ip") == self.ip and "dns" in lease and int(lease["lease"]) >= WAIT_FOR_IGNITION
        has_router = "0.0.0.0/0" in lease["staticroutes"] if "staticroutes" in lease else "router" in lease
        is_named_like_another = lease.get("hostname") in {described["name"] for described in NODES} - {self.name}
        return is_whole and has_router and not is_named_like_another and not self.macs_answering(self.ip, "-D")

    def macs_answering(self, address, how):
        return set(re.findall(r"\[(.*)\]", self.sh(f"busybox arping {how} -c 1 -w 1 -I eth0 {address}")))

    def gateway(self):
        route = self.sh("ip route show default").split()
        return bool(route) and len(self.macs_answering(route[2], f"-b -s {self.ip}")) == 1

    def resolvers(self):
        asked = (
            f"dig @{server} {way} +time=2 +tries=2 api.{DOMAIN}"
            for server in self.lease["dns"].split()
            for way in ("+notcp", "+tcp")
        )
        return all("ANSWER: " in self.sh(query) for query in asked)

    def names(self):
        reverse = self.sh(f"dig +short -x {self.ip}").split()
        return (
            all(self.resolves(name) == {"10.0.0.2"} for name in (f"api.{DOMAIN}", f"api-int.{DOMAIN}", CONSOLE))
            and self.resolves(f"{self.name}.{DOMAIN}") == {self.ip}
            and reverse == [f"{self.name}.{DOMAIN}."]
            and self.resolves("quay.io") == self.resolves("quay.io.") != set()
            and not self.sh(f"dig +short localhost.{DOMAIN} {' '.join(f'localhost.{d}' for d in self.search.split())}")
        )

    def time(self):
        """Ask the offered NTP servers. If there is none, the machines' own clocks must do, and here they agree."""
        servers = self.lease.get("ntpsrv", "").split()
        return not servers or any(self.do("answers", server, 123, 0x23, 48) for server in servers)

    def images(self):
        """Pull a blob with a long token, because a registry's token fills more than a packet."""
        pull = f"curl -sf -m 8 --cacert {STATE}/ca.pem --oauth2-bearer {'0' * 2000} https://quay.io/blob"
        return self.sh(f"{pull} | wc -c").strip() == "100000"

    def reaches(self, peer):
        ports = [9100, 10250, *([2379, 2380] if self.role == peer.role == "control_plane" else [])]
        full_size = int(self.lease.get("mtu", 1500)) - 28
        return all(self.do("connects", peer.ip, port) for port in ports) and self.do(
            "answers", peer.ip, 6081, 0, full_size
        )


def _all(work, actors):
    with ThreadPoolExecutor(len(actors)) as threads:
        return all(list(threads.map(work, actors)))


class Oracle:
    def __init__(self, pool_timeout=POOL_TIMEOUT):
        (STATE / "hook").write_text(HOOK)
        (STATE / "hook").chmod(0o755)
        self.nodes = [Node(described) for described in NODES]
        self.installer = Actor(Controller(), "installer", STATE / "resolv.conf")
        self.installer.search = ""
        for actor in (*self.nodes, self.installer):
            actor.timeout = pool_timeout

    def first_failure(self):
        """Return the step at which the install would stop, or None."""
        try:
            return next((step for step in STEPS if not self._works(step)), None)
        finally:
            for node in self.nodes:
                node.switch_off()

    def _works(self, step):
        masters = [node for node in self.nodes if node.role != "worker"]
        workers = [node for node in self.nodes if node.role == "worker"]
        if step == "configuration":
            return self._each_can_serve(masters, [22623], self.nodes)
        if step == "api":
            return self._each_can_serve(masters, [6443], [*self.nodes, self.installer])
        if step == "ingress":
            return self._each_can_serve(workers, [80, 443], [*self.nodes, self.installer])
        if step == "peers":
            _all(lambda node: node.do("serve", [2379, 2380, 9100, 10250]), self.nodes)
            return _all(lambda node: all(node.reaches(peer) for peer in self.nodes if peer is not node), self.nodes)
        if step == "names" and any(
            self.installer.resolves(name) != {"10.0.0.2"} for name in (f"api.{DOMAIN}", CONSOLE)
        ):
            return False
        return _all(lambda node: getattr(node, step)(), self.nodes)

    def _each_can_serve(self, members, ports, clients):
        """Test each member alone, since nobody chooses which master starts first, or where a router runs."""
        return all(self._serves(member, ports, clients if member is members[0] else [member]) for member in members)

    def _serves(self, member, ports, clients):
        _all(lambda node: node.do("serve", ports if node is member else []), self.nodes)
        return _all(lambda actor: all(actor.is_served(port, member) for port in ports), clients)

    def remove(self):
        for actor in (*self.nodes, self.installer):
            actor.close()
        for node in self.nodes:
            node.machine.remove()
