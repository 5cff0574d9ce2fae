"""Reads the lab's cloud through openstacksdk's own resource layer, which the collection does not use."""

import time
from functools import cache

import dns.exception
import dns.query
import dns.rdatatype
import dns.zone
import openstack

from lab.machine import Controller
from lab.openstack import guests, servers
from lab.shell import wait_for

KINDS = ("networks", "subnets", "routers", "ports", "security_groups", "security_group_rules", "ips")
SECONDS_BEFORE_A_NEW_SERIAL = 5


@cache
def connect(user="member"):
    return openstack.connect(user)


def resources(user="member", kinds=KINDS):
    """Return every Neutron object of the project, by kind."""
    cloud = connect(user)
    return {kind: list(getattr(cloud.network, kind)(project_id=cloud.current_project_id)) for kind in kinds}


def snapshot(user="member"):
    """Return all that the project has, without the fields that change by themselves."""
    volatile = ("revision_number", "updated_at", "status", "location", "security_group_rules", "subnet_ids")
    found = records(user)
    for kind, objects in resources(user).items():
        for resource in objects:
            fields = resource.to_dict()
            found[f"{kind} {resource.id}"] = {key: value for key, value in fields.items() if key not in volatile}
    return found


def records(user="member"):
    """Return the project's zones and records, without the SOA and NS records."""
    designate = connect(user).dns
    found = {}
    for zone in designate.zones():
        found[f"zone {zone.name}"] = zone.description
        for rrset in designate.recordsets(zone):
            if rrset.type not in ("SOA", "NS"):
                found[f"{rrset.name} {rrset.type}"] = (sorted(rrset.records), rrset.ttl, rrset.description)
    return found


def writes_seen():
    """Return the requests other than GET, from the servers' own logs."""
    logs = (servers.access_log(service).read_text().splitlines() for service in ("neutron", "designate"))
    return [line for log in logs for line in log if '"GET ' not in line]


def dig(*query):
    return Controller().dig("127.0.0.1", *query)


def wait_until_served(user="member"):
    """Wait until the DNS server has every write that Designate has accepted. Designate's status does not say that."""
    designate = connect(user).dns
    wait_for("Designate to delete its zones", lambda: all(zone.action != "DELETE" for zone in designate.zones()))
    for zone in designate.zones():
        _wait_for_zone(designate, zone)


def _wait_for_zone(designate, zone):
    stored = set()
    for rrset in designate.recordsets(zone):
        if rrset.type != "SOA" and rrset.action != "DELETE":
            stored |= {(rrset.name, rrset.type, value) for value in rrset.records}
    next_update = time.monotonic() + SECONDS_BEFORE_A_NEW_SERIAL

    def is_served():
        nonlocal next_update
        if time.monotonic() > next_update:  # two changes may have got one serial
            designate.patch(f"zones/{zone.id}", json={"ttl": zone.ttl})
            next_update = time.monotonic() + SECONDS_BEFORE_A_NEW_SERIAL
        return _transfer(zone.name) == stored

    wait_for(f"the DNS server to serve {zone.name}", is_served)


def _transfer(zone):
    """Return the name, type and value of each record but the SOA, or None while the server lacks the zone."""
    try:
        served = dns.zone.from_xfr(dns.query.xfr("127.0.0.1", zone, relativize=False), relativize=False)
    except dns.exception.DNSException:
        return None
    found = {(str(name), dns.rdatatype.to_text(data.rdtype), str(data)) for name, _, data in served.iterate_rdatas()}
    return {record for record in found if record[1] != "SOA"}


def make_zone(name, user="member"):
    designate = connect(user).dns
    zone = designate.create_zone(name=name + ".", email="admin@example.org")
    wait_for(f"the zone {name}", lambda: designate.get_zone(zone.id).status == "ACTIVE")
    wait_for("a second that gives a new serial", lambda: time.time() >= zone.serial + 1)
    return zone


def remove_zone(zone, user="member"):
    designate = connect(user).dns
    designate.delete_zone(zone)
    wait_for("the zone to go", lambda: zone.id not in [found.id for found in designate.zones()])


def boot(name, port_id, user="member"):
    """Boot a guest on a port, with the address that a real DHCP client gets. Return the guest and its lease."""
    port = connect(user).network.get_port(port_id)
    guest = guests.boot(name, port.id, port.mac_address)
    guests.settle()
    lease = guest.lease(apply=True, tries=10)
    assert lease["ip"] in [fixed["ip_address"] for fixed in port.fixed_ips]
    for fixed in port.fixed_ips:
        if ":" in fixed["ip_address"]:
            guest.add_address(fixed["ip_address"] + "/64")
    return guest, lease
