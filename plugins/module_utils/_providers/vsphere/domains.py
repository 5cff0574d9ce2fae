"""Failure domains: each is a folder of a datacenter of a vCenter, with the port groups that its VMs use."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypedDict

from ..._core.arguments import entries, text, texts
from ..._core.findings import Finding, FindingError, warning
from .inventory import Inventory, Vm
from .vcenter import ConnectionOptions

ARGUMENTS = {
    "datacenter": text(),
    "folder": text(),
    "network": text(),
    "failure_domains": entries(
        name=text(required=True),
        address=text(),
        port={"type": "int"},
        datacenter=text(),
        folder=text(),
        networks=texts(),
    ),
    "vcenters": entries(address=text(required=True), username=text(), password=text(no_log=True)),
}


class DomainArgument(TypedDict):
    name: str
    address: str | None
    port: int | None
    datacenter: str | None
    folder: str | None
    networks: list[str]


class LoginArgument(TypedDict):
    address: str
    username: str | None
    password: str | None


class DomainOptions(ConnectionOptions):
    datacenter: str | None
    folder: str | None
    network: str | None
    failure_domains: list[DomainArgument]
    vcenters: list[LoginArgument]


class Endpoint(NamedTuple):
    address: str | None
    port: int


def described(params: DomainOptions) -> Iterator[tuple[Endpoint, DomainArgument]]:
    """Each with its defaults filled in. Without any, the module's own options make one that has no name."""
    only = DomainArgument(name="", address=None, port=None, datacenter=None, folder=None, networks=[])
    for entry in params["failure_domains"] or [only]:
        address = entry["address"] or params["address"]
        yield (
            Endpoint(address and address.lower(), entry["port"] or params["port"] or 443),
            {
                **entry,
                "datacenter": entry["datacenter"] or params["datacenter"],
                "folder": entry["folder"] or params["folder"],
                "networks": entry["networks"] or ([params["network"]] if params["network"] else []),
            },
        )


def connection_to(endpoint: Endpoint, params: DomainOptions) -> ConnectionOptions:
    own = next((entry for entry in params["vcenters"] if entry["address"].lower() == endpoint.address), None)
    return ConnectionOptions(
        address=endpoint.address,
        port=endpoint.port,
        username=(own and own["username"]) or params["username"],
        password=(own and own["password"]) or params["password"],
        validate_certs=params["validate_certs"],
        ca_path=params["ca_path"],
    )


class Domain:
    """One, as its vCenter has it."""

    def __init__(self, entry: DomainArgument, inventory: Inventory, findings: list[Finding]) -> None:
        self.name, self.inventory, self.networks = entry["name"], inventory, entry["networks"]
        self.datacenter = self._datacenter(entry["datacenter"])  # a path; empty stands for all
        folder = (entry["folder"] or "").rstrip("/")
        if folder and not folder.startswith("/"):
            folder = f"{self.datacenter}/vm/{folder}"
        if folder and not inventory.has_folder(folder):
            fix = f"create it, or give its full path in {self._key('folder')}"
            findings.append(warning("platform.folder", inventory.prefix + folder, "there is no such folder yet", fix))
        for name in self.networks[:1]:
            self._require_network(name)
        self.vms: dict[str, list[Vm]] = {}  # by name, and by id
        for vm in inventory.vms:
            if vm.path.startswith((folder or self.datacenter) + "/") and not vm.properties.get("config.template"):
                for word in dict.fromkeys((vm.name, vm.reference._moId)):
                    self.vms.setdefault(word, []).append(vm)

    def _key(self, key: str) -> str:
        return f"the `{key}` of the failure domain {self.name}" if self.name else f"`platform.{key}`"

    def _datacenter(self, name: str | None) -> str:
        found = self.inventory.datacenters(name) if name else [""]
        if len(found) != 1:
            message, fix = (
                f"{len(found)} datacenters have this name",
                f"give its exact path in {self._key('datacenter')}",
            )
            raise FindingError("platform.datacenter", f"{self.inventory.prefix}{name}", message, fix)
        return found[0]

    def _require_network(self, name: str) -> None:
        if (count := len(self.inventory.networks(name, self.datacenter + "/"))) != 1:
            message = f"{count} networks have this name" + (f" in {self.datacenter}" if self.datacenter else "")
            fix = f"give its exact path, or set {self._key('datacenter')}"
            raise FindingError("platform.network", self.inventory.prefix + name, message, fix)
