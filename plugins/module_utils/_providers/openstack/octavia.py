"""The cluster's load balancers in Octavia: one for each endpoint's address."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._core import dependencies
from ..._core.addresses import ANYWHERE, family, of_family
from ..._core.arguments import COMMON, OPENSTACK, entries, flag, text, texts
from ..._core.changes import UNKNOWN, AnyItem, Change, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import format_list
from ..._core.listener_sources import report_closed_sources
from . import octavia_objects as objects
from .floating import FLOATING, FLOATING_OPTIONS, FloatingArguments
from .infra_id import INFRA_ID, NOTE, InfraIdArguments, id_in_force, retagged
from .neutron import NeutronProvider, Resource, SessionOptions, addresses_of, label
from .octavia_api import OctaviaApi
from .octavia_floating import BalancersFloating
from .octavia_objects import ListenerArgument
from .subnets import SUBNETS, Subnets, SubnetsArguments

BALANCER, LISTENER, POOL, MONITOR, MEMBER = "load balancer", "listener", "pool", "health monitor", "member"
API_NAMES = {BALANCER: "loadbalancer", LISTENER: "listener", POOL: "pool", MONITOR: "healthmonitor", MEMBER: "member"}
FAILED = "failed"
CARRIES_TRAFFIC = ("ONLINE", "DEGRADED")  # operating statuses
LIMITED = "planned sources"  # the note on a listener whose `allowed_cidrs` are exactly those of the plan


class OctaviaArguments(SubnetsArguments, InfraIdArguments, FloatingArguments):
    listeners: list[ListenerArgument]
    driver: str | None


class OctaviaOptions(SessionOptions, OctaviaArguments):  # pylint: disable=duplicate-bases  # it miscounts TypedDict
    pass


class Door(NamedTuple):
    address: str
    port: int

    def __str__(self) -> str:
        return f"{self.address} tcp/{self.port}"


@dataclass
class Found:
    """What is behind one door. A killed run may have left any part out."""

    listener: Resource
    pool: Resource | None = None
    monitor: Resource | None = None
    members: list[Resource] = field(default_factory=list)


class Octavia(NeutronProvider):
    params: OctaviaOptions
    section = "load_balancer"
    allows_duplicates = False
    arguments = {
        **COMMON,
        **OPENSTACK,
        **SUBNETS,
        **INFRA_ID,
        **FLOATING_OPTIONS,
        "driver": text(choices=list(objects.NAMES_OF)),
        "listeners": entries(
            name=text(required=True),
            port={"type": "int", "required": True},
            addresses=texts(required=True),
            members=entries(name=text(required=True), addresses=texts()),
            health_path=text(),
            sticky=flag(),
            clients=texts(),
        ),
    }

    def current_items(self) -> Iterator[AnyItem]:
        self.api = OctaviaApi(self)
        settled = map(self.api.settled, self.api.our_balancers())
        self.balancers = {found["vip_address"]: found for found in settled if found}
        self.infra_id = id_in_force(self, self.params, self.balancers.values())
        listeners = self.params["listeners"] if self.present else []
        self.wanted = {Door(address, entry["port"]): entry for entry in listeners for address in entry["addresses"]}
        self.found: dict[Door, Found] = {}
        self.floating = BalancersFloating(self, self.params, self.balancers)
        self._read_doors()
        for address, balancer in self.balancers.items():
            infra_id = next(iter(self.tags_on(balancer, NOTE)), None)
            value = FAILED if _has_failed(balancer) else {"driver": balancer["provider"], "infra_id": infra_id}
            yield UntypedItem(BALANCER, address, value, balancer)
        for door, found in self.found.items():
            yield from self._items_behind(door, found)
        yield from self.floating.current_items()

    def _read_doors(self) -> None:
        if not self.balancers:
            return
        addresses = {balancer["id"]: address for address, balancer in self.balancers.items()}
        pools, monitors = ({found["id"]: found for found in self.api.all(kind)} for kind in ("pool", "healthmonitor"))
        for listener in self.api.all("listener"):
            if address := addresses.get(listener["loadbalancers"][0]["id"]):
                pool = pools.get(listener.get("default_pool_id"))  # Octavia leaves out what is unset
                monitor = monitors.get(pool.get("healthmonitor_id")) if pool else None
                self.found[Door(address, listener["protocol_port"])] = Found(listener, pool, monitor)
        members = self.api.members_of([found.pool for found in self.found.values() if found.pool])
        for found in self.found.values():
            found.members = members[found.pool["id"]] if found.pool else []

    def _items_behind(self, door: Door, found: Found) -> Iterator[AnyItem]:
        if not self.marker.owns(found.listener["description"]):
            yield UntypedItem(LISTENER, str(door), label(found.listener), owned=False)
            return
        is_doomed = _has_failed(self.balancers[door.address])
        settings = self._settings(door) if door in self.wanted else {}
        for kind, resource in ((LISTENER, found.listener), (POOL, found.pool), (MONITOR, found.monitor)):
            if resource:
                value = objects.as_compared(resource, list(settings.get(kind, ())))
                yield UntypedItem(kind, str(door), FAILED if is_doomed or _has_failed(resource) else value, door)
        for member in found.members:
            if node := self.note_in(member["name"]):
                is_working = member["admin_state_up"] and not _has_failed(member) and not is_doomed
                is_current = member["address"] in self._addresses(door).get(node, [member["address"]])
                has_another = sum(self.note_in(other["name"]) == node for other in found.members) > 1
                name = f"{node} in {door}" + ("" if is_current or not has_another else f" at {member['address']}")
                yield UntypedItem(MEMBER, name, member["address"] if is_working else FAILED, door)

    def _driver(self, address: str) -> str:
        """One that exists keeps its own, unless another is asked for."""
        stated, balancer = self.params["driver"], self.balancers.get(address)
        if balancer and (not stated or balancer["provider"] in objects.NAMES_OF[stated]):
            return str(balancer["provider"])
        return self.api.name_of(stated)

    def _settings(self, door: Door) -> dict[str, Resource]:
        wanted, driver = self.wanted[door], self._driver(door.address)
        listener = objects.listener(wanted, door.address, driver)
        if "allowed_cidrs" in listener:
            listener["description"] = self.marker.with_note(LIMITED)
        return {
            LISTENER: listener,
            POOL: objects.pool(wanted, driver),
            MONITOR: objects.monitor(wanted, driver),
        }

    def _addresses(self, door: Door) -> dict[str, list[str]]:
        """By each member whose addresses are known, the one in this door's family, if it has one."""
        members = self.wanted[door]["members"] if door in self.wanted else []
        version = family(door.address)
        return {
            member["name"]: of_family(member["addresses"], version)[:1] for member in members if member["addresses"]
        }

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.wanted:
            return
        self.subnets = Subnets(self, self.params)
        self.subnets.locate()
        for address in dict.fromkeys(door.address for door in self.wanted):
            has_failed = address in self.balancers and _has_failed(self.balancers[address])
            value = {"driver": self._driver(address), "infra_id": self.infra_id}
            yield UntypedItem(BALANCER, address, value, recreates=has_failed)
        for door, wanted in self.wanted.items():
            yield from (UntypedItem(kind, str(door), value, door) for kind, value in self._settings(door).items())
            members = self.found[door].members if door in self.found else ()
            theirs, known = {m["address"] for m in members if not self.marker.owns(m["name"])}, self._addresses(door)
            for name in (member["name"] for member in wanted["members"]):
                addresses = (ip for ip in known.get(name, [UNKNOWN]) if ip not in theirs)
                yield from (UntypedItem(MEMBER, f"{name} in {door}", address, door) for address in addresses)
        yield from self.floating.desired_items()

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if item.kind == BALANCER:
            doors = self.found if item.handle else self.wanted
            yield from (dependencies.of_listener(*door) for door in doors if door.address == item.name)
        elif item.kind == LISTENER:
            yield dependencies.of_listener(*item.handle)
        elif item.kind == MEMBER and item.value != FAILED:
            yield dependencies.of_backend(item.name.split()[0], item.value, item.handle.port)
        elif item.kind == FLOATING and item.value["for"]:
            yield Dependency(dependencies.PUBLIC_ADDRESS, item.name, item.value["for"], item.name)

    def _require_idle(self, balancer: Resource) -> None:
        """Refuse to replace a load balancer that still forwards. The status ERROR is only about its control plane."""
        if balancer["operating_status"] in CARRIES_TRAFFIC and not self.force:
            message = (
                f"the load balancer at {balancer['vip_address']} has the provisioning status ERROR, but it is "
                f"{balancer['operating_status']} and still carries traffic, which replacing it would interrupt"
            )
            fix = (
                f"ask the cloud's operator for `openstack loadbalancer failover {balancer['id']}`, "
                "or set day0_force=true to delete it and create it again"
            )
            self.fault("in_use", label(balancer), message, fix)

    def review(self, changes: Changes) -> None:
        for change in changes.of(BALANCER, "update"):
            if change.item.recreates:
                self._require_idle(change.found)
        for change in changes.of(BALANCER, "create"):
            self._require_free(change.item.name)
        for change in changes.of(BALANCER, "update"):
            if not _has_failed(change.found) and change.found["provider"] != change.item.value["driver"]:
                message = f"it has the driver {change.found['provider']}, which cannot be changed"
                self.fault("driver", label(change.found), message, "tear down `load_balancer` first")
        for address in (change.item.name for change in _doomed(changes)):
            listeners = (found.listener for door, found in self.found.items() if door.address == address)
            if theirs := [listener for listener in listeners if not self.marker.owns(listener["description"])]:
                message = f"deleting it would also delete someone else's listener {format_list(map(label, theirs))}"
                self.fault("in_use", label(self.balancers[address]), message, "move or delete that listener")
        for change in changes.of(LISTENER, "update"):
            self._report_closed_path(change.item.handle)
        self.api.require_quota({name: len(changes.of(kind, "create")) for kind, name in API_NAMES.items()})

    def _report_closed_path(self, door: Door) -> None:
        """Report a listener that gets the plan's sources for the first time. Later changes follow the description."""
        found, allowed = self.found[door].listener, self._settings(door)[LISTENER].get("allowed_cidrs")
        if allowed and self.marker.note_in(found["description"]) != LIMITED:
            before = found.get("allowed_cidrs") or of_family(ANYWHERE, family(door.address))
            report_closed_sources(self, [door.address], door.port, before, allowed)

    def _require_free(self, address: str) -> None:
        if not (cidr := self.subnets.cidr_of(address)):
            self.fault("address", address, "it is in none of the machine networks", "choose an address in one")
        elif subnet := self.subnets.subnets.get(cidr):
            for port in self.visible("ports", network_id=subnet["network_id"], fixed_ips=f"ip_address={address}"):
                if address in addresses_of(port):
                    self.remember_owner(port["description"])
                    self.fault("conflict", address, f"the port {label(port)} has it", "choose another address")

    def apply(self, changes: Changes) -> None:
        failed = [change for change in _doomed(changes) if change.after]
        self._delete(failed)
        new = [change.item.name for change in changes.of(BALANCER, "create") + failed]
        for address in new:
            self.balancers[address] = self.api.send("POST", "loadbalancers", {"loadbalancer": self._whole(address)})
        for address in new:
            self.api.require_active(self.balancers[address])
        for change in changes.of(BALANCER, "update"):
            if change not in failed:
                tags = {"tags": retagged(self, change.found, "", self.infra_id)}
                self.api.change(change.found, "PUT", f"loadbalancers/{change.found['id']}", {"loadbalancer": tags})
        leaving = changes.of(BALANCER, "delete")
        by_door: dict[Door, Changes] = {}
        for change in changes:
            door = change.item.handle
            if isinstance(door, Door) and door.address not in (*new, *(gone.item.name for gone in leaving)):
                by_door.setdefault(door, Changes()).append(change)
        for door, its_changes in by_door.items():
            self._mend(door, its_changes) if door in self.wanted else self._close(door)
        self.floating.apply(changes, remade=new)
        self._delete(leaving)
        if self.present and (
            failed_parts := [item for item in self.read_again().current_items() if item.value == FAILED]
        ):
            subject = format_list(f"{item.kind} {item.name}" for item in failed_parts)
            raise self.refusal("failed", subject, "Octavia could not make it", "run again, or ask the cloud's operator")

    def _delete(self, changes: list[Change]) -> None:
        for change in changes:
            self.api.send("DELETE", f"loadbalancers/{change.found['id']}?cascade=true")
        for change in changes:
            if not self.api.is_gone(change.found):
                fix = "run again; if it stays, ask the cloud's operator for Octavia's log"
                raise self.refusal("failed", label(change.found), "Octavia could not delete it", fix)

    def _subnet_of(self, address: str) -> str:
        if subnet := self.subnets.subnets.get(self.subnets.cidr_of(address) or ""):
            return str(subnet["id"])
        raise self.refusal("subnet", address, "its subnet does not exist yet", "run the dhcp role first")

    def _bodies(self, door: Door) -> dict[str, Any]:
        settings = self._settings(door)
        name = f"{self.cluster}-{self.wanted[door]['name']}-{door.port}"
        marked = {"name": name, "description": str(self.marker), "protocol": "TCP"}
        return {
            LISTENER: {**marked, "protocol_port": door.port, **settings[LISTENER]},
            POOL: {**marked, **settings[POOL]},
            MONITOR: {"name": name, **settings[MONITOR]},
            MEMBER: [
                {
                    "name": self.marker_for(node, node),
                    "address": address,
                    "protocol_port": door.port,
                    "subnet_id": self._subnet_of(address),
                    "admin_state_up": True,
                }
                for node, addresses in self._addresses(door).items()
                for address in addresses
            ],
        }

    def _whole(self, address: str) -> Resource:
        """A balancer with all that is behind it, which Octavia makes in one step."""
        doors = [door for door in self.wanted if door.address == address]
        return {
            "name": f"{self.infra_id or self.cluster}-{address}",
            "description": str(self.marker),
            "provider": self._driver(address),
            "vip_subnet_id": self._subnet_of(address),
            "vip_address": address,
            "tags": retagged(self, {}, "", self.infra_id),
            "listeners": [
                {
                    **body[LISTENER],
                    "default_pool": {**body[POOL], "healthmonitor": body[MONITOR], "members": body[MEMBER]},
                }
                for body in map(self._bodies, doors)
            ],
        }

    def _mend(self, door: Door, changes: Changes) -> None:
        balancer, bodies, settings = self.balancers[door.address], self._bodies(door), self._settings(door)

        def keep(kind: str, existing: Resource | None, **parent: str) -> Resource:
            name = API_NAMES[kind]
            if not existing:
                return self.api.change(balancer, "POST", f"{name}s", {name: bodies[kind] | parent})
            if changes.of(kind):
                self.api.change(balancer, "PUT", f"{name}s/{existing['id']}", {name: settings[kind]})
            return existing

        found = self.found.get(door, Found({}))
        listener = keep(LISTENER, found.listener, loadbalancer_id=balancer["id"])
        pool = keep(POOL, found.pool, listener_id=listener["id"])
        if changes.of(MEMBER):
            self._set_members(door, f"pools/{pool['id']}/members", bodies[MEMBER], found.members)
        if found.monitor and changes.of(MONITOR):  # its type cannot be changed
            self.api.change(balancer, "DELETE", f"healthmonitors/{found.monitor['id']}")
        if changes.of(MONITOR):
            keep(MONITOR, None, pool_id=pool["id"])

    def _set_members(self, door: Door, path: str, wanted: list[Resource], found: list[Resource]) -> None:
        """New ones first. Someone else's stay, and so do those of a node whose address is not known."""
        balancer, at = self.balancers[door.address], {member["address"]: member for member in found}

        def is_in_place(member: Resource) -> bool:
            existing = at.get(member["address"])
            if not existing or not self.marker.owns(existing["name"]):
                return bool(existing)
            return existing["name"] == member["name"] and existing["admin_state_up"] and not _has_failed(existing)

        if lacking := [member for member in wanted if not is_in_place(member)]:
            self.api.change(balancer, "PUT", f"{path}?additive_only=true", {"members": lacking})
        unknown = {member["name"] for member in self.wanted[door]["members"] if not member["addresses"]}
        for address in set(at) - {member["address"] for member in wanted}:
            if (node := self.note_in(at[address]["name"])) and node not in unknown:
                self.api.change(balancer, "DELETE", f"{path}/{at[address]['id']}")

    def _close(self, door: Door) -> None:
        """The pool first: without its listener, nothing would say that it is ours to remove."""
        balancer, found = self.balancers[door.address], self.found[door]
        if found.pool:
            self.api.change(balancer, "DELETE", f"pools/{found.pool['id']}")
        self.api.change(balancer, "DELETE", f"listeners/{found.listener['id']}")


def _has_failed(resource: Resource) -> bool:
    """Of one whose balancer has settled."""
    return bool(resource["provisioning_status"] != "ACTIVE")


def _doomed(changes: Changes) -> list[Change]:
    """The balancers that go, and those that can only be made anew."""
    failed = [change for change in changes.of(BALANCER, "update") if _has_failed(change.found)]
    return changes.of(BALANCER, "delete") + failed
