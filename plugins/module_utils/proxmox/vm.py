"""One VM, and the settings that we read and write on it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property

from ..rest import Json
from .client import Proxmox

MAC = re.compile(r"([0-9a-f]{2}:){5}[0-9a-f]{2}", re.IGNORECASE)


class Vm:
    """A setting is `options.<name>` of its firewall, or `net<n>.<key>`."""

    def __init__(self, api: Proxmox, resource: Mapping[str, Json]) -> None:
        self.api, self.id = api, int(resource["vmid"])
        self.name: str = resource.get("name", "")
        self.host: str = resource["node"]
        self.is_running = resource["status"] != "stopped"
        self.path = f"/nodes/{self.host}/qemu/{self.id}"
        self.config_path, self.options_path = f"{self.path}/config", f"{self.path}/firewall/options"
        self.rules_path, self.ipsets_path = f"{self.path}/firewall/rules", f"{self.path}/firewall/ipset"

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"

    @cached_property
    def config(self) -> dict[str, Json]:
        return dict(self.api.get(self.config_path))

    @cached_property
    def options(self) -> dict[str, Json]:
        return dict(self.api.get(self.options_path))

    @cached_property
    def nics(self) -> dict[str, dict[str, str]]:
        """Every part is kept as it was written: a MAC that changes even its case makes Proxmox re-plug the NIC."""
        lines = {key: line for key, line in sorted(self.config.items()) if re.fullmatch(r"net\d+", key)}
        return {key: dict(part.partition("=")[::2] for part in line.split(",")) for key, line in lines.items()}

    def mac_key(self, nic: str) -> str:
        """The MAC is the value of the model's key."""
        return next((key for key, value in self.nics[nic].items() if MAC.fullmatch(value)), "macaddr")

    def path_of(self, setting: str) -> str:
        return self.options_path if setting.startswith("options.") else self.config_path

    def read(self, setting: str) -> str:
        place, __, key = setting.partition(".")
        if place == "options":
            return str(self.options.get(key, ""))
        if place not in self.nics:
            return ""
        return self.nics[place].get(self.mac_key(place) if key == "mac" else key, "")

    def write(self, settings: Mapping[str, str]) -> None:
        options, nics = {}, {}
        for setting, value in settings.items():
            place, __, key = setting.partition(".")
            if place == "options":
                options[key] = value
            else:
                nics[place] = self.nics[place]
                nics[place][self.mac_key(place) if key == "mac" else key] = value
        if options:
            unset = ",".join(key for key, value in options.items() if not value) or None
            given = {key: value for key, value in options.items() if value}
            self.api.call("PUT", self.options_path, **given, delete=unset)
        if nics:
            lines = {
                nic: ",".join(f"{key}={value}" for key, value in parts.items() if value) for nic, parts in nics.items()
            }
            self.api.call("PUT", self.config_path, **lines, digest=self.config["digest"])
