"""What the Neutron providers have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from ..._core.arguments import CommonArguments
from ..._core.findings import format_list
from ..._core.ownership import OwnershipMarker, short_hash
from ..._core.provider import Provider
from ..._core.rest import Json
from .client import Cloud, CloudOptions

Resource = dict[str, Json]
ALL_NODES = "nodes"  # the group that every node is in, beside its role's
INSTALLERS_MASTER, INSTALLERS_WORKER = "installer-master", "installer-worker"  # each is enough for a node by itself
INSTALLERS_GROUPS = (INSTALLERS_MASTER, INSTALLERS_WORKER)
LONGEST_TAG = 60  # up to Wallaby


def groups_of(role: str, *, is_etcd: bool = False) -> list[str]:
    """Bootstrap is a master for a while. Sharing the masters' rules is what keeps dual stack within the quota."""
    groups = [ALL_NODES, role, "control_plane"] if role == "bootstrap" else [ALL_NODES, role]
    return [*groups, "etcd"] if is_etcd and role != "etcd" else groups


def installers_group(role: str) -> str:
    return INSTALLERS_WORKER if role in ("worker", "infra") else INSTALLERS_MASTER


def any_groups_of(role: str, *, is_etcd: bool = False) -> list[str]:
    """A node joins those of these that the cluster has."""
    installers = dict.fromkeys([installers_group(role), *[INSTALLERS_MASTER] * is_etcd])
    return [*groups_of(role, is_etcd=is_etcd), *installers]


def has_port_security(resource: Resource) -> bool:
    """Without it, a port takes neither groups nor address pairs, and needs no pairs."""
    return bool(resource.get("port_security_enabled", True))


def addresses_of(port: Resource) -> list[str]:
    return sorted(entry["ip_address"] for entry in port["fixed_ips"])


def pairs_on(port: Resource) -> list[str]:
    return [pair["ip_address"] for pair in port.get("allowed_address_pairs", ())]


def label(resource: Resource) -> str:
    return f"{resource['name']} ({resource['id']})" if resource.get("name") else str(resource["id"])


class SessionOptions(CommonArguments, CloudOptions):
    pass


class NeutronProvider(Provider):
    params: SessionOptions
    allows_duplicates = True

    @cached_property
    def cloud(self) -> Cloud:
        return Cloud(self.params)

    @cached_property
    def ports(self) -> list[Resource]:
        return self.mine("ports")

    def read_again(self) -> Provider:
        """Like `afresh`, without signing in again."""
        again = self.fresh_copy()
        vars(again).update(cloud=self.cloud)
        return again

    def send(self, method: str, path: str, body: object = None) -> Json:
        return self.cloud.request("network", method, path, body)

    def visible(self, path: str, **query: object) -> list[Resource]:
        return self.cloud.list("network", path, **query)

    def mine(self, path: str) -> list[Resource]:
        """An administrator sees every project's objects, so always ask for this project's."""
        return self.visible(path, project_id=self.cloud.project)

    def only(self, kind: str, wanted: str, candidates: list[Resource]) -> Resource:
        """The one with this name or id."""
        found = [resource for resource in candidates if wanted in (resource["id"], resource["name"])]
        if not found:
            names = format_list(resource["name"] or resource["id"] for resource in candidates)
            others = f"; there is {names}" if names else ""
            raise self.refusal(kind, wanted, f"there is no such {kind}", f"correct the name{others}")
        if len(found) > 1:
            message = f"{len(found)} {kind}s have this name: {format_list(map(label, found))}"
            raise self.refusal(kind, wanted, message, "give its id")
        return found[0]

    @cached_property
    def extensions(self) -> set[str]:
        return {extension["alias"] for extension in self.visible("extensions")}

    @cached_property
    def _short_mark(self) -> OwnershipMarker:
        return OwnershipMarker("#" + short_hash(self.cluster))

    def spellings_of(self, note: str) -> list[str]:
        """As a tag. The first is the one to write: it has a hash for the cluster's name where that would not fit."""
        full, short = (mark.with_note(note.replace("/", "|")) for mark in (self.marker, self._short_mark))
        return [full, short] if len(full) <= LONGEST_TAG else [short, full]

    def tags_on(self, resource: Resource, prefix: str) -> list[str]:
        """What our tags say after `prefix`."""
        notes = (self.marker.note_in(tag) or self._short_mark.note_in(tag) or "" for tag in resource.get("tags", ()))
        return [note.removeprefix(prefix).replace("|", "/") for note in notes if note.startswith(prefix)]

    def tag(self, path: str, *notes: str) -> None:
        self._retag(path, notes, [self.spellings_of(note)[0] for note in notes])

    def untag(self, path: str, *notes: str) -> None:
        self._retag(path, notes, [])

    def _retag(self, path: str, notes: Sequence[str], new: list[str]) -> None:
        """The whole list is set, since some releases misread a tag that is part of the URL."""
        if notes:
            old = {spelling for note in notes for spelling in self.spellings_of(note)}
            kept = [tag for tag in self.send("GET", f"{path}/tags")["tags"] if tag not in old]
            self.send("PUT", f"{path}/tags", {"tags": kept + new})

    def update_port(self, port: Resource, **values: object) -> None:
        port.update(self.send("PUT", f"ports/{port['id']}", {"port": values})["port"])

    def learn(self, name: str, port: Resource) -> None:
        self.facts.setdefault("nodes", {})[name] = {"ip": addresses_of(port), "mac": port["mac_address"].lower()}
        self.facts.setdefault("ports", {})[name] = port["id"]

    @cached_property
    def _quota(self) -> Resource:
        if "quota_details" in self.extensions:
            return dict(self.send("GET", f"quotas/{self.cloud.project}/details")["quota"])
        limits = self.send("GET", f"quotas/{self.cloud.project}")["quota"] if "quotas" in self.extensions else {}
        return {resource: {"limit": limit} for resource, limit in limits.items()}

    def usage(self, resource: str) -> tuple[int, int] | None:
        """How many are in use, and may be. None where there is no limit."""
        entry = self._quota.get(resource, {"limit": -1})
        if entry["limit"] < 0:
            return None
        if "used" not in entry:
            entry.update(used=len(self.mine(resource.replace("_", "-") + "s")), reserved=0)
        return entry["used"] + entry["reserved"], entry["limit"]

    def require_quota(self, needed: Mapping[str, int]) -> None:
        for resource, count in needed.items():
            if count > 0 and (usage := self.usage(resource)):
                self.require_room(resource, count, *usage)

    def require_room(self, resource: str, count: int, used: int, limit: int) -> None:
        if used + count > limit:
            message = f"{count} more are needed, and {used} of the project's {limit} are in use"
            self.fault(
                "quota", f"quota of {resource}", message, f"have it raised to at least {used + count}, or free some"
            )
