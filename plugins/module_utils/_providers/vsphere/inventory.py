"""The VMs, folders and networks of one vCenter, read in one bulk fetch and looked up by path."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import unquote

from .vcenter import Properties, SdkObject, VCenter

PROPERTIES_BY_TYPE = {
    "VirtualMachine": (
        *("name", "parent", "runtime.powerState", "runtime.bootTime", "config.template", "config.version"),
        *("config.changeVersion", "config.instanceUuid", "config.extraConfig", "config.hardware.device"),
    ),
    "HostSystem": ("name", "parent"),
    "ComputeResource": ("name", "parent"),
    "Folder": ("name", "parent"),
    "Datacenter": ("name", "parent"),
    "Network": ("name", "parent"),
    "DistributedVirtualPortgroup": ("name", "parent", "config"),
    "DistributedVirtualSwitch": ("name", "config"),
}
MARKER_KEY = "day0.cluster"  # the extraConfig key that holds the ownership marker


def mac_of(nic: SdkObject) -> str:
    """Return a NIC's MAC in lower case, or an empty string if ESXi will assign one at the first power-on."""
    return str(nic.macAddress or "").lower()


def _has_name(path: str, name: str) -> bool:
    """Return True if a name, which may be the last steps of a path or a whole one, is that of the object at `path`."""
    return path.endswith("/" + name.strip("/"))


class VsphereVm:
    """One VM or template, as it was when the inventory was read."""

    def __init__(self, reference: SdkObject, properties: Properties, inventory: VsphereInventory) -> None:
        self.reference = reference
        self.properties = properties
        self.inventory = inventory
        self.id: str = reference._moId
        self.path = inventory.path(reference)
        self.name = unquote(properties["name"])
        self.is_on = properties["runtime.powerState"] != "poweredOff"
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
            self._properties = vcenter.fetch_all(PROPERTIES_BY_TYPE)
        self.vms = [VsphereVm(vm, self._properties[vm], self) for vm in self._of_type("VirtualMachine")]
        self._port_groups = {group._moId: group for group in self._of_type("DistributedVirtualPortgroup")}

    def _of_type(self, *type_names: str) -> list[SdkObject]:
        return [reference for reference in self._properties if reference._wsdlName in type_names]

    def path(self, reference: SdkObject) -> str:
        """Return an object's path as the installer writes it: /datacenter/vm/folder/name."""
        properties = self._properties.get(reference)
        if not properties or not properties.get("parent"):
            return ""
        return f"{self.path(properties['parent'])}/{unquote(properties['name'])}"

    def datacenters(self, name: str) -> list[str]:
        """Return the paths of the datacenters with this name."""
        return [path for path in map(self.path, self._of_type("Datacenter")) if _has_name(path, name)]

    def hosts(self, below: str) -> list[str]:
        """Return the names of the ESXi hosts below a path."""
        hosts = [host for host in self._of_type("HostSystem") if self.path(host).startswith(below)]
        return sorted(self._properties[host]["name"] for host in hosts)

    def has_folder(self, path: str) -> bool:
        return path in map(self.path, self._of_type("Folder"))

    def networks(self, name: str, below: str) -> list[str]:
        """Return the paths of the networks with this name below a path."""
        paths = map(self.path, self._of_type("Network", "DistributedVirtualPortgroup", "OpaqueNetwork"))
        return [path for path in paths if path.startswith(below) and _has_name(path, name)]

    def network_of(self, nic: SdkObject) -> SdkObject:
        """Return the network that a NIC is on, or None if vCenter does not tell, as for an opaque network."""
        key = getattr(getattr(nic.backing, "port", None), "portgroupKey", None)
        return self._port_groups.get(key, getattr(nic.backing, "network", None))

    def is_on_network(self, nic: SdkObject, names: Sequence[str]) -> bool:
        """Return True if a NIC is on any of the named networks."""
        path = self.path(self.network_of(nic))
        return any(_has_name(path, name) for name in names)

    def drops_tag(self, network: SdkObject, vlan: int) -> bool:
        """Return True if a network is known not to be a trunk for this VLAN.

        Only a distributed port group shows its VLANs, and not even that if it is an NSX segment.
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

    def is_on_nsx(self, nic: SdkObject) -> bool:
        if hasattr(nic.backing, "opaqueNetworkId"):
            return True
        return getattr(self._config(self.network_of(nic)), "backingType", "") == "nsx"

    def _config(self, network: SdkObject) -> SdkObject:
        return self._properties.get(network, {}).get("config")
