"""Failure domains: each is a folder in a datacenter of a vCenter, with the port groups that its VMs use."""

from __future__ import annotations

from collections.abc import Collection
from difflib import get_close_matches
from typing import NamedTuple

from ..._core.checks import vsphere
from ..._core.findings import Finding, FindingError
from .inventory import VsphereInventory, VsphereVm
from .options import VsphereConnectionOptions, VsphereDomainArgument, VsphereVmsOptions
from .vcenter import DEFAULT_PORT


class VCenterEndpoint(NamedTuple):
    address: str | None
    port: int


class DescribedDomain(NamedTuple):
    """A failure domain as the options give it, with its defaults filled in."""

    name: str
    endpoint: VCenterEndpoint
    datacenter: str | None
    folder: str | None
    networks: list[str]


def described_domains(params: VsphereVmsOptions) -> list[DescribedDomain]:
    """Return the failure domains. If the options list none, the module's own options make one without a name."""
    unnamed = VsphereDomainArgument(name="", address=None, port=None, datacenter=None, folder=None, networks=[])
    default_networks = [params["network"]] if params["network"] else []
    domains = []
    for given in params["failure_domains"] or [unnamed]:
        address = given["address"] or params["address"]
        domain = DescribedDomain(
            name=given["name"],
            endpoint=VCenterEndpoint(address and address.lower(), given["port"] or params["port"] or DEFAULT_PORT),
            datacenter=given["datacenter"] or params["datacenter"],
            folder=given["folder"] or params["folder"],
            networks=given["networks"] or default_networks,
        )
        domains.append(domain)
    return domains


def connection_to(endpoint: VCenterEndpoint, params: VsphereVmsOptions) -> VsphereConnectionOptions:
    """Return the options to reach one vCenter, with its own credentials if `vcenters` lists them."""
    username, password = params["username"], params["password"]
    for login in params["vcenters"]:
        if login["address"].lower() == endpoint.address:
            username = login["username"] or username
            password = login["password"] or password
            break
    return VsphereConnectionOptions(
        address=endpoint.address,
        port=endpoint.port,
        username=username,
        password=password,
        validate_certs=params["validate_certs"],
        ca_path=params["ca_path"],
    )


def path_prefix(endpoint: VCenterEndpoint, all_endpoints: Collection[VCenterEndpoint]) -> str:
    """Return the shortest text that tells the paths of one vCenter from those of the others."""
    if len(all_endpoints) == 1:
        return ""
    if sum(other.address == endpoint.address for other in all_endpoints) > 1:
        return f"{endpoint.address}:{endpoint.port}:"
    return f"{endpoint.address}:"


class VsphereDomain:
    """A failure domain as its vCenter has it. Making one raises an error if its datacenter or network is unclear."""

    def __init__(self, described: DescribedDomain, inventory: VsphereInventory) -> None:
        self.name = described.name
        self.networks = described.networks
        self.inventory = inventory
        self.datacenter = self._datacenter_path(described.datacenter)  # empty for all datacenters
        self._folder = (described.folder or "").rstrip("/")
        if self._folder and not self._folder.startswith("/"):
            self._folder = f"{self.datacenter}/vm/{self._folder}"
        found_folder = self._folder and inventory.find_folder(self._folder)
        self._is_folder_missing = bool(self._folder and not found_folder)
        self._folder = found_folder or self._folder
        if self.networks:
            self._require_network(self.networks[0])
        self._vms_by_name_or_id: dict[str, list[VsphereVm]] = {}
        for vm in inventory.vms:
            if vm.path.startswith((self._folder or self.datacenter) + "/") and not vm.is_template:
                for name_or_id in dict.fromkeys((vm.name, vm.properties["name"], vm.id)):
                    self._vms_by_name_or_id.setdefault(name_or_id, []).append(vm)

    def find_vms(self, name_or_id: str) -> list[VsphereVm]:
        return self._vms_by_name_or_id.get(name_or_id, [])

    def check_folder(self) -> list[Finding]:
        """Return a warning if the domain's folder does not exist."""
        if self._is_folder_missing:
            return [vsphere.FOLDER_MISSING.about(self.inventory.prefix + self._folder, key=self._key("folder"))]
        return []

    def _key(self, key: str) -> str:
        """Return the place in the description that sets one of this domain's values."""
        return f"platform.failure_domains[{self.name}].{key}" if self.name else f"platform.{key}"

    def _datacenter_path(self, name: str | None) -> str:
        if not name:
            return ""
        paths = self.inventory.datacenters(name)
        if len(paths) != 1:
            subject, key = self.inventory.prefix + name, self._key("datacenter")
            raise FindingError(vsphere.DATACENTER_NOT_UNIQUE.about(subject, count=len(paths), key=key))
        return paths[0]

    def _require_network(self, name: str) -> None:
        """Raise an error unless just one datacenter has the network. Like the installer, accept several there."""
        paths = self.inventory.networks(name, self.datacenter + "/")
        path = self.inventory.prefix + (self.datacenter or "/")
        if not paths:
            existing = {found.rpartition("/")[2] for found in self.inventory.networks(None, self.datacenter + "/")}
            closest = get_close_matches(name, existing, n=5, cutoff=0) or ["none"]
            raise FindingError(vsphere.NETWORK_NOT_FOUND.about(name, path=path, closest=closest))
        if len({found.partition("/network/")[0] for found in paths}) != 1:
            key = self._key("datacenter")
            raise FindingError(vsphere.NETWORK_NOT_UNIQUE.about(name, count=len(paths), path=path, key=key))
