"""BIND and PowerDNS on the services host, as another team would run them."""

import json
import urllib.request

from lab.shell import wait_for

SECRET = "c2VjcmV0LWNhbmFyeS1mb3ItdGhlLWxhYi1vbmx5"
TSIG = {"key_name": "lab", "key_secret": SECRET}
API_KEY = "powerdns-canary-key"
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


def run_powerdns(host, zones=ZONES):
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
