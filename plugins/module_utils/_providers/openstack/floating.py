"""Floating addresses for the public endpoints. One that we allocated is released; one that we were lent is detached."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypedDict

from ..._core.arguments import entries, text
from ..._core.changes import AnyItem, Change, Changes, UntypedItem
from ..._core.findings import warning
from .neutron import NeutronProvider, Resource

FLOATING = "floating address"
FLOATING_OPTIONS = {
    "public": entries(name=text(required=True), address=text(default="auto"), target=text(required=True)),
    "public_state": text(default="attached", choices=["attached", "detached", "unchanged"]),
}


class PublicArgument(TypedDict):
    name: str
    address: str  # or `auto`
    target: str  # a fixed address, or a node's name


class FloatingArguments(TypedDict):
    public: list[PublicArgument]
    public_state: str


def floating_addresses(provider: NeutronProvider, wanted: Sequence[PublicArgument]) -> list[Resource]:
    if "router" in provider.extensions:
        return provider.mine("floatingips")
    if wanted:
        message = "this cloud has no routers, and so no floating addresses"
        raise provider.refusal("public", provider.cloud.name, message, "remove `api_public` and `ingress_public`")
    return []


def waits(provider: NeutronProvider, params: FloatingArguments, entry: PublicArgument, found: Resource | None) -> bool:
    """Whether attaching is left to a later run. If so, it says that."""
    state = params["public_state"]
    if state == "attached" or (state == "unchanged" and found and found["port_id"]):
        return False
    message = "its floating address is not attached yet, since the installer refuses one that is"
    step = "remove `platform.attach_floating`, and run again" if state == "detached" else "run again"
    fix = f"{step} after `openshift-install create ignition-configs`"
    provider.findings.append(warning("vip.floating", entry["name"], message, fix))
    return True


def may_attach(provider: NeutronProvider, address: str, found: Resource | None, target: str) -> bool:
    """One that someone else has already attached there is left to them."""
    if found is None:
        provider.fault("public", address, "the project has no such floating address", "allocate it, or write `auto`")
    elif not found["port_id"]:
        return True
    elif found["fixed_ip_address"] != target:
        provider.fault("conflict", address, f"it is in use, for {found['fixed_ip_address']}", "choose a free one")
    return False


class FloatingAddresses:
    def __init__(self, provider: NeutronProvider, params: FloatingArguments, external: Callable[[], Resource]) -> None:
        self.provider, self.params, self.external, self.wanted = provider, params, external, params["public"]
        self.all = floating_addresses(provider, self.wanted)
        self.ours: dict[str, Resource] = {}
        self.aliases: dict[str, str] = {}  # Neutron gives a fixed address one floating address, so endpoints may share

    def current_items(self) -> Iterator[AnyItem]:
        for address in self.all:
            allocated = self.provider.marker.note_in(address["description"])
            names = [allocated] if allocated else self.provider.tags_on(address, "endpoint=")
            for name in names:
                self.ours[name] = address
                yield UntypedItem(
                    FLOATING, name, _value(address["floating_ip_address"], address["fixed_ip_address"]), address
                )

    def desired_items(
        self, target_of: Callable[[str], str], replaced: set[str], balancers: Collection[str]
    ) -> Iterator[AnyItem]:
        """`replaced` holds the targets whose port is made anew, which detaches their floating address.

        Those for `balancers` are only allocated here.
        """
        first_for: dict[str, PublicArgument] = {}
        for entry in self.wanted:
            name, first = entry["name"], first_for.setdefault(entry["target"], entry)
            self.aliases[name] = first["name"]
            if first is not entry:
                if entry["address"] not in ("auto", first["address"]):
                    message = f"{entry['target']} cannot have two floating addresses"
                    self.provider.fault("public", name, message, "give both endpoints the same one")
                continue
            address, ours = entry["address"], self.ours.get(name)
            if address == "auto" and ours and self.provider.marker.owns(ours["description"]):
                address = ours["floating_ip_address"]
            found = self._named(address)
            if entry["target"] in balancers:
                if address == "auto" or (found and self.provider.marker.owns(found["description"])):
                    yield UntypedItem(FLOATING, name, _value(address, found and found["fixed_ip_address"]), None)
                continue
            target = target_of(entry["target"])
            is_ours = address == "auto" or (found is not None and found is ours)
            if not is_ours and not may_attach(self.provider, address, found, target):
                continue
            if waits(self.provider, self.params, entry, found):
                yield UntypedItem(FLOATING, name, _value(address, None), None)
            else:
                pending = " (new port)" if entry["target"] in replaced else ""
                yield UntypedItem(FLOATING, name, _value(address, target + pending), entry["target"])
        self._learn()

    def _named(self, address: str) -> Resource | None:
        return next((found for found in self.all if found["floating_ip_address"] == address), None)

    def allocations(self, changes: Changes) -> int:
        new = [change for change in changes.of(FLOATING, "create", "update") if change.item.value["address"] == "auto"]
        return len(new) if new and self.external() else 0

    def release(self, changes: Changes) -> None:
        for change in changes.of(FLOATING, "update", "delete"):
            if not _keeps_address(change):
                path = f"floatingips/{self.ours.pop(change.item.name)['id']}"
                if self.provider.marker.owns(change.found["description"]):
                    self.provider.send("DELETE", path)
                else:
                    self.provider.send("PUT", path, {"floatingip": {"port_id": None}})
                    self.provider.untag(path, f"endpoint={change.item.name}")

    def attach(self, changes: Changes, port_of: Callable[[str], tuple[str, str]]) -> None:
        provider = self.provider
        for change in changes.of(FLOATING, "create", "update"):
            name, body = change.item.name, dict[str, object](port_id=None)
            if change.item.handle:
                body["port_id"], body["fixed_ip_address"] = port_of(change.item.handle)
            if existing := self._named(change.item.value["address"]):
                if not _keeps_address(change):
                    provider.tag(f"floatingips/{existing['id']}", f"endpoint={name}")
                answer = provider.send("PUT", f"floatingips/{existing['id']}", {"floatingip": body})
            else:
                body.update(floating_network_id=self.external()["id"], description=provider.marker.with_note(name))
                answer = provider.send("POST", "floatingips", {"floatingip": body})
            self.ours[name] = answer["floatingip"]
        self._learn()

    def _learn(self) -> None:
        automatic = (entry["name"] for entry in self.wanted if entry["address"] == "auto")
        known = {name: self.ours.get(self.aliases.get(name, name)) for name in automatic}
        self.provider.facts["public"] = {name: found["floating_ip_address"] for name, found in known.items() if found}
        free = (found for found in self.ours.values() if not found["port_id"])
        self.provider.facts["detached"] = [found["floating_ip_address"] for found in free]


def _value(address: str, target: object) -> dict[str, object]:
    return {"address": address, "for": target}


def _keeps_address(change: Change) -> bool:
    return bool(change.before and change.after and change.before.value["address"] == change.after.value["address"])
