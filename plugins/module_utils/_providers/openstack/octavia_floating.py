"""Attaches floating addresses to our balancers. The ports module allocates them, since DNS needs them earlier."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from ..._core.changes import AnyItem, Changes, UntypedItem
from .floating import FLOATING, FloatingArguments, PublicArgument, floating_addresses, may_attach, waits
from .neutron import NeutronProvider, Resource

NOTE = "balancer="


class BalancersFloating:
    def __init__(self, provider: NeutronProvider, params: FloatingArguments, balancers: Mapping[str, Resource]) -> None:
        self.provider, self.params, self.balancers = provider, params, balancers

    @cached_property
    def all(self) -> list[Resource]:
        return floating_addresses(self.provider, self.params["public"])

    @cached_property
    def ours(self) -> dict[str, Resource]:
        return {name: found for found in self.all for name in self.provider.tags_on(found, NOTE)}

    def current_items(self) -> Iterator[AnyItem]:
        for name, found in self.ours.items():
            is_wanted = any(self._named(entry) is found for entry in self.params["public"] if entry["name"] == name)
            yield UntypedItem(
                FLOATING, name, {"for": found["fixed_ip_address"] if is_wanted else "another address"}, found
            )

    def _named(self, entry: PublicArgument) -> Resource | None:
        if entry["address"] == "auto":
            return next((f for f in self.all if self.provider.marker.note_in(f["description"]) == entry["name"]), None)
        return next((found for found in self.all if found["floating_ip_address"] == entry["address"]), None)

    def desired_items(self) -> Iterator[AnyItem]:
        first_for = {entry["target"]: entry for entry in reversed(self.params["public"])}
        for target, entry in first_for.items():
            found = self._named(entry)
            is_ours = entry["address"] == "auto" or (found is not None and found is self.ours.get(entry["name"]))
            if not waits(self.provider, self.params, entry, found) and (
                is_ours or may_attach(self.provider, entry["address"], found, target)
            ):
                yield UntypedItem(FLOATING, entry["name"], {"for": target}, entry)

    def apply(self, changes: Changes, remade: Collection[str]) -> None:
        """A balancer that was made anew has a new port."""
        for change in changes.of(FLOATING, "update", "delete"):
            if not change.after or self._named(change.after.handle) is not change.found:
                self.provider.send("PUT", f"floatingips/{change.found['id']}", {"floatingip": {"port_id": None}})
                self.provider.untag(f"floatingips/{change.found['id']}", NOTE + change.item.name)
        differing = {change.item.name for change in changes.of(FLOATING, "create", "update")}
        for item in self.desired_items() if self.provider.present else ():
            if item.name in differing or item.value["for"] in remade:
                self._attach(item.handle)

    def _attach(self, entry: PublicArgument) -> None:
        if not (found := self._named(entry)):
            message = "its floating address is not allocated yet"
            raise self.provider.refusal("public", entry["name"], message, "run the dhcp role first")
        self.provider.tag(f"floatingips/{found['id']}", NOTE + entry["name"])
        body = {"port_id": self.balancers[entry["target"]]["vip_port_id"]}
        self.provider.send("PUT", f"floatingips/{found['id']}", {"floatingip": body})
