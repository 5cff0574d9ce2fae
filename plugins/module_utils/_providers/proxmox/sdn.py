"""DHCP from Proxmox's own SDN: a simple zone, a vnet, its subnets, and an IPAM mapping for each node.

A zone cannot carry a mark, so its name is one: a hash of the cluster's full name. What is in it belongs to it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from ..._core import dependencies
from ..._core.addresses import family, free_range, of_family, within
from ..._core.arguments import DHCP, SubnetArgument, text, texts
from ..._core.changes import UNKNOWN, AnyItem, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError, fault_if, format_list, has_errors
from ..._core.ownership import short_hash
from ..._core.rest import Json
from ..._core.roles import CONTROL_PLANE
from . import datacenter, hosts, reloads
from .guests import ARGUMENTS, GuestArguments, GuestProvider, SessionOptions
from .vm import Vm

SDN = "/cluster/sdn"
LISTINGS = {name: f"{SDN}/{name}?pending=1" for name in ("zones", "vnets", "controllers")}
FABRICS, IPAM = f"{SDN}/fabrics/all?pending=1", f"{SDN}/ipams/pve/status"
# By kind: the list, and the key that names an entry.
ROUTING_POLICY = {
    "prefix list": (f"{SDN}/prefix-lists?pending=1", "id"),
    "route map": (f"{SDN}/route-maps/entries?pending=1", "route-map-id"),
}
HAS_ROUTING_POLICY = (9, 1, 11)
ZONE, VNET, SUBNET, MAPPING, APPLY = "zone", "vnet", "subnet", "mapping", "SDN configuration"
BRIDGE, UP = "bridge", "available"
Entry = dict[str, Json]


def vnet_name(cluster: str) -> str:
    return "n" + short_hash(cluster, 7)


def _edited(entry: Entry) -> Entry:
    """An object as it will be once applied."""
    return {
        key: value
        for key, value in {**entry, **entry.get("pending", {})}.items()
        if value != "deleted" or key == "state"
    }


class SdnArguments(GuestArguments):
    subnets: list[SubnetArgument]
    nameservers: list[str]
    mtu: int | None
    pool: list[str]
    keep_free: list[str]
    snat: bool | None


class SdnOptions(SessionOptions, SdnArguments):
    pass


class Sdn(GuestProvider):
    params: SdnOptions
    section, notes_name, allows_duplicates = "dhcp", "nics", False
    housekeeping_kinds = (MAPPING, APPLY, BRIDGE)
    arguments = {
        **ARGUMENTS,
        **{key: DHCP[key] for key in ("subnets", "nameservers", "mtu", "pool")},
        "bridge": text(),
        "keep_free": texts(),
        "snat": {"type": "bool"},
    }

    def cluster_paths(self) -> list[str]:
        self.require([("SDN.Allocate", "/sdn"), ("SDN.Audit", "/sdn")])
        options = [datacenter.OPTIONS] if self.api.may("Sys.Audit", "/") else []
        return ["/version", *LISTINGS.values(), *options]

    def further_paths(self, vms: list[Vm]) -> list[str]:
        paths = [_subnets_path(vnet) for vnet in self._live_vnets()]
        if self.api.version >= (9,):
            paths.append(FABRICS)
        if self.api.version >= HAS_ROUTING_POLICY:
            paths += [path for path, __ in ROUTING_POLICY.values()]
        if any(zone["zone"] == self.zone for zone in self._listing(LISTINGS["zones"])):
            paths.append(IPAM)
            paths += [reloads.bridge_path(vm.host, self.zone) for vm in vms]
        return paths

    def current_items(self) -> Iterator[AnyItem]:
        self.zone, self.vnet = "z" + short_hash(self.cluster, 7), self.params["bridge"] or vnet_name(self.cluster)
        self.look_around()
        self.objects = self._survey()
        for kind, name, entry in self.objects:
            if entry.get("state") == "deleted":
                continue
            if entry.get("zone") == self.zone:
                yield UntypedItem(kind, name, _settings(kind, entry), entry)
            elif kind == VNET:
                yield UntypedItem(kind, name, f"in the zone {entry.get('zone')}", entry, owned=False)
        if self._pending(ours=True):
            yield UntypedItem(APPLY, "changes of ours that are not applied yet")
        self.broken = self._broken_bridges()
        yield from (UntypedItem(BRIDGE, name, status) for name, status in self.broken.items())
        entries = []
        if any(entry.get("zone") == self.zone for __, __, entry in self.objects):
            entries = [entry for entry in self.api.get(IPAM) if entry["zone"] == self.zone]
        self.mappings = {entry["ip"]: entry for entry in entries if not entry.get("gateway")}
        # Proxmox makes a mapping of its own, with the VM's id, whenever a NIC joins the vnet.
        ours_by_mac = {mac.lower() for __, vm, nic in self.placed for mac in vm.now_or_next(nic, "mac")}
        our_vms = {note.vmid for note in self.notes.all}
        for address, entry in self.mappings.items():
            owned = "vmid" not in entry or entry["mac"].lower() in ours_by_mac or int(entry["vmid"]) in our_vms
            # Even a right one is replaced: once its VM has left the list, nothing would say that it is ours.
            value = f"{entry['mac']}, chosen by Proxmox" if owned and "vmid" in entry else entry["mac"]
            yield UntypedItem(MAPPING, address, value, entry, owned)

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if item.kind == VNET:
            yield Dependency(dependencies.NETWORK, dependencies.ALL_NODES, item.name, CONTROL_PLANE)
        elif item.kind == SUBNET and item.value.get("gateway"):
            yield Dependency(dependencies.GATEWAY, item.name, item.value["gateway"])
        elif item.kind == MAPPING and "vmid" not in (item.handle or {}):  # one with a VM's id is Proxmox's own
            node = self._nodes_by_address_or_mac.get(item.name) or self._nodes_by_address_or_mac.get(item.value.lower())
            yield from dependencies.of_reservation(node or item.name, item.value, [item.name])

    @cached_property
    def _nodes_by_address_or_mac(self) -> dict[str, str]:
        nodes = {vm.read(f"{nic}.mac").lower(): node["name"] for node, vm, nic in self.placed}
        nodes.update({address: node["name"] for node in self.params["nodes"] for address in node["addresses"]})
        return nodes

    def _broken_bridges(self) -> dict[str, str]:
        """On the nodes' hosts, for a vnet that is applied. A reload that failed leaves no other trace."""
        if not any(kind == VNET and self._is_applied(entry) for kind, __, entry in self.objects):
            return {}
        return self._bridge_faults()

    def _is_applied(self, vnet: Entry) -> bool:
        return (vnet["vnet"], vnet.get("zone"), vnet.get("state")) == (self.vnet, self.zone, None)

    def _bridge_faults(self) -> dict[str, str]:
        found = {host: reloads.bridge_status(self.api, host, self.zone, self.vnet) for host in self._nodes_hosts}
        return {f"{self.vnet} on {host}": status for host, status in found.items() if status != UP}

    @property
    def _nodes_hosts(self) -> list[str]:
        return sorted({placement.vm.host for placement in self.placed})

    def _listing(self, path: str) -> list[Entry]:
        return [_edited(entry) for entry in self.api.get(path)]

    def _live_vnets(self) -> list[Entry]:
        return [vnet for vnet in self._listing(LISTINGS["vnets"]) if vnet.get("state") != "deleted"]

    def _survey(self) -> list[tuple[str, str, Entry]]:
        """The kind, name and settings of every SDN object."""
        self.api.read_ahead(LISTINGS.values())
        self.api.read_ahead(map(_subnets_path, self._live_vnets()))
        found = [(ZONE, zone["zone"], zone) for zone in self._listing(LISTINGS["zones"])]
        found += [(VNET, vnet["vnet"], vnet) for vnet in self._listing(LISTINGS["vnets"])]
        for vnet in self._live_vnets():
            for subnet in self._listing(_subnets_path(vnet)):
                found.append((SUBNET, _cidr(subnet["subnet"]), {**subnet, "zone": vnet["zone"], "vnet": vnet["vnet"]}))
        found += [("controller", entry["controller"], entry) for entry in self._listing(LISTINGS["controllers"])]
        if self.api.version >= (9,):
            for part in self.api.get(FABRICS).values():
                found += [("fabric", entry.get("id") or entry["node_id"], entry) for entry in part]
        if self.api.version >= HAS_ROUTING_POLICY:
            for kind, (path, key) in ROUTING_POLICY.items():
                found += [(kind, entry[key], entry) for entry in self._listing(path)]
        return found

    def _pending(self, *, ours: bool) -> list[str]:
        changed = ((kind, name, entry) for kind, name, entry in self.objects if entry.get("state"))
        return [f"{kind} {name}" for kind, name, entry in changed if (entry.get("zone") == self.zone) == ours]

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        params = self.params
        if not re.fullmatch(r"[a-zA-Z][a-zA-Z0-9]{1,7}", self.vnet) or self.vnet.startswith("vmbr"):
            message = "with this provider it names a new vnet: 2 to 8 letters and digits, and no host bridge"
            raise self.refusal("vnet", "platform.bridge", message, "choose such a name, or leave it out")
        yield UntypedItem(ZONE, self.zone, {"dhcp": "dnsmasq", "ipam": "pve", "mtu": params["mtu"]})
        yield UntypedItem(VNET, self.vnet, {"alias": str(self.marker)})
        yield from (UntypedItem(BRIDGE, name, UP) for name in self.broken)
        fixed = [address for node in params["nodes"] for address in node["addresses"]] + params["keep_free"]
        for subnet in params["subnets"]:
            cidr, gateway = subnet["cidr"], subnet["gateway"]
            if not gateway:
                raise self.refusal(
                    "gateway", cidr, "Proxmox serves DHCP from the subnet's gateway", "set `networks.gateway`"
                )
            # Without a range Proxmox serves nothing, although only mapped MACs are ever answered.
            pool = params["pool"]
            if not pool or not within(pool[0], cidr):
                pool = list(free_range(cidr, [*fixed, gateway]))
            resolver = next(iter(of_family(params["nameservers"], family(cidr))), None)
            settings = {"gateway": gateway, "dhcp-dns-server": resolver, "dhcp-range": list(pool)}
            yield UntypedItem(SUBNET, cidr, {**settings, "snat": self._snat(cidr)})
        # A mapping is read at the VM's next start, and matches only in the letter case that its line then has.
        real = {node["name"]: vm.read(f"{nic}.mac") for node, vm, nic in self.placed}
        for node in params["nodes"]:
            actual = real.get(node["name"], "")
            mac = actual
            if node["mac"] is not None and node["mac"] != actual.lower():
                mac = node["mac"].upper()
            for address in node["addresses"]:
                if mac or address in self.mappings:
                    yield UntypedItem(MAPPING, address, mac or UNKNOWN)
        self._state_limits()

    def _snat(self, cidr: str) -> int | None:
        """Unless the user chose, it stays as it is."""
        if self.params["snat"] is not None:
            return 1 if self.params["snat"] else None
        ours = (
            entry for kind, name, entry in self.objects if (kind, name, entry.get("zone")) == (SUBNET, cidr, self.zone)
        )
        if any(_settings(SUBNET, entry)["snat"] for entry in ours):
            return 1
        message = "only its host knows the way to this vnet, so no answer from outside reaches the nodes"
        fix = "set `dhcp.snat: true`; or route it to that host on your router, and set `dhcp.snat: false`"
        self.warn("way_out", cidr, message, fix)
        return None

    def _state_limits(self) -> None:
        message = "Proxmox hands out no host name, domain or NTP server, and one resolver at most"
        self.warn("limits", self.vnet, message, "keep a PTR for each node, or use another provider")
        for host in self._nodes_hosts if self.api.may("Sys.Audit", "/") else ():
            if datacenter.may_drop_dhcp(self.api, host):
                message = (
                    f"The firewall of the host {host} has no rule that allows DHCP, so the nodes would get no lease"
                )
                fix = f"Allow udp/67 and DNS on its interface {self.vnet}. If another rule does that, set day0_force"
                self.findings.append(fault_if(not self.force, "dhcp.host_firewall", host, message, fix))
        if len(self._nodes_hosts) > 1:
            message = (
                f"a simple zone is a separate bridge on each host, and the VMs are on {format_list(self._nodes_hosts)}"
            )
            self.fault("hosts", self.vnet, message, "move them to one host, or use another provider")

    def review(self, changes: Changes) -> None:
        if any(change.item.kind != MAPPING for change in changes):
            self._require_no_foreign_changes()
            self._review_hosts()
        new = {change.item.value for change in changes.of(MAPPING, "create", "update")}
        if running := [vm for __, vm, nic in self.placed if vm.is_running and vm.read(f"{nic}.mac") in new]:
            message = "Proxmox reads a mapping only when the VM starts; a reboot from inside is not enough"
            self.warn("restart", format_list(running), message, "stop and start it")
        returning = {note.vmid for note in self.notes.all if note.setting.endswith(".bridge")}
        ours = returning | {vm.id for node, vm, nic in self.placed}
        for change in changes.of(VNET, "delete"):
            others = [vm for vm in self.readable_guests() if vm.id not in ours]
            vnet = change.item.name
            if users := [vm for vm in others if any(vnet in vm.now_or_next(nic, "bridge") for nic in vm.nic_names)]:
                self.fault(
                    "in_use", f"vnet {vnet}", f"guests still use it: {format_list(users)}", "delete or move them first"
                )

    def _review_hosts(self) -> None:
        self.api.read_ahead([hosts.HOSTS])
        self.require(("Sys.Audit", f"/nodes/{host}") for host in hosts.online(self.api))  # to see their reloads
        self.findings += [*reloads.left_out(self.api), *reloads.staged_changes(self.api)]
        if self.present:
            self.findings += reloads.missing_dnsmasq(self.api)

    def _require_no_foreign_changes(self) -> None:
        if theirs := self._pending(ours=False):
            message = f"applying SDN would also apply someone else's pending changes: {format_list(theirs)}"
            raise self.refusal("pending", self.api.name, message, "have them applied or rolled back first")

    def write(self, changes: Changes) -> None:
        if self.api.version >= (9,) and changes.of(APPLY):
            # Nobody else locks over pending changes, so a lock that is held now is from an interrupted run of ours.
            self.api.call("DELETE", f"{SDN}/lock", force=1)
        for change in changes.of(MAPPING, "update", "delete"):
            entry = change.found
            self.api.call(
                "DELETE", f"{SDN}/vnets/{entry['vnet']}/ips", zone=self.zone, mac=entry["mac"], ip=entry["ip"]
            )
        self._edit(changes)
        if any(change.item.kind != MAPPING for change in changes):
            self._activate()
        # Deleting one of a MAC's two mappings unmaps the other too, so that one is made again.
        unmapped = {change.found["mac"] for change in changes.of(MAPPING, "delete")}
        kept = {change.item.name: change.item.value for change in changes.of(MAPPING, "create", "update")}
        for address, entry in self.mappings.items():
            if entry["mac"] in unmapped and address not in [change.item.name for change in changes.of(MAPPING)]:
                self.api.call("DELETE", f"{SDN}/vnets/{self.vnet}/ips", zone=self.zone, mac=entry["mac"], ip=address)
                kept[address] = entry["mac"]
        for address, mac in kept.items():
            self.api.call("POST", f"{SDN}/vnets/{self.vnet}/ips", zone=self.zone, mac=mac, ip=address)

    def _edit(self, changes: Changes) -> None:
        identities = {ZONE: {"zone": self.zone, "type": "simple"}, VNET: {"vnet": self.vnet, "zone": self.zone}}
        for kind in (ZONE, VNET, SUBNET):
            for change in changes.of(kind, "create", "update"):
                values = {**change.item.value}
                if kind == SUBNET:
                    values["dhcp-range"] = ["start-address={},end-address={}".format(*values["dhcp-range"])]
                if change.before:
                    unset = [
                        key for key, value in values.items() if value is None and change.before.value[key] is not None
                    ]
                    self.api.call("PUT", _path(kind, change.found), **values, delete=",".join(unset) or None)
                else:
                    identity = identities.get(kind, {"subnet": change.item.name, "type": "subnet"})
                    self.api.call("POST", _list_path(kind, self.vnet), **identity, **values)
        for kind in (SUBNET, VNET, ZONE):
            for change in changes.of(kind, "delete"):
                self.api.call("DELETE", _path(kind, change.found))

    def _activate(self) -> None:
        lock = {}
        if self.api.version >= (9,):
            lock = {"lock-token": self.api.call("POST", f"{SDN}/lock", **{"allow-pending": 1})}
        release = {**lock, "release-lock": 1} if lock else {}
        try:
            self.objects = self._survey()
            self._require_no_foreign_changes()
            if staged := next(reloads.staged_changes(self.api), None):
                raise FindingError(staged.check, staged.subject, staged.message, staged.fix)
            earlier = reloads.tasks(self.api)
            task = self.api.call("PUT", SDN, **release)
        except FindingError:
            if lock:
                self.api.call("DELETE", f"{SDN}/lock", **lock)
            raise
        self.waiting_for("Proxmox to reload its networks")
        self.api.wait_for(task)
        failures = list(reloads.failures(self.api, earlier))
        self.findings += failures
        for name, status in self._bridge_faults().items() if not has_errors(failures) else ():
            self.fault(
                "reload", name, f"its state after the reload is: {status}", "see that host's SDN status, and run again"
            )


def _cidr(subnet_id: str) -> str:
    return "/".join(subnet_id.split("-")[1:])


def _subnets_path(vnet: Entry) -> str:
    return f"{SDN}/vnets/{vnet['vnet']}/subnets?pending=1"


def _list_path(kind: str, vnet: str | None) -> str:
    return f"{SDN}/vnets/{vnet}/subnets" if kind == SUBNET else f"{SDN}/{kind}s"


def _path(kind: str, entry: Mapping[str, Json]) -> str:
    return f"{_list_path(kind, entry.get('vnet'))}/{entry[kind]}"


def _settings(kind: str, entry: Mapping[str, Json]) -> Entry:
    if kind == ZONE:
        return {
            "dhcp": entry.get("dhcp"),
            "ipam": entry.get("ipam"),
            "mtu": int(entry["mtu"]) if "mtu" in entry else None,
        }
    if kind == VNET:
        return {"alias": entry.get("alias")}
    # A pending range comes back as it was sent, and an applied one as an object.
    ranges = [
        span if isinstance(span, dict) else dict(part.split("=") for part in span.split(","))
        for span in entry.get("dhcp-range", ())
    ]
    ends = [span[key] for span in ranges for key in ("start-address", "end-address")]
    snat = 1 if str(entry.get("snat")) == "1" else None
    return {
        "gateway": entry.get("gateway"),
        "dhcp-dns-server": entry.get("dhcp-dns-server"),
        "dhcp-range": ends,
        "snat": snat,
    }
