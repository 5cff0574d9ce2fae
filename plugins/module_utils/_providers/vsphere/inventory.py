"""The VMs, folders and networks of one vCenter, read in one bulk fetch and looked up by path.

Paths are in vCenter's spelling, which an install-config has too: a slash inside a name is `%2f`.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from .vcenter import Properties, SdkObject, VCenter

PROPERTIES_BY_TYPE = {
    "VirtualMachine": (
        *("name", "parent", "runtime.powerState", "runtime.bootTime", "config.template", "config.version"),
        *("config.changeVersion", "config.instanceUuid", "config.extraConfig", "config.hardware.device"),
        *("parentVApp", "runtime.host"),
    ),
    "HostSystem": ("name", "parent"),
    "ComputeResource": ("name", "parent", "network"),
    "VirtualApp": ("name", "parentFolder", "parentVApp"),
    "Folder": ("name", "parent"),
    "Datacenter": ("name", "parent"),
    "Network": ("name", "parent"),
    "DistributedVirtualPortgroup": ("name", "parent", "config"),
    "DistributedVirtualSwitch": ("name", "config"),
}
PARENT_KEYS = ("parent", "parentFolder", "parentVApp")  # what is in a vApp has only the last of these
NEEDED_VM_PROPERTIES = ("runtime.powerState", "config.version", "config.instanceUuid")
HOST_PORT_GROUPS, HOST_SWITCHES = "config.network.portgroup", "config.network.vswitch"
MARKER_KEY = "day0.cluster"  # the extraConfig key that holds the ownership marker


def mac_of(nic: SdkObject) -> str:
    """Return a NIC's MAC in lower case, or an empty string if ESXi will assign one at the first power-on."""
    return str(nic.macAddress or "").lower()


def _has_name(path: str, name: str) -> bool:
    """Return True if a name, in either spelling, is a whole path or its last steps."""
    steps = path.split("/")
    endings = ["/".join(steps[start:]) for start in range(1, len(steps))]
    spelled = name.strip("/").replace("%2F", "%2f")  # URL encoders write the capital letter, and vCenter does not
    return any(spelled in (ending, unquote(ending)) for ending in endings)


class StandardPortGroup(NamedTuple):
    """A port group of a standard switch, as one ESXi host has it."""

    vlan: int
    switch: str  # with the host's name
    mtu: int | None


class VsphereVm:
    """One VM or template, as it was when the inventory was read."""

    def __init__(self, reference: SdkObject, properties: Properties, inventory: VsphereInventory) -> None:
        self.reference = reference
        self.properties = properties
        self.inventory = inventory
        self.id: str = reference._moId
        self.path = inventory.path(reference)
        self.name = unquote(properties["name"])
        self.is_readable = all(path in properties for path in NEEDED_VM_PROPERTIES)
        self.is_on = properties.get("runtime.powerState") != "poweredOff"
        self.is_template = bool(properties.get("config.template"))
        options = properties.get("config.extraConfig", ())
        self.extra_config = {option.key.lower(): str(option.value) for option in options}  # keys vary in case
        devices = properties.get("config.hardware.device", ())
        self.nics = sorted((device for device in devices if hasattr(device, "macAddress")), key=lambda nic: nic.key)

    def __str__(self) -> str:
        return self.inventory.prefix + self.path

    @property
    def stored_marker(self) -> str:
        """Return the ownership marker on this VM, which may be another cluster's, or an empty string."""
        return self.extra_config.get(MARKER_KEY, "")

    @property
    def hardware_version(self) -> int:
        return int(self.properties["config.version"].removeprefix("vmx-"))

    @property
    def has_booted(self) -> bool:
        """Return True if the VM is on, or shows a trace of an earlier boot."""
        has_run_tools = "vmware.tools.internalversion" in self.extra_config
        return self.is_on or has_run_tools or bool(self.properties.get("runtime.bootTime"))


class VsphereInventory:
    """The objects of one vCenter. Where there are several, `prefix` tells this one's paths from the others'."""

    def __init__(self, vcenter: VCenter, prefix: str = "") -> None:
        self.vcenter = vcenter
        self.prefix = prefix
        with vcenter.calling():
            fetched = vcenter.fetch_all(PROPERTIES_BY_TYPE)
        # An object that is just being created or deleted may lack any property.
        self._properties = {reference: found for reference, found in fetched.items() if "name" in found}
        self.vms = [VsphereVm(vm, self._properties[vm], self) for vm in self._of_type("VirtualMachine")]
        self._port_groups = {group._moId: group for group in self._of_type("DistributedVirtualPortgroup")}

    def _of_type(self, *type_names: str) -> list[SdkObject]:
        return [reference for reference in self._properties if reference._wsdlName in type_names]

    def path(self, reference: SdkObject) -> str:
        """Return an object's path as the installer writes it: /datacenter/vm/folder/name."""
        properties = self._properties.get(reference, {})
        for key in PARENT_KEYS:
            if properties.get(key):
                return f"{self.path(properties[key])}/{properties['name']}"
        return ""

    def datacenters(self, name: str) -> list[str]:
        """Return the paths of the datacenters with this name."""
        return [path for path in map(self.path, self._of_type("Datacenter")) if _has_name(path, name)]

    def hosts(self, below: str) -> list[str]:
        """Return the names of the ESXi hosts below a path."""
        hosts = [host for host in self._of_type("HostSystem") if self.path(host).startswith(below)]
        return sorted(self._properties[host]["name"] for host in hosts)

    def find_folder(self, path: str) -> str | None:
        """Return a folder's path in vCenter's spelling, or None if there is no such folder."""
        folders = [self.path(folder) for folder in self._of_type("Folder")]
        if path in folders:
            return path
        return next((folder for folder in folders if unquote(folder) == unquote(path)), None)

    def networks(self, name: str | None, below: str) -> list[str]:
        """Return the path of each network below a path that has this name, if one is given. Paths may repeat."""
        networks = self._of_type("Network", "DistributedVirtualPortgroup", "OpaqueNetwork")
        paths = [self.path(network) for network in networks if not name or self._is_network_named(network, name)]
        return [path for path in paths if path.startswith(below)]

    def _is_network_named(self, network: SdkObject, name: str) -> bool:
        """Return True if `name` is a network's id, its name or path, or its path below a compute cluster."""
        if name in (network._moId, f"{network._wsdlName}:{network._moId}"):
            return True
        path = self.path(network)
        last_step = path.rpartition("/")[2]
        if not unquote(name).rstrip("/").endswith(unquote(last_step)):
            return False
        below_clusters = [f"{cluster}/{last_step}" for cluster in self._clusters_by_network.get(network, ())]
        return any(_has_name(each, name) for each in (path, *below_clusters))

    @cached_property
    def _clusters_by_network(self) -> dict[SdkObject, list[str]]:
        paths: dict[SdkObject, list[str]] = {}
        for cluster in self._of_type("ComputeResource", "ClusterComputeResource"):
            path = self.path(cluster)
            for network in self._properties[cluster].get("network", ()):
                paths.setdefault(network, []).append(path)
        return paths

    def network_of(self, nic: SdkObject) -> SdkObject:
        """Return the network that a NIC is on, or None if vCenter does not tell, as for an opaque network."""
        key = getattr(getattr(nic.backing, "port", None), "portgroupKey", None)
        return self._port_groups.get(key, getattr(nic.backing, "network", None))

    def is_on_network(self, nic: SdkObject, names: Sequence[str]) -> bool:
        """Return True if a NIC is on any of the named networks."""
        network = self.network_of(nic)
        return network is not None and any(self._is_network_named(network, name) for name in names)

    def drops_tag(self, network: SdkObject, vlan: int) -> bool:
        """Return True if a distributed port group is known not to be a trunk for this VLAN.

        One that is an NSX segment does not show its VLANs.
        """
        config = self._config(network)
        spec = getattr(getattr(config, "defaultPortConfig", None), "vlan", None)
        if spec is None or getattr(config, "backingType", "") == "nsx":
            return False
        ranges = getattr(spec, "vlanId", None)  # a list on a trunk, and otherwise one number
        if not isinstance(ranges, list):
            return True
        return not any(vlans.start <= vlan <= vlans.end for vlans in ranges)

    def switch_of(self, network: SdkObject) -> Properties:
        """Return the properties of a port group's distributed switch, which are empty if it has none."""
        return self._properties.get(getattr(self._config(network), "distributedVirtualSwitch", None), {})

    def standard_port_group(self, vm: VsphereVm, network: SdkObject) -> StandardPortGroup | None:
        """Return a standard port group as the VM's host has it, or None if vCenter does not show it."""
        host = self._host_networking.get(vm.properties.get("runtime.host"), {})
        name = unquote(self.path(network).rpartition("/")[2])
        switches = {switch.name: switch for switch in host.get(HOST_SWITCHES, ())}
        for group in host.get(HOST_PORT_GROUPS, ()):
            switch = switches.get(group.spec.vswitchName)
            if switch and unquote(group.spec.name) == name:
                return StandardPortGroup(group.spec.vlanId, f"{host.get('name', '')}/{switch.name}", switch.mtu)
        return None

    @cached_property
    def _host_networking(self) -> dict[SdkObject, Properties]:
        """Fetch the standard switches of all hosts. Few runs need them, so the first fetch leaves them out."""
        with self.vcenter.calling():
            return self.vcenter.fetch_all({"HostSystem": ("name", HOST_PORT_GROUPS, HOST_SWITCHES)})

    def is_on_nsx(self, nic: SdkObject) -> bool:
        if hasattr(nic.backing, "opaqueNetworkId"):
            return True
        return getattr(self._config(self.network_of(nic)), "backingType", "") == "nsx"

    def _config(self, network: SdkObject) -> SdkObject:
        return self._properties.get(network, {}).get("config")
