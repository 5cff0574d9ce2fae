"""Builds the lab for a description, and changes the description only where the lab has no substitute for a server."""

from ipaddress import ip_address
from itertools import zip_longest

from ansible_collections.day0.network.plugins.plugin_utils._provider_specs import registry

from .network import Network
from .platforms import SUBSTITUTES
from .restating import restated

OTHERS = "other-teams"  # a host that does what others do at the real site
ON_PROXMOX = (("security_groups", "proxmox"), ("dhcp", "cloud_init"))
CLOUDS_OWN = ("openstack", "octavia", "designate")


class Match:
    """A lab that matches one description, with the description as it must be changed to run there."""

    def __init__(self, plan, inventory):
        self.plan, self.cluster, self.inventory = plan, plan.cluster, inventory
        self.description, self.network = restated(plan.cluster), Network(plan.cluster)
        self.notes, self.groups, self.credentials = [], {}, {}

    def build(self):
        cluster, description = self.cluster, self.description
        for key in ("proxy", "mirrors"):
            if description.pop(key, None):
                self.notes.append(f"`{key}` has no substitute in the lab, so the nodes fetch their images directly")
        is_a_cloud = registry.platform_spec(cluster).assigns_addresses
        if not is_a_cloud:
            self._complete_nodes()
        self._add_hosts()
        self._replace_providers(is_a_cloud)
        if cluster.platform.provider in SUBSTITUTES:
            start_platform, explanation = SUBSTITUTES[cluster.platform.provider]
            self.credentials = start_platform(description)
            self.notes.append(f"{cluster.platform.provider} is {explanation}")
        if is_a_cloud:
            description.pop("probe", None)
        else:
            self._add_probes()
        self.network.start([r for r in self.plan.records if r.view != "external"], self.groups)

    def _complete_nodes(self):
        """Give the nodes the addresses that the real platform would have assigned."""
        needs_macs = self.cluster.has_vms or self.cluster.sections["dhcp"].is_ours
        for number, node in enumerate(self.description.get("nodes", ())):
            if "ip" not in node:
                node["ip"] = [str(self.network.free())]
                self.notes.append(f"{node['name']} has no `ip`, and gets {node['ip'][0]}")
            if "mac" not in node and needs_macs:
                node["mac"] = f"00:50:56:3f:{number // 256:02x}:{number % 256:02x}"

    def _add_hosts(self):
        cluster, network = self.cluster, self.network
        nodes = {node.get("host", node["name"]): node for node in self.description.get("nodes", ())}

        def add(name, *likely):
            node = nodes.get(name, {})
            known = [*map(ip_address, node.get("ip", ())), *self.inventory.parsed_addresses(name)]
            network.add_host(name, [ip for ip in known if cluster.networks.holding(ip)] or likely, node.get("mac"))

        if any(section.runs_on_nodes for section in cluster.sections.values()):
            for node in cluster.members:
                add(node.host)
        for name in ("dns", "load_balancer", "dhcp"):
            section = cluster.sections[name]
            if not section.is_ours or "host" not in section.options:
                continue
            members = self.groups[section.options["host"]] = section.hosts or (section.options["host"],)
            for host, resolver in zip_longest(members, cluster.networks.nameservers[: len(members)]):
                add(host, *([resolver] if resolver and name == "dns" else []))
            if name == "load_balancer" and len(members) == 1:
                network.add_host(members[0], cluster.endpoints.held_by("load_balancer"))
        self.groups = {group: members for group, members in self.groups.items() if group not in members}

    def _replace_providers(self, is_a_cloud):
        for name, section in self.cluster.sections.items():
            module = registry.provider_spec(section).module
            is_an_api = module and module.runs_on == "controller" and not section.as_files
            has_substitute = (name, section.provider) in ON_PROXMOX or (is_a_cloud and section.provider in CLOUDS_OWN)
            if self.cluster.needs_from_others(name) or (is_an_api and not has_substitute):
                self.description[name], what = self._in_place_of(name, section.options, is_a_cloud)
                self.notes.append(
                    f"`{name}: {section.provider}` has no substitute in the lab, and is not tested: {what}"
                )

    def _in_place_of(self, name, options, is_a_cloud):
        balanced = self.cluster.endpoints.held_by("load_balancer")
        if name == "dns":
            return "external", "the lab's resolver answers as the plan asks"
        if name == "dhcp" and all("mac" in node for node in self.description.get("nodes", ())):
            self.network.add_host(OTHERS)
            kept = {
                key: value
                for key, value in self.description.get(name, {}).items()
                if key in ("pool", "boot_file", "next_server")
            }
            return {"provider": "dnsmasq", "host": OTHERS, **kept}, "dnsmasq gives the leases"
        if (
            name == "load_balancer"
            and balanced
            and not is_a_cloud
            and not set(balanced) & set(self.network.routers.values())
        ):
            host = self.network.holder_of(balanced[0]) or OTHERS
            self.network.add_host(host, balanced)
            return {"provider": "haproxy", "host": host}, "HAProxy balances"
        kept = {"extra": options["extra"]} if "extra" in options else {}
        return {"provider": "external", **kept}, "nothing does it"

    def _add_probes(self):
        """Choose a probe host that is not a node, for the simulated nodes. The installer runs on the controller."""
        nodes = {node.host for node in self.cluster.members}
        host = self.cluster.probe_host or next((name for name in self.network.hosts if name not in nodes), "probe")
        host = "probe" if host == "localhost" else host
        self.network.add_host(host)
        self.description["probe"] = {"host": host}
