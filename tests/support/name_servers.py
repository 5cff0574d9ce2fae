"""BIND, PowerDNS and Knot on the services host, as another team would run them."""

import json
import tempfile
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from lab import hosts, images
from lab.machine import Controller
from lab.shell import STATE, run, shared_root, spawn, wait_for

SECRET = "c2VjcmV0LWNhbmFyeS1mb3ItdGhlLWxhYi1vbmx5"
TSIG = {"key_name": "lab", "key_secret": SECRET}
API_KEY = "powerdns-canary-key"
KNOT = "10.0.0.6"
ZONES = ("example.com", "example.com.test", "0.0.10.in-addr.arpa")
ZONE_HEAD = "$TTL 60\n@ SOA ns.example.org. admin.example.org. 1 60 60 600 60\n@ NS ns.example.org.\n"


def run_bind(host, zones=ZONES, updates="key lab;"):
    host.install("bind9")
    host.sh("systemctl stop named; rm -f /var/lib/bind/*")
    config = f'key lab {{ algorithm hmac-sha256; secret "{SECRET}"; }};\n'
    for zone in zones:
        host.write(f"/var/lib/bind/{zone}", ZONE_HEAD)
        config += f'zone "{zone}" {{ type master; file "/var/lib/bind/{zone}"; allow-update {{ {updates} }}; }};\n'
    host.write("/etc/bind/named.conf.local", config)
    host.write(
        "/etc/bind/named.conf.options", 'options { directory "/var/cache/bind"; dnssec-validation no; notify no; };\n'
    )
    host.sh("echo > /etc/bind/named.conf.default-zones; systemctl reset-failed; systemctl start named")
    wait_for("BIND", lambda: host.dig(host.ip, zones[0], "SOA"))


def nsupdate(host, command):
    host.run("nsupdate", "-y", f"hmac-sha256:lab:{SECRET}", input=f"server {host.ip}\nupdate {command}\nsend\n")


def run_powerdns(host, zones=ZONES, **more):
    host.install("pdns-server", "pdns-backend-sqlite3", "sqlite3")
    settings = {
        "launch": "gsqlite3",
        "gsqlite3-database": "/var/lib/powerdns/lab.sqlite",
        "api": "yes",
        "api-key": API_KEY,
        "webserver-address": host.ip,
        "webserver-allow-from": "10.0.0.0/24",
        "security-poll-suffix": "",
        "allow-axfr-ips": "10.0.0.0/24",
        **more,
    }
    host.write("/etc/powerdns/pdns.conf", "".join(f"{key}={value}\n" for key, value in settings.items()))
    host.sh(
        "sqlite3 /var/lib/powerdns/lab.sqlite < /usr/share/pdns-backend-sqlite3/schema/schema.sqlite3.sql;"
        "chown -R pdns /var/lib/powerdns; systemctl reset-failed; systemctl restart pdns"
    )
    wait_for("PowerDNS", lambda: ":8081" in host.sh("ss -ltn"))
    for zone in zones:
        powerdns(host, "POST", "zones", {"name": zone + ".", "kind": "Native", "nameservers": ["ns.example.org."]})


def powerdns(host, method, path, body):
    url, headers = f"http://{host.ip}:8081/api/v1/servers/localhost/{path}", {"X-API-Key": API_KEY}
    urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers, method=method)).close()


def configure_bind(host, zones, options=""):
    """Restart an installed BIND. Each zone has its statements, and its records unless it is no primary."""
    host.sh("systemctl stop named; rm -f /var/lib/bind/*")
    config = f'key lab {{ algorithm hmac-sha256; secret "{SECRET}"; }};\n'
    for number, (zone, (statements, records)) in enumerate(zones.items()):
        if records is not None:
            (host.root / f"var/lib/bind/{number}").write_text(ZONE_HEAD + "".join(f"{line}\n" for line in records))
            statements = f'type primary; file "/var/lib/bind/{number}"; {statements}'
        config += f'zone "{zone}" {{ {statements} }};\n'
    usual = 'directory "/var/cache/bind"; dnssec-validation no; notify no;'
    (host.root / "etc/bind/named.conf").write_text(f"options {{ {usual} {options} }};\n{config}")
    host.sh("systemctl reset-failed; systemctl start named")


def powerdns_zone(host, zone, records=(), **settings):
    """Create a zone anew. Each record is a name, a type and a value."""
    rrsets = [
        {"name": name + ".", "type": kind, "ttl": 60, "records": [{"content": value}]} for name, kind, value in records
    ]
    body = {"name": zone + ".", "kind": "Native", "nameservers": ["ns.example.org."], "rrsets": rrsets, **settings}
    remove_powerdns_zone(host, zone)
    powerdns(host, "POST", "zones", body)


def remove_powerdns_zone(host, zone):
    with suppress(urllib.error.HTTPError):
        powerdns(host, "DELETE", f"zones/{zone.replace('/', '=2F')}.", None)


@contextmanager
def knot(zones, is_signed):
    """Run Knot DNS on a bare machine."""
    machine, root = hosts.plug("knot", f"{KNOT}/24"), shared_root(images.DOMAIN.require(), "knot")
    folder = Path(tempfile.mkdtemp(dir=STATE))
    config = f"""
server:
  listen: {KNOT}@53
  rundir: {folder}
database:
  storage: {folder}
key:
  - id: lab
    algorithm: hmac-sha256
    secret: {SECRET}
acl:
  - id: lab
    key: lab
    action: update
template:
  - id: default
    storage: {folder}
    acl: lab
    dnssec-signing: {"on" if is_signed else "off"}
zone:
"""
    for zone in zones:
        (folder / f"{zone}.zone").write_text(ZONE_HEAD)
    (folder / "knot.conf").write_text(config + "".join(f"  - domain: {zone}\n" for zone in zones))
    run("ip", "neighbour", "flush", "dev", "lab0")
    spawn("knot", "nsenter", "--net=/run/netns/knot", "chroot", root, "knotd", "-c", folder / "knot.conf")
    try:
        wait_for("Knot", lambda: all(Controller().dig(KNOT, zone, "SOA") for zone in zones))
        yield
    finally:
        machine.remove()
        run("ip", "neighbour", "flush", "dev", "lab0")
