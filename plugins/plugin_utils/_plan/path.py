"""Who will walk which steps when this cluster is installed."""

from __future__ import annotations

from .._catalog.distributions import NODES_CALL_PLATFORM_ON
from .._catalog.path import CLIENTS, INSTALLER, NODE, STAGES, Stage
from .._description.model import Cluster, Node
from .flows import holds
from .model import Plan


def has_platform_address(cluster: Cluster) -> bool:
    """Return True if the description says where the platform's API is, in every failure domain."""
    servers = cluster.platform_apis
    return bool(servers) and all(server.host for server in servers)


def stages_of(plan: Plan) -> list[Stage]:
    cluster, sections = plan.cluster, plan.cluster.sections
    has_api = has_platform_address(cluster)
    sets_sysctls = bool(plan.sysctls) and sections["sysctls"].provider != "none" and not sections["sysctls"].as_files
    conditions = {
        "has-peers": len(walking_nodes(cluster)) > 1,
        "node-settings": sets_sysctls or sections["security_groups"].runs_on_nodes,
        "nodes-call-platform": has_api and cluster.installer.platform in NODES_CALL_PLATFORM_ON,
        "has-platform-api": has_api or (cluster.platform_facts.nodes_call_api and cluster.install_method == "ipi"),
    }
    traits = cluster.traits | {trait for trait, is_true in conditions.items() if is_true}
    return [stage for stage in STAGES if holds(stage.when, traits)]


def walking_nodes(cluster: Cluster) -> list[Node]:
    """Where the installer makes the machines, or none are listed, as many nameless ones as it expects."""

    def nameless(role: str, name: str) -> Node:
        return Node(name=name, role=role, fqdn=f"{name}.{cluster.domain}", host="", vm="")

    is_booting = cluster.is_openshift and cluster.install_method == "ipi" and cluster.phase == "install"
    nodes = list(cluster.members) or [
        nameless(role, f"{role}-{index}") for role in cluster.roles for index in range(cluster.count(role))
    ]
    if ("bootstrap" in cluster.roles or is_booting) and all(node.role != "bootstrap" for node in nodes):
        nodes.insert(0, nameless("bootstrap", "bootstrap"))
    return nodes


def steps_by_walker(plan: Plan) -> list[tuple[str, str, list[str]]]:
    """Each walker's kind, its name, and its steps in order."""
    stages = stages_of(plan)
    steps = {
        kind: list(dict.fromkeys(s.step for s in stages if s.walker == kind)) for kind in (NODE, INSTALLER, CLIENTS)
    }
    walkers = [(NODE, node.name) for node in walking_nodes(plan.cluster)] + [(INSTALLER, INSTALLER), (CLIENTS, CLIENTS)]
    return [(kind, name, steps[kind]) for kind, name in walkers if steps[kind]]
