"""One VM or container, and the settings that we read and write on it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from ..._core.rest import Json
from . import lines
from .client import Proxmox
from .lines import FixedAddress, Parts


class Vm:
    """A setting is `options.<name>` of its firewall, `net<n>.<key>`, or `config.<key>` for a whole line."""

    def __init__(self, api: Proxmox, resource: Mapping[str, Json]) -> None:
        self.api, self.id = api, int(resource["vmid"])
        self.name: str = resource.get("name", "")
        self.host: str = resource["node"]
        self.is_container = resource["type"] == "lxc"
        self.is_template = bool(resource.get("template"))
        self.kind: str = resource["type"]
        self.status: str = resource["status"]
        self.path = f"/nodes/{self.host}/{resource['type']}/{self.id}"
        self.config_path, self.options_path = f"{self.path}/config", f"{self.path}/firewall/options"
        self.rules_path, self.ipsets_path = f"{self.path}/firewall/rules", f"{self.path}/firewall/ipset"

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"

    @property
    def is_running(self) -> bool:
        return self.status != "stopped"

    @property
    def live_path(self) -> str:
        """Return the path of the active configuration. A stopped guest takes its pending changes as it starts."""
        return f"{self.config_path}?current=1" if self.is_running else self.config_path

    @property
    def config_paths(self) -> tuple[str, str]:
        return self.config_path, self.live_path

    @cached_property
    def config(self) -> dict[str, Json]:
        """With its pending changes, which a write must keep."""
        return dict(self.api.get(self.config_path))

    @cached_property
    def options(self) -> dict[str, Json]:
        return dict(self.api.get(self.options_path))

    @cached_property
    def nics(self) -> dict[str, Parts]:
        return lines.nics_in(self.config)

    @cached_property
    def live_nics(self) -> dict[str, Parts]:
        return lines.nics_in(self.api.get(self.live_path) if self.is_running else self.config)

    @property
    def nic_names(self) -> list[str]:
        return sorted({*self.nics, *self.live_nics})

    def path_of(self, setting: str) -> str:
        return self.options_path if setting.startswith("options.") else self.config_path

    def read(self, setting: str) -> str:
        """As it was last written, which may not be in force yet."""
        place, __, key = setting.partition(".")
        if place in ("options", "config"):
            return str((self.options if place == "options" else self.config).get(key, ""))
        return lines.part_of(self.nics.get(place, {}), key)

    def in_force(self, nic: str, key: str) -> str:
        """A NIC that is only pending has nothing else to go by than what it will be."""
        return lines.part_of(self.live_nics.get(nic) or self.nics.get(nic, {}), key)

    def now_or_next(self, nic: str, key: str) -> set[str]:
        return {self.in_force(nic, key), self.read(f"{nic}.{key}")}

    @property
    def uses_cloud_init(self) -> bool:
        """For its network."""
        return lines.has_cloud_init_drive(self.config) and not lines.has_custom_network(self.config)

    @property
    def derives_instance_id(self) -> bool:
        """Return True if cloud-init takes any change to the VM's network settings for a new machine."""
        return self.uses_cloud_init and "meta" not in lines.parse(self.config.get("cicustom", ""))

    def addresses(self, nic: str) -> list[FixedAddress]:
        """Those that Proxmox gives this NIC: to a container by itself, and to a VM through cloud-init."""
        if self.is_container:
            return lines.fixed_addresses(self.live_nics.get(nic) or self.nics.get(nic, {}))
        line = self.config.get(lines.ipconfig_key(nic), "") if self.uses_cloud_init else ""
        return lines.fixed_addresses(lines.parse(line))

    def write(self, settings: Mapping[str, str]) -> None:
        """An empty value unsets its setting."""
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
        unset = ",".join(key for key, value in values.items() if not value) or None
        self.api.call("PUT", path, **{key: value for key, value in values.items() if value}, delete=unset)
