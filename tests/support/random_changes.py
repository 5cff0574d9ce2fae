"""Makes one random change to the handmade site. It knows nothing of what the change will do, or of what we check."""

import random
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from lab.shell import run
from support.handmade import NODES, ROUTER, UPLINK, WORLD, Site, names_and_leases, pools

NODE_ADDRESSES = [node["ip"] for node in NODES]
PORTS = {"tcp": (25, 53, 80, 443, 2379, 3306, 6443, 8080, 10250, 22623), "udp": (53, 67, 68, 123, 161, 514, 6081)}
ADDRESS, MAC = r"\b\d+\.\d+\.\d+\.\d+\b", r"\b(?:\w\w:){5}\w\w\b"
NUMBER, NAME = r"(?<![\w.])\d+(?![\d.:])", r"(?<=[=,/ ])[a-z][a-z0-9.-]+"
# What people add to a line, or after it.
SERVER_OPTIONS = ("backup", "disabled", "weight 0", "weight 50", "send-proxy", "no-check", "port 8443", "maxconn 200")
NEW_LINES = {
    "haproxy": ("mode http", "option redispatch", "option tcp-check", "option tcplog", "balance leastconn"),
    "dnsmasq": (
        "address=/okd.example.com/{address}",
        "address=/example.com/{address}",
        "host-record={name}.okd.example.com,{address}",
        "host-record={name}.okd.example.com,fd00:99::5",
        "host-record={name}.example.com,{address}",
        "dhcp-option=option:classless-static-route,192.0.2.0/24,{address}",
        "dhcp-range=10.0.0.150,10.0.0.199,86400",
        "dhcp-authoritative",
        "domain-needed",
        "bogus-priv",
        "stop-dns-rebind",
    ),
}


class SiteChange(NamedTuple):
    kind: str
    what: str
    apply_to: Callable[[Site], object]


def random_change(seed):
    """Return the change for this seed, which is the same in every run."""
    rng = random.Random(seed)
    kinds = {partial(_line, "dnsmasq"): 6, partial(_line, "haproxy"): 6, _filter: 4, _route: 2, _mtu: 1, _address: 1}
    return rng.choices(list(kinds), list(kinds.values()))[0](rng)


def _any_address(rng):
    unused = f"10.0.0.{rng.randrange(100, 250)}"
    return rng.choice([unused, unused, rng.choice(NODE_ADDRESSES), rng.choice(["10.0.0.2", ROUTER, WORLD])])


def _altered(line, rng):
    """Return the line with one address, number or name changed, or None if it has none."""

    def typo(word):
        at = rng.randrange(len(word))
        return word[:at] + rng.choice(["", word[at] * 2, "x"]) + word[at + 1 :]

    def other_number(text):
        number = int(text)
        return str(rng.choice([number + 1, max(number - 100, 1), number * 2, max(number // 2, 1), 8443]))

    changes = {
        ADDRESS: lambda _: _any_address(rng),
        MAC: lambda mac: f"{mac[:-2]}{rng.randrange(0xA0, 0xFF):02x}",
        NUMBER: other_number,
        NAME: typo,
    }
    places = [(found, change) for pattern, change in changes.items() for found in re.finditer(pattern, line)]
    places = [(found, change) for found, change in places if line[: found.start()].strip()]  # not its keyword
    if not places:
        return None
    found, change = rng.choice(places)
    return line[: found.start()] + change(found[0]) + line[found.end() :]


def _line(daemon, rng):
    lines = {"dnsmasq": names_and_leases, "haproxy": pools}[daemon]().splitlines()
    at = rng.randrange(len(lines))
    line, altered = lines[at], _altered(lines[at], rng)
    name = rng.choice(["api", "api-int", "localhost", "build", *(node["name"] for node in NODES)])
    added = rng.choice(NEW_LINES[daemon]).format(address=_any_address(rng), name=name)
    edits = [[], [line, added]]
    if altered:
        edits += [[altered], [altered], [line, altered]]
    if line.startswith("  server "):
        with_option = f"{line} {rng.choice(SERVER_OPTIONS)}"
        edits += [[with_option], [with_option]]  # an edit that is listed twice is twice as likely
    edit = rng.choice(edits)
    lines[at : at + 1] = edit
    what = f"line {at + 1}, `{line.strip()}` becomes `{' | '.join(map(str.strip, edit))}`"
    return SiteChange(daemon, what, lambda site: site.serve(**{daemon: "\n".join(lines) + "\n"}))


def _filter(rng):
    places = [("services", "input"), ("services", "output"), ("router", "forward"), ("router", "input")]
    place, hook = rng.choice([*places, ("switch", "forward")])
    protocol = rng.choice(["tcp", "tcp", "udp"])
    port = f"{protocol} dport {rng.choice(PORTS[protocol])}"
    address = f"ip {rng.choice(['saddr', 'daddr'])} {_any_address(rng)}"
    match = rng.choice([port, port, port, address, f"{address} {port}", "ip protocol icmp", "meta length > 1400"])
    rule = f"{match} {'drop' if place == 'switch' else rng.choice(['drop', 'reject'])}"
    return SiteChange("filter", f"{place}, {hook}: {rule}", lambda site: site.filter(place, hook, rule))


def _command(kind, place, command):
    return SiteChange(kind, f"{place}: {command}", lambda site: getattr(site, place).sh(f"{command} || :"))


def _route(rng):
    target = rng.choice([_any_address(rng), "10.0.0.8/29", "10.0.0.16/28", "203.0.113.0/25", "192.0.2.0/24"])
    place = rng.choice(["services", "router", "world"])
    hop = f"{UPLINK[:-1]}99" if place == "world" else f"10.0.0.{rng.randrange(100, 250)}"
    commands = [f"ip route replace {how}" for how in (f"blackhole {target}", f"{target} via {hop}")] * 2
    commands += ["ip route delete default", f"ip route replace default via {hop}"]
    if place == "router":
        commands.append("sysctl -w net.ipv4.ip_forward=0")
    return _command("route", place, rng.choice(commands))


def _mtu(rng):
    mtu = rng.choice([1280, 1400, 1450, 9000])
    place, link = rng.choice(
        [("services", "eth0"), ("router", "eth0"), ("router", "v-world"), ("", "v-services"), ("", "v-router")]
    )
    if place:
        return _command("mtu", place, f"ip link set {link} mtu {mtu}")
    return SiteChange("mtu", f"the switch: {link} gets {mtu}", lambda _: run("ip", "link", "set", link, "mtu", mtu))


def _address(rng):
    place, own = rng.choice([("services", "10.0.0.2"), ("router", ROUTER)])
    new = f"{_any_address(rng)}/24"
    moved = rng.choice([new, f"{own}/{rng.choice([16, 23, 25, 28])}"])
    default = f"; ip route add default via {ROUTER}" if place == "services" else ""
    move = f"ip address delete {own}/24 dev eth0; ip address add {moved} dev eth0{default}"
    return _command("address", place, rng.choice([f"ip address add {new} dev eth0", move]))
