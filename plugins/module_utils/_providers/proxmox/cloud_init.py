"""Addresses without DHCP: a VM gets them through cloud-init, and a container from Proxmox itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..._core.addresses import family
from ..._core.arguments import DHCP, SubnetArgument, VmArgument
from ..._core.changes import AnyItem, Changes
from ..._core.findings import format_list, warning
from . import addressing, lines
from .guests import ARGUMENTS, NETWORKS, SETTING, GuestProvider, NetworkArguments, SessionOptions
from .lines import ADDRESS_KEYS, FixedAddress
from .vm import Vm

RESOLVER_SETTINGS = ("config.nameserver", "config.searchdomain")


class CloudInitArguments(NetworkArguments):
    subnets: list[SubnetArgument]
    nameservers: list[str]
    search: list[str]


class CloudInitOptions(SessionOptions, CloudInitArguments):
    pass


class CloudInit(GuestProvider):
    params: CloudInitOptions
    section, notes_name = "dhcp", "cinit"
    arguments = {**ARGUMENTS, **NETWORKS, **{key: DHCP[key] for key in ("subnets", "nameservers", "search")}}

    def current_items(self) -> Iterable[AnyItem]:
        self.look_around()
        self.left_alone: set[Vm] = set()
        wanted: dict[tuple[int, str], str] = {}
        for node, vm, nic in self.placed:
            if not self._takes_settings(vm):
                continue
            settings = dict(self._settings(node, vm, nic))
            differing = [setting for setting, value in settings.items() if vm.read(setting) != value]
            if vm.is_running and not self.force:
                settings = self._leave_alone(node, vm, differing)
            wanted |= {(vm.id, setting): value for setting, value in settings.items()}
        found, self.needed = self.settings(wanted)
        return found

    def desired_items(self) -> Iterable[AnyItem]:
        return self.needed

    def _takes_settings(self, vm: Vm) -> bool:
        if vm.is_container or vm.uses_cloud_init:
            return True
        if lines.has_cloud_init_drive(vm.config):
            message = "its `cicustom` names a network snippet, which takes the place of these settings"
            self.fault("cloud_init", vm, message, "remove `network=` from it, or use `dhcp: external`")
        else:
            message = "it has no cloud-init drive, so it would never see its address"
            self.fault("cloud_init", vm, message, f"add one, as with `qm set {vm.id} --ide2 local-lvm:cloudinit`")
        return False

    def _leave_alone(self, node: VmArgument, vm: Vm, differing: list[str]) -> dict[str, str]:
        """Returns what we set earlier, so that it is not put back either."""
        self.left_alone.add(vm)
        if differing:
            names = format_list(setting.removeprefix("config.") for setting in differing)
            message = f"{vm} is running, so it keeps what differs from the description: {names}"
            if set(differing) <= set(RESOLVER_SETTINGS):  # verification shows whether its own resolvers still work
                self.warn("resolvers", node["name"], message, "change them inside the guest, or set day0_force")
            else:
                self.findings.append(warning("platform.address", node["name"], message, "stop it, or set day0_force"))
        return {note.setting: note.new for note in self.notes.of(vm.id) if vm.read(note.setting) == note.new}

    def _addresses(self, node: VmArgument) -> Iterator[FixedAddress]:
        for address in node["addresses"]:
            if not (fixed := addressing.described(address, self.params["subnets"])):
                message = f"{address} is in no machine network, so its prefix length is not known"
                raise self.refusal("address", node["name"], message, "correct it, or add its network")
            yield fixed

    def _settings(self, node: VmArgument, vm: Vm, nic: str) -> Iterator[tuple[str, str]]:
        """What already means the same keeps its spelling, since any change of the text is a first boot."""
        line_setting = f"config.{lines.ipconfig_key(nic)}"
        before = vm.nics[nic] if vm.is_container else lines.parse(vm.read(line_setting))
        parts, keys = dict(before), []
        for fixed in self._addresses(node):
            address_key, gateway_key = ADDRESS_KEYS[family(fixed.ip)]
            keys += [address_key, gateway_key]
            actual = next((old for old in lines.fixed_addresses(before) if family(old.ip) == family(fixed.ip)), None)
            if actual and not fixed.gateway and addressing.described(actual.ip, self.params["subnets"]):
                fixed = fixed._replace(gateway=actual.gateway)  # none is described, and its own still fits
            if fixed != actual:
                parts |= {address_key: str(fixed), gateway_key: fixed.gateway or ""}
        if vm.is_container:
            yield from ((f"{nic}.{key}", parts.get(key, "")) for key in keys)
        elif keys:
            yield line_setting, vm.read(line_setting) if parts == before else lines.render(parts)
        for key, values in (("nameserver", self.params["nameservers"]), ("searchdomain", self.params["search"])):
            if values:
                actual_text = vm.read(f"config.{key}")
                yield f"config.{key}", actual_text if actual_text.split() == values else " ".join(values)

    def review(self, changes: Changes) -> None:
        vms = list(dict.fromkeys(change.item.handle[0] for change in changes.of(SETTING)))
        running = [vm for vm in vms if vm.is_running]
        if running and not self.force:
            message = "putting back its earlier settings would take a running guest's address away"
            self.fault("in_use", format_list(running), message, "stop it first, or set day0_force")
        elif running:
            message = "it is running, and takes up all of its new settings only when Proxmox starts it"
            self.warn("restart", format_list(running), message, "stop and start it; a reboot from inside is not enough")
        self.require_no_first_boot(vm for vm in vms if not vm.is_running)
        self.require_unlocked(changes)
        if vms and self.present:
            self._require_free(vms)
        if changes:
            self.require(self.setting_privileges(changes))

    def _require_free(self, changing: list[Vm]) -> None:
        """No other guest on the same bridge and VLAN may have an address that we give out."""
        claims: set[tuple[str, str, str]] = set()
        for node, vm, nic in self.placed:
            bridge = self.bridge_for(node) or vm.read(f"{nic}.bridge")
            tag = str(self.vlan_for(node) or vm.read(f"{nic}.tag"))
            if vm in changing:
                claims |= {(bridge, tag, fixed.ip) for fixed in self._addresses(node)}
        ours = {(vm, nic) for __, vm, nic in self.placed if vm not in self.left_alone}
        for vm in self.readable_guests():
            for nic in (nic for nic in vm.nic_names if (vm, nic) not in ours):
                for fixed in vm.addresses(nic):
                    if (vm.in_force(nic, "bridge"), vm.in_force(nic, "tag"), fixed.ip) in claims:
                        self.fault("conflict", fixed.ip, f"{vm} already has this address", "choose another")

    def write(self, changes: Changes) -> None:
        self.add_notes(changes)
        self.write_settings(changes)
        self.remove_notes(changes)
