"""Plans a draft, and turns what is missing into QUESTION comments."""

from __future__ import annotations

from pathlib import Path

from ...module_utils._core.findings import Finding, format_list, group_findings
from .._description.files import Vault
from .._description.readers.inventory import Inventory
from .._model.cluster import Cluster
from .._plan.offline import read_plan
from .._provider_specs.registry import platform_spec
from . import names
from .draft import Draft

# A draft cannot be planned without these keys. Each has a question, and an example that is used meanwhile.
REQUIRED_KEYS = {
    "name": ("What is the cluster called?", "mycluster"),
    "base_domain": ("Which domain does the cluster's name go under?", "example.com"),
}
EXAMPLE_NODE = {"name": "master0", "role": "control_plane", "ip": "192.0.2.10", "mac": "52:54:00:00:00:10"}


def add_questions(draft: Draft, folder: Path, inventory: Inventory, vault: Vault) -> bool:
    """Add questions to a draft. Return True if `plan` will fail until some are answered."""
    examples = {}
    for key, (question, example) in REQUIRED_KEYS.items():
        if key not in draft.values:
            draft.ask(key, question, example)
            examples[key] = example
    plan, findings = read_plan(examples | draft.as_mapping(), folder, inventory, vault)
    if plan:
        if plan.cluster.is_openshift and not plan.cluster.version:
            draft.ask("version", "Which release will be installed? Without one, the ports of all are opened.", "4.18")
        _ask_about_networks(draft, plan.cluster)
        _ask_about_endpoints(draft, plan.cluster, inventory)
        _ask_about_nodes(draft, plan.cluster)
        _ask_about_sections(draft, plan.cluster, inventory)
    errors = group_findings(finding for finding in findings if finding.status == "fail")
    for error in errors:
        _ask_about_error(draft, error)
    return bool(examples or errors)


def _ask_about_networks(draft: Draft, cluster: Cluster) -> None:
    networks = cluster.networks
    if not networks.machine:
        draft.ask("networks.machine", "Which range are the nodes in?", "192.0.2.0/24")
    elif "networks.machine" in cluster.defaulted:
        default = format_list(networks.machine_ranges)
        question = (
            f"The install-config has no `machineNetwork`, so the installer takes {default}."
            " Are the nodes in it? If not, add their range to that file."
        )
        draft.ask("install_config", question)
    if not platform_spec(cluster).assigns_addresses:
        if not networks.gateways:
            draft.ask("networks.gateway", "What is the router of the nodes' network?", "192.0.2.1")
        if not networks.nameservers:
            draft.ask("networks.nameservers", "Which DNS servers will the nodes use?", "192.0.2.53")
    if not networks.ntp:
        draft.ask("networks.ntp", "Which time servers will the nodes use, if not public ones?", "192.0.2.123")
    question = "From where will people use SSH and the API, if not from that network?"
    draft.ask("networks.admin", question, "198.51.100.0/24")


def _ask_about_endpoints(draft: Draft, cluster: Cluster, inventory: Inventory) -> None:
    endpoints = cluster.endpoints
    load_balancer = _load_balancer_address(inventory)
    hint = " The address below is that of the load balancer in your inventory." if load_balancer else ""
    if not endpoints.api and endpoints.managed_by != "node":
        question = "Which address will the API have? It is the load balancer's, or a VIP."
        draft.ask("endpoints.api", question + hint, load_balancer or "192.0.2.5")
    elif not endpoints.api and cluster.count("control_plane") > 1:
        question = "Will a load balancer give the API one address? If not, it has a master's."
        draft.ask("endpoints.api", question + hint, load_balancer or "192.0.2.5")
    if not endpoints.ingress and cluster.has_ingress and endpoints.ingress_managed_by != "node":
        question = "Which address will `*.apps` have? It may be the same."
        draft.ask("endpoints.ingress", question, load_balancer or "192.0.2.7")


def _load_balancer_address(inventory: Inventory) -> str | None:
    """Return the IP address of the inventory's only load balancer. A pair would share one that the inventory lacks."""
    hosts: set[str] = set()
    for group in inventory.groups:
        if names.means_a_load_balancer(group):
            hosts.update(inventory.hosts(group))
    if len(hosts) != 1:
        return None
    addresses = inventory.parsed_addresses(hosts.pop())
    return str(addresses[0]) if addresses else None


def _ask_about_nodes(draft: Draft, cluster: Cluster) -> None:
    if not cluster.nodes and cluster.install_method != "ipi":
        draft.ask("nodes", "Which machines are there?", [EXAMPLE_NODE])
    without_address = [node.name for node in cluster.nodes if not node.ips]
    if without_address and not platform_spec(cluster).assigns_addresses:
        draft.ask("nodes", f"Which addresses do {format_list(without_address)} have? Give each an `ip`.")


def _ask_about_sections(draft: Draft, cluster: Cluster, inventory: Inventory) -> None:
    if cluster.sections["sysctls"].runs_on_nodes and inventory.names.isdisjoint(node.host for node in cluster.members):
        reason = "The nodes are not in the inventory. Once they are, remove this line, and their sysctls are set too."
        draft.guess("sysctls", "external", reason)
    question = "Which inventory host is on the nodes' network, if this machine is not? Checks run from it."
    draft.ask("probe", question, "bastion")
    for section in ("dhcp", "dns", "load_balancer"):
        if cluster.needs_from_others(section):
            question = (
                f"Who does `{section}`? As it is, you get a request to hand on. docs/providers.md has the others."
            )
            draft.ask(section, question, "external")


def _ask_about_error(draft: Draft, error: Finding) -> None:
    """Put an error of `plan` into the draft, unless a question about the same key is there already."""
    if any(key in draft.questions for key in (error.key, *error.subjects)):
        return
    if error.code == "node.address" and "nodes" in draft.questions:
        return
    key = "nodes" if error.code.startswith("node.") else "name"
    draft.ask(key, f"Can you fix this error of `plan`? {error.message} Fix: {error.fix}")
