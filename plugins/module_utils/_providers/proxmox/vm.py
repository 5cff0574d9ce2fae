"""One VM or container, and the settings that are read and written on it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from ..._core.rest import Json
from . import lines
from .client import ProxmoxClient, ProxmoxPrivilege
from .lines import Parts, ProxmoxAddress


class ProxmoxNetwork(NamedTuple):
    """A bridge and a VLAN tag. In a description, an empty part is not stated."""

    bridge: str
    tag: str

    def __str__(self) -> str:
        return f"{self.bridge} VLAN {self.tag}".lstrip() if self.tag else self.bridge


class ProxmoxVm:
    """A guest: a VM or a container. Each part of its configuration is fetched when it is first used.

    A setting is named `options.<name>` for a firewall option, `net<n>.<key>` for a part of a NIC's line, or
    `config.<key>` for a whole line. A running guest may have pending changes, which become active at its next start.
    """

    def __init__(self, api: ProxmoxClient, resource: Mapping[str, Json]) -> None:
        self.api = api
        self.id = int(resource["vmid"])
        self.name: str = resource.get("name", "")
        self.host: str = resource["node"]
        self.status: str = resource["status"]
        self.is_container = resource["type"] == "lxc"
        self.is_template = bool(resource.get("template"))
        self.list_path = f"/nodes/{self.host}/{resource['type']}"
        self.path = f"{self.list_path}/{self.id}"
        self.config_path = f"{self.path}/config"
        self.options_path = f"{self.path}/firewall/options"
        self.rules_path = f"{self.path}/firewall/rules"
        self.ipsets_path = f"{self.path}/firewall/ipset"

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"

    @property
    def is_running(self) -> bool:
        return self.status != "stopped"

    @property
    def active_config_path(self) -> str:
        """Return the path of the active configuration. A stopped guest takes its pending changes as it starts."""
        return f"{self.config_path}?current=1" if self.is_running else self.config_path

    @property
    def config_paths(self) -> tuple[str, str]:
        return self.config_path, self.active_config_path

    @property
    def network_privilege(self) -> ProxmoxPrivilege:
        """Return the privilege that is needed to change this guest's NICs or firewall."""
        return ProxmoxPrivilege("VM.Config.Network", f"/vms/{self.id}")

    @cached_property
    def config(self) -> dict[str, Json]:
        """Return the configuration with its pending changes, which a write must keep."""
        return dict(self.api.get(self.config_path))

    @cached_property
    def options(self) -> dict[str, Json]:
        """Return the options of the guest's firewall."""
        return dict(self.api.get(self.options_path))

    @cached_property
    def nics(self) -> dict[str, Parts]:
        return lines.nics_in(self.config)

    @cached_property
    def active_nics(self) -> dict[str, Parts]:
        return lines.nics_in(self.api.get(self.active_config_path) if self.is_running else self.config)

    @property
    def nic_names(self) -> list[str]:
        """Return the names of the NICs that are active, pending, or both."""
        return sorted({*self.nics, *self.active_nics})

    def path_of(self, setting: str) -> str:
        """Return the path from which a setting is read."""
        return self.options_path if setting.startswith("options.") else self.config_path

    def read(self, setting: str) -> str:
        """Return a setting as it was last written, which may not be active yet. Empty means that it is not set."""
        place, __, key = setting.partition(".")
        if place == "options":
            return str(self.options.get(key, ""))
        if place == "config":
            return str(self.config.get(key, ""))
        return lines.part_of(self.nics.get(place, {}), key)

    def _active_or_pending_nic(self, nic: str) -> Parts:
        return self.active_nics.get(nic) or self.nics.get(nic, {})

    def active(self, nic: str, key: str) -> str:
        """Return the active value of a part of a NIC's line. For a NIC that is only pending, return what it will be."""
        return lines.part_of(self._active_or_pending_nic(nic), key)

    def active_and_pending(self, nic: str, key: str) -> set[str]:
        """Return the value that a part of a NIC's line has now, and the one that it has after the next start."""
        return {self.active(nic, key), self.read(f"{nic}.{key}")}

    def macs(self, nic: str) -> set[str]:
        """Return a NIC's active and pending MACs, in lower case."""
        return {mac.lower() for mac in self.active_and_pending(nic, "mac")}

    def network(self, nic: str) -> ProxmoxNetwork:
        """Return a NIC's active bridge and VLAN tag."""
        return ProxmoxNetwork(self.active(nic, "bridge"), self.active(nic, "tag"))

    @property
    def uses_cloud_init(self) -> bool:
        """Return True if cloud-init gives the VM the network settings that Proxmox holds."""
        return lines.has_cloud_init_drive(self.config) and not lines.has_custom_network(self.config)

    @property
    def derives_instance_id(self) -> bool:
        """Return True if cloud-init takes any change to the VM's network settings for a new machine."""
        return self.uses_cloud_init and "meta" not in lines.parse(self.config.get("cicustom", ""))

    def addresses(self, nic: str) -> list[ProxmoxAddress]:
        """Return the fixed IP addresses that Proxmox gives a NIC: directly in a container, by cloud-init in a VM."""
        if self.is_container:
            return lines.fixed_addresses(self._active_or_pending_nic(nic))
        if not self.uses_cloud_init:
            return []
        return lines.fixed_addresses(lines.parse(self.config.get(lines.ipconfig_key(nic), "")))

    def write(self, settings: Mapping[str, str]) -> None:
        """Write several settings with at most two requests. An empty value unsets its setting."""
        options, config = {}, {}
        for setting, value in settings.items():
            place, __, key = setting.partition(".")
            if place == "options":
                options[key] = value
            elif place == "config":
                config[key] = value
            else:
                nic = self.nics[place]
                nic[lines.mac_key(nic) if key == "mac" else key] = value
                config[place] = lines.render(nic)
        if options:
            self._put(self.options_path, options)
        if config:
            self._put(self.config_path, {**config, "digest": self.config["digest"]})

    def _put(self, path: str, values: Mapping[str, str]) -> None:
        to_set = {key: value for key, value in values.items() if value}
        to_unset = ",".join(key for key, value in values.items() if not value)
        self.api.call("PUT", path, **to_set, delete=to_unset or None)
