"""Floating addresses for the public endpoints. One that we allocated is released; one that we were lent is detached."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ..changes import Change, Changes, Item
from .neutron import NeutronProvider, Resource
from .port_options import PublicArgument
from .topology import Topology

FLOATING = "floating address"


class FloatingAddresses:
    def __init__(self, provider: NeutronProvider, topology: Topology, wanted: list[PublicArgument]) -> None:
        self.provider, self.topology, self.wanted = provider, topology, wanted
        self.all = provider.mine("floatingips")
        self.ours: dict[str, Resource] = {}
        self.aliases: dict[str, str] = {}  # Neutron gives a fixed address one floating address, so endpoints may share

    def observe(self) -> Iterator[Item]:
        for address in self.all:
            allocated = self.provider.mark.note_in(address["description"])
            names = [allocated] if allocated else self.provider.tags_on(address, "endpoint=")
            for name in names:
                self.ours[name] = address
                yield Item(FLOATING, name, _value(address["floating_ip_address"], address["fixed_ip_address"]), address)

    def want(self, target_of: Callable[[str], str], replaced: set[str]) -> Iterator[Item]:
        """`replaced` holds the targets whose port is made anew, which detaches their floating address."""
        first_for: dict[str, PublicArgument] = {}
        for entry in self.wanted:
            name, first = entry["name"], first_for.setdefault(entry["target"], entry)
            self.aliases[name] = first["name"]
            if first is not entry:
                if entry["address"] not in ("auto", first["address"]):
                    message = f"{entry['target']} cannot have two floating addresses"
                    self.provider.fault("public", name, message, "give both endpoints the same one")
                continue
            address, target = entry["address"], target_of(entry["target"])
            if address == "auto" and name in self.ours and self.provider.mark.owns(self.ours[name]["description"]):
                address = self.ours[name]["floating_ip_address"]
            elif address != "auto" and not self._may_attach(name, address, target):
                continue
            pending = " (new port)" if entry["target"] in replaced else ""
            yield Item(FLOATING, name, _value(address, target + pending), entry["target"])
        self._learn()

    def _named(self, address: str) -> Resource | None:
        return next((found for found in self.all if found["floating_ip_address"] == address), None)

    def _may_attach(self, name: str, address: str, target: str) -> bool:
        found = self._named(address)
        if found is None:
            self.provider.fault(
                "public", address, "the project has no such floating address", "allocate it, or write `auto`"
            )
        elif found is self.ours.get(name) or not found["port_id"]:
            return True
        elif found["fixed_ip_address"] != target:
            self.provider.fault(
                "conflict", address, f"it is in use, for {found['fixed_ip_address']}", "choose a free one"
            )
        return False

    def allocations(self, changes: Changes) -> int:
        new = [change for change in changes.of(FLOATING, "create", "update") if change.item.value["address"] == "auto"]
        return len(new) if new and self.topology.external else 0

    def release(self, changes: Changes) -> None:
        for change in changes.of(FLOATING, "update", "delete"):
            if not _keeps_address(change):
                path = f"floatingips/{self.ours.pop(change.item.name)['id']}"
                if self.provider.mark.owns(change.found["description"]):
                    self.provider.send("DELETE", path)
                else:
                    self.provider.send("PUT", path, {"floatingip": {"port_id": None}})
                    self.provider.tag("DELETE", path, f"endpoint={change.item.name}")

    def attach(self, changes: Changes, port_of: Callable[[str], tuple[str, str]]) -> None:
        provider = self.provider
        for change in changes.of(FLOATING, "create", "update"):
            name, (port_id, fixed) = change.item.name, port_of(change.item.handle)
            body = {"port_id": port_id, "fixed_ip_address": fixed}
            if existing := self._named(change.item.value["address"]):
                if not _keeps_address(change):
                    provider.tag("PUT", f"floatingips/{existing['id']}", f"endpoint={name}")
                answer = provider.send("PUT", f"floatingips/{existing['id']}", {"floatingip": body})
            else:
                body.update(floating_network_id=self.topology.external["id"], description=provider.mark.noting(name))
                answer = provider.send("POST", "floatingips", {"floatingip": body})
            self.ours[name] = answer["floatingip"]
        self._learn()

    def _learn(self) -> None:
        automatic = (entry["name"] for entry in self.wanted if entry["address"] == "auto")
        known = {name: self.ours.get(self.aliases.get(name, name)) for name in automatic}
        self.provider.facts["public"] = {name: found["floating_ip_address"] for name, found in known.items() if found}


def _value(address: str, target: str | None) -> dict[str, str | None]:
    return {"address": address, "for": target}


def _keeps_address(change: Change) -> bool:
    return bool(change.before and change.after and change.before.value["address"] == change.after.value["address"])
