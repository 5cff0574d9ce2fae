"""Plans a draft, and turns what is missing into questions."""

from __future__ import annotations

from pathlib import Path

from ...module_utils._core.findings import Finding, format_list
from .._description.files import Vault
from .._description.model import Cluster
from .._description.readers.inventory import Inventory
from .._plan.offline import read_plan
from . import names
from .draft import Draft

NAMING = {
    "name": ("What is the cluster called?", "mycluster"),
    "base_domain": ("Which domain does the cluster's name go under?", "example.com"),
}


def add_questions(draft: Draft, folder: Path, inventory: Inventory, vault: Vault) -> bool:
    """Whether `plan` fails until they are answered."""
    unnamed = [key for key in NAMING if key not in draft.values]
    for key in unnamed:
        draft.ask(key, *NAMING[key])
    plan, findings = read_plan({key: NAMING[key][1] for key in unnamed} | draft.as_mapping(), folder, inventory, vault)
    if plan:
        _ask_the_usual(draft, plan.cluster, inventory)
    faults = [finding for finding in findings if finding.status == "fail"]
    for finding in faults:
        _ask_about(draft, finding)
    return bool(unnamed or faults)


def _ask_the_usual(draft: Draft, cluster: Cluster, inventory: Inventory) -> None:
    networks = cluster.networks
    assigns = cluster.platform_facts.assigns_addresses
    if cluster.is_openshift and not cluster.version:
        draft.ask("version", "Which release will be installed? Without one, the ports of all are opened.", "4.18")
    if not networks.machine:
        draft.ask("networks.machine", "Which range are the nodes in?", "192.0.2.0/24")
    elif "networks.machine" in cluster.defaulted:
        taken = f"The install-config has no `machineNetwork`, so the installer takes {format_list(networks.machine_ranges)}."
        draft.ask("install_config", f"{taken} Are the nodes in it? If not, add their range to that file.")
    if not networks.gateways and not assigns:
        draft.ask("networks.gateway", "What is the router of the nodes' network?", "192.0.2.1")
    if not networks.nameservers and not assigns:
        draft.ask("networks.nameservers", "Which name servers will the nodes use?", "192.0.2.53")
    if not networks.ntp:
        draft.ask("networks.ntp", "Which time servers will the nodes use, if not public ones?", "192.0.2.123")
    draft.ask(
        "networks.admin", "From where will people use SSH and the API, if not from that network?", "198.51.100.0/24"
    )
    _ask_for_endpoints(draft, cluster, inventory)
    if not cluster.nodes and cluster.install_method != "ipi":
        example = [{"name": "master0", "role": "control_plane", "ip": "192.0.2.10", "mac": "52:54:00:00:00:10"}]
        draft.ask("nodes", "Which machines are there?", example)
    if unknown := [node.name for node in cluster.nodes if not node.ips and not assigns]:
        draft.ask("nodes", f"Which addresses do {format_list(unknown)} have? Give each an `ip`.")
    if cluster.sections["sysctls"].runs_on_nodes and inventory.names.isdisjoint(node.host for node in cluster.members):
        reason = "The nodes are not in the inventory. Once they are, remove this line, and their sysctls are set too."
        draft.guess("sysctls", "external", reason)
    draft.ask(
        "probe", "Which inventory host is on the nodes' network, if this machine is not? Checks run from it.", "bastion"
    )
    theirs = [name for name in ("dhcp", "dns", "load_balancer") if cluster.needs_from_others(name)]
    for name in theirs:
        draft.ask(
            name,
            f"Who does `{name}`? As it is, you get a request to hand on. docs/providers.md has the others.",
            "external",
        )


def _ask_for_endpoints(draft: Draft, cluster: Cluster, inventory: Inventory) -> None:
    ends, balancer = cluster.endpoints, _address_of_the_balancer(inventory)
    hint = " The address below is that of the balancer in your inventory." if balancer else ""
    if not ends.api and ends.managed_by != "node":
        question = "Which address will the API have? It is the load balancer's, or a VIP."
        draft.ask("endpoints.api", question + hint, balancer or "192.0.2.5")
    elif not ends.api and cluster.count("control_plane") > 1:
        question = "Will a load balancer give the API one address? If not, it has a master's."
        draft.ask("endpoints.api", question + hint, balancer or "192.0.2.5")
    if not ends.ingress and cluster.has_ingress and ends.ingress_managed_by != "node":
        draft.ask("endpoints.ingress", "Which address will `*.apps` have? It may be the same.", balancer or "192.0.2.7")


def _address_of_the_balancer(inventory: Inventory) -> str | None:
    """A pair would share one that the inventory does not have."""
    hosts = {host for group in inventory.groups if names.means_a_balancer(group) for host in inventory.hosts(group)}
    addresses = inventory.parsed_addresses(hosts.pop()) if len(hosts) == 1 else []
    return str(addresses[0]) if addresses else None


def _ask_about(draft: Draft, finding: Finding) -> None:
    """Unless a question of that key is there already."""
    if not draft.questions.keys().isdisjoint([finding.key, *finding.subject.split(" and ")]):
        return
    if finding.code == "node.address" and "nodes" in draft.questions:
        return
    key = "nodes" if finding.code.startswith("node.") else "name"
    draft.ask(key, f"Can you mend this? `plan` says of {finding.subject}: {finding.message}. Fix: {finding.fix}.")
