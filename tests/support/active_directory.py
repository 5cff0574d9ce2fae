"""Looks at the lab's domain controller, and changes its records, with other tools than the collection's."""

import base64
import re
import shutil

from lab import domain
from lab.machine import Controller
from lab.shell import STATE

ZONES = "/var/lib/samba/private/sam.ldb.d/DC=DOMAINDNSZONES,DC=EXAMPLE,DC=COM.ldb"
TOMBSTONE, SOA = 0, 6


def with_password(user="day0", **more):
    return {"rfc2136": {"principal": f"{user}@{domain.REALM}", "password": domain.PASSWORD, **more}}


def stored(dc):
    """Return each record's name, type, TTL and data, from the database, since the server allows no transfer."""
    found = []
    for entry in dc.run("ldbsearch", "-H", ZONES, "(dnsRecord=*)", "dnsRecord").stdout.replace("\n ", "").split("\n\n"):
        for text in re.findall(r"(?m)^dnsRecord:: (\S+)", entry):
            record, name = base64.b64decode(text), ".".join(re.search(r"dn: DC=(.*?),DC=(.*?),", entry).groups())
            kind = int.from_bytes(record[2:4], "little")
            if kind not in (TOMBSTONE, SOA):
                found.append((name, kind, int.from_bytes(record[12:16]), record[24:]))
    assert found
    return sorted(found)


def set_record(dc, zone, name, kind, value, user="day0"):
    """Replace or delete a record. nsupdate cannot verify Samba's reply either, so its exit status means nothing."""
    keytab = shutil.copy(dc.keytab(user), STATE / f"{user}.keytab")
    config = shutil.copy(dc.root / "etc/krb5.conf", STATE / "krb5.conf")
    settings = (f"KRB5_CONFIG={config}", f"KRB5_CLIENT_KTNAME={keytab}", f"KRB5CCNAME={STATE / user}.tickets")
    lines = [f"server {domain.ADDRESS}", f"realm {domain.REALM}", f"zone {zone}", f"update delete {name} {kind}"]
    if value:
        lines.append(f"update add {name} 60 {kind} {value}")
    said = Controller().run(*settings, "nsupdate", "-g", "-v", input="\n".join([*lines, "send\n"]), check=False).stderr
    assert said.strip() == "; TSIG error with server: tsig verify failure", said
