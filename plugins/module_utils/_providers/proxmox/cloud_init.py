"""Sets fixed IP addresses without DHCP: a VM gets them through cloud-init, and a container from Proxmox itself."""

from __future__ import annotations

from ..._core.addresses import family
from ..._core.changes import Changes
from ..._core.checks import proxmox
from ..._core.findings import FindingError
from ..._core.options import VmArgument
from . import addressing, lines, settings
from .lines import ADDRESS_KEYS, Parts, ProxmoxAddress
from .options import ProxmoxCloudInitOptions
from .provider import ProxmoxSettingsProvider
from .settings import WantedSettings
from .vm import ProxmoxNetwork, ProxmoxVm

DNS_SETTINGS = {"config.nameserver", "config.searchdomain"}


class ProxmoxCloudInitProvider(ProxmoxSettingsProvider):
    """Any change to the text of these settings is a first boot to cloud-init, so what is right keeps its spelling."""

    params: ProxmoxCloudInitOptions
    options_class = ProxmoxCloudInitOptions
    section = "dhcp"
    state_suffix = "cinit"

    def wanted_settings(self) -> WantedSettings:
        wanted: dict[tuple[ProxmoxVm, str], str] = {}
        for node, vm, nic, __ in self.guests.node_vms:
            if not vm.is_container and not vm.uses_cloud_init:
                self._report_unusable(vm)
                continue
            values = self._address_settings(node, vm, nic) | self._dns_settings(vm)
            if self._is_left_alone(vm):
                self._report_differences(node, vm, values)
                # What we set earlier stays wanted, so that it is not restored either.
                earlier = self.guests.state.of(vm.id)
                values = {saved.setting: saved.new for saved in earlier if vm.read(saved.setting) == saved.new}
            for setting, value in values.items():
                wanted[vm, setting] = value
        return wanted

    def _is_left_alone(self, vm: ProxmoxVm) -> bool:
        return vm.is_running and not self.force

    def _report_unusable(self, vm: ProxmoxVm) -> None:
        if lines.has_cloud_init_drive(vm.config):
            self.report(proxmox.CUSTOM_NETWORK_SNIPPET.about(vm))
        else:
            self.report(proxmox.NO_CLOUD_INIT_DRIVE.about(vm, vm_id=vm.id))

    def _report_differences(self, node: VmArgument, vm: ProxmoxVm, values: dict[str, str]) -> None:
        differing = [setting for setting, value in values.items() if vm.read(setting) != value]
        if not differing:
            return
        names = [setting.removeprefix("config.") for setting in differing]
        if DNS_SETTINGS.issuperset(differing):  # verification shows whether its own DNS servers still work
            self.report(proxmox.RUNNING_WITH_OTHER_RESOLVERS.about(node["name"], settings=names))
        else:
            self.report(proxmox.RUNNING_WITH_OTHER_ADDRESS.about(node["name"], vm=vm, settings=names))

    def _described_addresses(self, node: VmArgument) -> list[ProxmoxAddress]:
        addresses = []
        for address in node["addresses"]:
            fixed = addressing.in_subnet(address, self.params["subnets"])
            if not fixed:
                raise FindingError(proxmox.ADDRESS_OUTSIDE_SUBNETS.about(node["name"], address=address))
            addresses.append(fixed)
        return addresses

    def _address_settings(self, node: VmArgument, vm: ProxmoxVm, nic: str) -> dict[str, str]:
        """Return the parts of a container's NIC, or the whole ipconfig line of a VM."""
        addresses = self._described_addresses(node)
        if not addresses:
            return {}
        if vm.is_container:
            parts = self._with_addresses(vm.nics[nic], addresses)
            keys = [key for fixed in addresses for key in ADDRESS_KEYS[family(fixed.ip)]]
            return {f"{nic}.{key}": parts.get(key, "") for key in keys}
        setting = f"config.{lines.ipconfig_key(nic)}"
        line = vm.read(setting)
        parts = self._with_addresses(lines.parse(line), addresses)
        return {setting: line if parts == lines.parse(line) else lines.render(parts)}

    def _with_addresses(self, parts: Parts, addresses: list[ProxmoxAddress]) -> Parts:
        """Return a copy of a line's parts, in which each of these IP addresses replaces one that differs."""
        actual_by_family = {family(fixed.ip): fixed for fixed in lines.fixed_addresses(parts)}
        changed = dict(parts)
        for fixed in addresses:
            actual = actual_by_family.get(family(fixed.ip))
            if actual and not fixed.gateway and addressing.in_subnet(actual.ip, self.params["subnets"]):
                fixed = fixed._replace(gateway=actual.gateway)  # none is described, and its own still fits
            if fixed != actual:
                address_key, gateway_key = ADDRESS_KEYS[family(fixed.ip)]
                changed[address_key] = str(fixed)
                changed[gateway_key] = fixed.gateway or ""
        return changed

    def _dns_settings(self, vm: ProxmoxVm) -> dict[str, str]:
        described = {"config.nameserver": self.params["nameservers"], "config.searchdomain": self.params["search"]}
        values = {}
        for setting, words in described.items():
            if words:
                actual = vm.read(setting)
                values[setting] = actual if actual.split() == words else " ".join(words)
        return values

    def review(self, changes: Changes) -> None:
        if not changes:
            return
        vms = list(dict.fromkeys(write.vm for write in settings.writes_in(changes)))
        running = [vm for vm in vms if vm.is_running]
        if running:
            check = proxmox.CLOUD_INIT_NEEDS_RESTART if self.force else proxmox.TAKES_ADDRESS_FROM_RUNNING_GUEST
            self.report(check.about(running))
        if not self.force:
            stopped = [vm for vm in vms if not vm.is_running]
            self.report_all(settings.check_no_first_boot(self.guests, stopped, self.section))
        self.report_all(settings.check_unlocked(changes, self.section))
        if vms and self.present:
            self._check_addresses_are_free(set(vms))
        self.api.require_privileges(settings.needed_privileges(self.api, changes))

    def _check_addresses_are_free(self, changing: set[ProxmoxVm]) -> None:
        """Report each other guest on the same bridge and VLAN that has an IP address that we are about to set."""
        new_addresses: set[tuple[ProxmoxNetwork, str]] = set()
        managed_nics = set()
        for node, vm, nic, described in self.guests.node_vms:
            if not self._is_left_alone(vm):
                managed_nics.add((vm, nic))
            if vm in changing:
                bridge = described.bridge or vm.read(f"{nic}.bridge")
                network = ProxmoxNetwork(bridge, described.tag or vm.read(f"{nic}.tag"))
                new_addresses.update((network, fixed.ip) for fixed in self._described_addresses(node))
        for vm in self.guests.read_all(self.report):
            for nic in vm.nic_names:
                if (vm, nic) in managed_nics:
                    continue
                for fixed in vm.addresses(nic):
                    if (vm.network(nic), fixed.ip) in new_addresses:
                        self.report(proxmox.ADDRESS_IN_USE.about(fixed.ip, vm=vm))
