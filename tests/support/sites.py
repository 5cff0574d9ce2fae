"""What a site has before we come: a company's DNS server, and a node that has other work."""

from contextlib import contextmanager, suppress

import dns.exception
import dns.message
import dns.query

from lab import hosts
from lab.machine import Bare, Controller
from lab.shell import run, wait_for
from support import name_servers

COMPANY = "10.0.0.3"
COMPANY_RECORDS = (
    "example.com A 192.0.2.80",
    "example.com MX 10 vcenter.example.com.",
    "example.com TXT v=spf1",
    "vcenter.example.com A 10.0.0.50",
    "wiki.example.com TXT moved",
    "intranet.example.com CNAME vcenter.example.com.",
    "*.dev.example.com A 192.0.2.81",
    "50.0.0.10.in-addr.arpa PTR vcenter.example.com.",
    "2.0.0.10.in-addr.arpa PTR services.example.com.",  # where the cluster has its endpoints
)
COMPANY_QUESTIONS = [" ".join(record.split()[:2]).replace("*", "x") for record in COMPANY_RECORDS]
OWN_QUESTIONS = ["printer.example.org A", "print.example.org A", "x.lab.example.org A", "77.0.0.10.in-addr.arpa PTR"]
OWN_DNSMASQ = """\
host-record=printer.example.org,10.0.0.77
cname=print.example.org,printer.example.org
address=/lab.example.org/10.0.0.78
"""
OWN_BIND = {
    "/etc/bind/named.conf.default-zones": "",
    "/etc/bind/named.conf.options": 'options { directory "/var/cache/bind"; dnssec-validation no; max-cache-ttl 0;'
    f" max-ncache-ttl 0; forward only; forwarders {{ {COMPANY}; }}; }};\n",
    "/etc/bind/named.conf.local": 'zone "example.org" { type master; file "/etc/bind/site.db"; };\n'
    'zone "77.0.0.10.in-addr.arpa" { type master; file "/etc/bind/printer.db"; };\n',
    "/etc/bind/site.db": name_servers.ZONE_HEAD
    + "ns A 10.0.0.2\nprinter A 10.0.0.77\nprint CNAME printer\n*.lab A 10.0.0.78\n",
    "/etc/bind/printer.db": name_servers.ZONE_HEAD + "@ PTR printer.example.org.\n",
}
STORAGE, CONTAINER = "10.9.0", "172.17.0"
BANNER = "import socket, sys; print(socket.create_connection((sys.argv[1], int(sys.argv[2])), 1).recv(3).decode())"


def answers(questions, server="10.0.0.2"):
    """Return the server's values for each query, written `<name> <type>`, or None if it does not answer."""

    def answer(question):
        with suppress(OSError, dns.exception.Timeout):
            reply = dns.query.udp(dns.message.make_query(*question.split()), server, 2)
            return sorted(str(value) for rrset in reply.answer for value in rrset)
        return None

    return {question: answer(question) for question in questions}


@contextmanager
def company_server():
    """Run the company's DNS server. It has the top-level zones too, so that it never has to ask the world."""
    (host,) = hosts.start(["services2"])
    try:
        name_servers.run_bind(host, ["example.com", "0.0.10.in-addr.arpa", "com", "test", "arpa", "org"])
        for zone in ("example.com", "arpa"):
            records = (record.split(" ", 1) for record in COMPANY_RECORDS if record.split()[0].endswith(zone))
            name_servers.nsupdate(host, "\nupdate ".join(f"add {name} 60 {rest}" for name, rest in records))
        yield host
    finally:
        host.stop()


def resolver(host, daemon, more=""):
    """Run the site's resolver, which has names of its own and forwards the rest to the company's server."""
    if daemon == "bind":
        return host.administered(OWN_BIND, "named")
    files = {"/etc/resolv.conf": f"nameserver {COMPANY}\n", "/etc/dnsmasq.d/site.conf": OWN_DNSMASQ + more}
    return host.administered(files, "dnsmasq")


def has_ssh(machine, address, port):
    return machine.run("python3", "-Sc", BANNER, address, port, check=False).stdout.strip() == "SSH"


def attach(host, name, network):
    """Return a bare machine, .2, on a cable of its own to the host, .1."""
    machine = Bare(name)
    cable = machine.create()
    run("ip", "link", "set", cable, "netns", host.pid)
    host.sh(f"ip address add {network}.1/24 dev {cable}; ip link set {cable} up")
    machine.add_address(f"{network}.2/24")
    machine.run("ip", "route", "add", "default", "via", f"{network}.1")
    wait_for("the link", lambda: "state UP" in host.sh(f"ip link show {cable}"))
    return machine


@contextmanager
def busy_node(host):
    """Give a host a storage NIC, SSH on 2222 too, and a container whose port 80 is published as 8888.

    The host must listen on 8080, and have iptables. Yield a function that says which of those work, and an outsider
    from which to try the published port.
    """
    storage, container = attach(host, "storage", STORAGE), attach(host, "container", CONTAINER)
    outside = hosts.plug("outside", "10.0.0.98/24", "fd00:10::98/64")
    container.listen(80)
    outside.listen(80)
    host.sh(
        f"sysctl net.ipv4.ip_forward=1; iptables -t nat -A POSTROUTING -s {CONTAINER}.0/24 -j MASQUERADE;"
        f"iptables -t nat -A PREROUTING -d {host.ip} -p tcp --dport 8888 -j DNAT --to-destination {CONTAINER}.2:80"
    )
    host.sh('echo "$(iptables-save)" | iptables-restore')  # as a boot does, which adds the empty chains

    def working():
        return {
            "the storage NIC": storage.reaches(f"{STORAGE}.1", 8080),
            "SSH on 2222": has_ssh(Controller(), host.ip, 2222),
            "the container's way out": container.reaches("10.0.0.98", 80),
            "its way to the host": container.reaches(f"{CONTAINER}.1", 8080),
        }

    host.write("/etc/ssh/sshd_config.d/site.conf", "Port 22\nPort 2222\n")
    host.sh("systemctl reset-failed; systemctl restart ssh")
    try:
        yield working, outside
    finally:
        host.sh("rm /etc/ssh/sshd_config.d/site.conf; systemctl restart ssh; sysctl net.ipv4.ip_forward=0")
        host.sh("iptables -t nat -F; nft delete table ip nat; ip link delete v-storage; ip link delete v-container")
        for machine in (storage, container, outside):
            machine.remove()
