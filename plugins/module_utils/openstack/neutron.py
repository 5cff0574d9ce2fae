"""What the Neutron providers have in common."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from urllib.parse import quote

from ..arguments import CommonArguments
from ..findings import listed
from ..provider import Provider
from ..rest import Json
from .client import Cloud, CloudOptions

Resource = dict[str, Json]
ALL_NODES = "nodes"  # the group that every node is in, beside its role's


def groups_of(role: str, *, is_etcd: bool = False) -> list[str]:
    """Bootstrap is a master for a while. Sharing the masters' rules is what keeps dual stack within the quota."""
    groups = [ALL_NODES, role, "control_plane"] if role == "bootstrap" else [ALL_NODES, role]
    return [*groups, "etcd"] if is_etcd and role != "etcd" else groups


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
    allows_twins = True

    @cached_property
    def cloud(self) -> Cloud:
        return Cloud(self.params)

    @cached_property
    def ports(self) -> list[Resource]:
        return self.mine("ports")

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
            raise self.refusal(kind, wanted, f"there is no such {kind}", "correct the name")
        if len(found) > 1:
            message = f"{len(found)} {kind}s have this name: {listed(map(label, found))}"
            raise self.refusal(kind, wanted, message, "give its id")
        return found[0]

    def tags_on(self, resource: Resource, prefix: str) -> list[str]:
        """What our tags on someone else's object say after `prefix`."""
        notes = (self.mark.note_in(tag) or "" for tag in resource.get("tags", ()))
        return [note.removeprefix(prefix).replace("|", "/") for note in notes if note.startswith(prefix)]

    def tag(self, method: str, path: str, note: str) -> None:
        self.send(method, f"{path}/tags/{quote(self.mark.noting(note.replace('/', '|')))}")

    def update_port(self, port: Resource, **values: object) -> None:
        port.update(self.send("PUT", f"ports/{port['id']}", {"port": values})["port"])

    def learn(self, name: str, port: Resource) -> None:
        self.facts.setdefault("nodes", {})[name] = {"ip": addresses_of(port), "mac": port["mac_address"].lower()}
        self.facts.setdefault("ports", {})[name] = port["id"]

    def require_quota(self, needed: Mapping[str, int]) -> None:
        if not any(count > 0 for count in needed.values()):
            return
        quota = self.send("GET", f"quotas/{self.cloud.project}/details")["quota"]
        for resource, count in needed.items():
            entry = quota.get(resource, {"limit": -1})
            if count > 0 and 0 <= entry["limit"] < (total := entry["used"] + entry["reserved"] + count):
                message = f"{count} more are needed, and {entry['used']} of the project's {entry['limit']} are in use"
                self.fault(
                    "quota", f"quota of {resource}", message, f"have it raised to at least {total}, or free some"
                )
