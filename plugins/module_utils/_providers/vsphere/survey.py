"""The VMs that match a glob. Only one that runs VMware Tools tells its addresses."""

from __future__ import annotations

from collections import Counter
from ipaddress import ip_address

from ..._core.arguments import text
from ..._core.machines import Card, Machine, Survey, matches
from . import vcenter
from .inventory import Inventory, Vm, mac_of
from .vcenter import Managed, Properties

OPTIONS = {**vcenter.CONNECTION, "datacenter": text(), "folder": text()}


class SurveyOptions(vcenter.ConnectionOptions):
    datacenter: str | None
    folder: str | None


def survey(params: SurveyOptions, glob: str) -> Survey:
    with vcenter.session(params) as session:
        inventory = Inventory(session)
        with session.calling():
            guests = session.inventory({"VirtualMachine": ("guest.net", "guest.ipStack")})
    places = [f"/{place.strip('/')}/" for place in (params["datacenter"], params["folder"]) if place]
    vms = [vm for vm in inventory.vms if all(place in vm.path for place in places)]
    vms = [vm for vm in vms if not vm.properties.get("config.template")]
    names = Counter(vm.name for vm in vms)
    found = [_machine(vm, guests.get(vm.reference, {}), names[vm.name] > 1) for vm in vms if matches(vm.name, glob)]
    return Survey(found, list(names))


def _machine(vm: Vm, guest: Properties, has_namesake: bool) -> Machine:
    stack = next(iter(guest.get("guest.ipStack", ())), None)
    resolver = getattr(stack, "dnsConfig", None)
    routes = getattr(getattr(stack, "ipRouteConfig", None), "ipRoute", ())
    gateways = [route.gateway.ipAddress for route in routes if route.prefixLength == 0 and route.gateway.ipAddress]
    reported = {str(nic.macAddress).lower(): nic for nic in guest.get("guest.net", ())}
    cards = [
        Card(
            name=f"ethernet{number}",
            mac=mac_of(nic),
            network=vm.inventory.path(vm.inventory.network_of(nic)).rpartition("/")[2],
            addresses=_addresses(reported.get(mac_of(nic))),
            gateways=gateways,
        )
        for number, nic in enumerate(vm.nics)
    ]
    return Machine(
        name=vm.name,
        id=vm.reference._moId,
        nics=cards,
        nameservers=[ip for ip in getattr(resolver, "ipAddress", ()) if not ip.startswith("127.")],
        search=list(getattr(resolver, "searchDomain", ())),
        has_duplicate_name=has_namesake,
        place={"datacenter": vm.path.partition("/vm/")[0].lstrip("/")},
    )


def _addresses(nic: Managed) -> list[str]:
    entries = getattr(getattr(nic, "ipConfig", None), "ipAddress", ())
    return [f"{ip.ipAddress}/{ip.prefixLength}" for ip in entries if not ip_address(ip.ipAddress).is_link_local]
