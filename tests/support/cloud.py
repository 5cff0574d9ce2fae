"""Reads the lab's cloud through openstacksdk's own resource layer, which the collection does not use."""

from functools import cache

import openstack

from lab.machine import Controller
from lab.openstack import guests, servers
from lab.shell import wait_for

KINDS = ("networks", "subnets", "routers", "ports", "security_groups", "security_group_rules", "ips")


@cache
def connect(user="member"):
    return openstack.connect(user)


def resources(user="member", kinds=KINDS):
    """Every Neutron object of the project, by kind."""
    cloud = connect(user)
    return {kind: list(getattr(cloud.network, kind)(project_id=cloud.current_project_id)) for kind in kinds}


def snapshot(user="member"):
    """All that the project has, without what changes by itself."""
    passing = ("revision_number", "updated_at", "status", "location", "security_group_rules", "subnet_ids")
    found = {
        f"{kind} {entry.id}": {key: value for key, value in entry.to_dict().items() if key not in passing}
        for kind, entries in resources(user).items()
        for entry in entries
    }
    return found | records(user)


def records(user="member"):
    dns = connect(user).dns
    zones = list(dns.zones())
    found = {f"zone {zone.name}": zone.description for zone in zones}
    for zone in zones:
        sets = (entry for entry in dns.recordsets(zone) if entry.type not in ("SOA", "NS"))
        found |= {f"{entry.name} {entry.type}": (sorted(entry.records), entry.ttl, entry.description) for entry in sets}
    return found


def writes_seen():
    """Requests other than GET, from the servers' own logs."""
    logs = (servers.access_log(service).read_text().splitlines() for service in ("neutron", "designate"))
    return [line for log in logs for line in log if '"GET ' not in line]


def dig(*question):
    return Controller().dig("127.0.0.1", *question)


def wait_until_served(user="member"):
    """Until the name server has every write that Designate has accepted, whatever it was."""
    dns = connect(user).dns
    wait_for("Designate to serve what it holds", lambda: all(zone.status == "ACTIVE" for zone in dns.zones()))


def make_zone(name, user="member"):
    dns = connect(user).dns
    zone = dns.create_zone(name=name + ".", email="admin@example.org")
    wait_for(f"the zone {name}", lambda: dns.get_zone(zone.id).status == "ACTIVE")
    return zone


def remove_zone(zone, user="member"):
    dns = connect(user).dns
    dns.delete_zone(zone)
    wait_for("the zone to go", lambda: zone.id not in [found.id for found in dns.zones()])


def boot(name, port_id, user="member"):
    """A guest on this port, with the address that a real DHCP client got. Returns it and the lease."""
    port = connect(user).network.get_port(port_id)
    guest = guests.boot(name, port.id, port.mac_address)
    guests.settle()
    lease = guest.lease(apply=True, tries=10)
    assert lease["ip"] in [entry["ip_address"] for entry in port.fixed_ips]
    for entry in port.fixed_ips:
        if ":" in entry["ip_address"]:
            guest.add_address(entry["ip_address"] + "/64")
    return guest, lease
