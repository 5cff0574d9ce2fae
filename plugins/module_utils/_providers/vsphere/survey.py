"""Lists the VMs whose names match a glob, for `init`. Only a VM that runs VMware Tools reports its IP addresses."""

from __future__ import annotations

from collections import Counter
from ipaddress import ip_address
from urllib.parse import unquote

from ..._core.argument_spec import argument_spec
from ..._core.machines import Survey, SurveyedNic, SurveyedVm, matches
from . import vcenter
from .inventory import VsphereInventory, VsphereVm, mac_of
from .options import VsphereSurveyOptions
from .vcenter import Properties, SdkObject

OPTIONS = argument_spec(VsphereSurveyOptions)


def survey(params: VsphereSurveyOptions, glob: str) -> Survey:
    """Return the matching VMs in the datacenter and folder that the options name, if they name any."""
    with vcenter.session(params) as session:
        inventory = VsphereInventory(session)
        with session.calling():
            guests = session.fetch_all({"VirtualMachine": ("guest.net", "guest.ipStack")})
    places = [f"/{unquote(place).strip('/')}/" for place in (params["datacenter"], params["folder"]) if place]
    vms = [vm for vm in inventory.vms if not vm.is_template and all(place in unquote(vm.path) for place in places)]
    name_counts = Counter(vm.name for vm in vms)
    matching = []
    for vm in vms:
        if matches(vm.name, glob):
            matching.append(_surveyed_vm(vm, guests.get(vm.reference, {}), name_counts[vm.name] > 1))
    return Survey(matching, list(name_counts))


def _surveyed_vm(vm: VsphereVm, guest: Properties, has_duplicate_name: bool) -> SurveyedVm:
    ip_stack = next(iter(guest.get("guest.ipStack", ())), None)
    dns_config = getattr(ip_stack, "dnsConfig", None)
    routes = getattr(getattr(ip_stack, "ipRouteConfig", None), "ipRoute", ())
    gateways = [route.gateway.ipAddress for route in routes if route.prefixLength == 0 and route.gateway.ipAddress]
    guest_nics = {str(nic.macAddress).lower(): nic for nic in guest.get("guest.net", ())}
    nics = [
        SurveyedNic(
            name=f"ethernet{number}",
            mac=mac_of(nic),
            network=vm.inventory.path(vm.inventory.network_of(nic)).rpartition("/")[2],
            addresses=_addresses(guest_nics.get(mac_of(nic))),
            gateways=gateways,
        )
        for number, nic in enumerate(vm.nics)
    ]
    return SurveyedVm(
        name=vm.name,
        id=vm.id,
        nics=nics,
        nameservers=[ip for ip in getattr(dns_config, "ipAddress", ()) if not ip.startswith("127.")],
        search=list(getattr(dns_config, "searchDomain", ())),
        has_duplicate_name=has_duplicate_name,
        place={"datacenter": vm.path.partition("/vm/")[0].lstrip("/")},
    )


def _addresses(guest_nic: SdkObject) -> list[str]:
    reported = getattr(getattr(guest_nic, "ipConfig", None), "ipAddress", ())
    return [f"{ip.ipAddress}/{ip.prefixLength}" for ip in reported if not ip_address(ip.ipAddress).is_link_local]
