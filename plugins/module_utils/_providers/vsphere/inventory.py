"""vCenter's VMs and networks, looked up by name within a datacenter and folder."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import unquote

from .vcenter import Managed, Properties, VCenter

WANTED = {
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


def mac_of(nic: Managed) -> str:
    """Empty where ESXi will make one up at the first power-on."""
    return str(nic.macAddress or "").lower()


class Vm:
    def __init__(self, reference: Managed, properties: Properties, inventory: Inventory) -> None:
        self.reference, self.properties, self.inventory = reference, properties, inventory
        self.path = inventory.path(reference)
        self.name = unquote(properties["name"])
        self.is_on = properties["runtime.powerState"] != "poweredOff"
        # Keys vary in case in the wild.
        self.extra = {option.key.lower(): str(option.value) for option in properties.get("config.extraConfig", ())}
        devices = properties.get("config.hardware.device", ())
        self.nics = sorted((device for device in devices if hasattr(device, "macAddress")), key=lambda nic: nic.key)

    def __str__(self) -> str:
        return self.inventory.prefix + self.path

    @property
    def has_booted(self) -> bool:
        return (
            self.is_on or bool(self.properties.get("runtime.bootTime")) or "vmware.tools.internalversion" in self.extra
        )


class Inventory:
    def __init__(self, vcenter: VCenter, prefix: str = "") -> None:
        """`prefix` tells this vCenter's paths from another's."""
        self.vcenter, self.prefix = vcenter, prefix
        with vcenter.calling():
            self.objects = vcenter.inventory(WANTED)
        self.vms = [Vm(found, known, self) for found, known in self._all("VirtualMachine")]
        self._port_groups = {found._moId: found for found, __ in self._all("DistributedVirtualPortgroup")}

    def _all(self, *kinds: str) -> list[tuple[Managed, Properties]]:
        return [(found, known) for found, known in self.objects.items() if found._wsdlName in kinds]

    def path(self, found: Managed) -> str:
        """As the installer writes it: /datacenter/vm/folder/name."""
        known = self.objects.get(found)
        if not known or not known.get("parent"):
            return ""
        return f"{self.path(known['parent'])}/{unquote(known['name'])}"

    def datacenters(self, name: str) -> list[str]:
        return [
            path for found, __ in self._all("Datacenter") if (path := self.path(found)).endswith("/" + name.strip("/"))
        ]

    def hosts(self, below: str) -> list[str]:
        return sorted(known["name"] for found, known in self._all("HostSystem") if self.path(found).startswith(below))

    def has_folder(self, path: str) -> bool:
        return any(self.path(found) == path for found, __ in self._all("Folder"))

    def networks(self, name: str, below: str) -> list[Managed]:
        candidates = self._all("Network", "DistributedVirtualPortgroup", "OpaqueNetwork")
        return [
            found
            for found, __ in candidates
            if self.path(found).startswith(below) and self.path(found).endswith("/" + name.strip("/"))
        ]

    def network_of(self, nic: Managed) -> Managed:
        """None when it cannot be told, as on an opaque network."""
        key = getattr(getattr(nic.backing, "port", None), "portgroupKey", None)
        return self._port_groups.get(key, getattr(nic.backing, "network", None))

    def is_on(self, nic: Managed, names: Sequence[str]) -> bool:
        path = self.path(self.network_of(nic))
        return any(path.endswith("/" + name.strip("/")) for name in names)

    def drops_tag(self, network: Managed, vlan: int) -> bool:
        """Only a distributed port group tells. NSX keeps its segments' VLANs to itself."""
        config = self._config(network)
        spec = getattr(getattr(config, "defaultPortConfig", None), "vlan", None)
        if spec is None or getattr(config, "backingType", "") == "nsx":
            return False
        spans = getattr(spec, "vlanId", None)
        return not (isinstance(spans, list) and any(span.start <= vlan <= span.end for span in spans))

    def switch_of(self, network: Managed) -> Properties:
        return self.objects.get(getattr(self._config(network), "distributedVirtualSwitch", None), {})

    def is_on_nsx(self, nic: Managed) -> bool:
        return (
            hasattr(nic.backing, "opaqueNetworkId")
            or getattr(self._config(self.network_of(nic)), "backingType", "") == "nsx"
        )

    def _config(self, network: Managed) -> Managed:
        return self.objects.get(network, {}).get("config")
