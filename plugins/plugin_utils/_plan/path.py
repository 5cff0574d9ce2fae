"""Works out which steps of the install's path apply to a cluster, and who takes each."""

from __future__ import annotations

from .._catalog.distributions import NODES_CALL_PLATFORM_ON
from .._catalog.path import CLIENTS, INSTALLER, NODE, STAGES, Stage
from .._model.cluster import Cluster
from .._model.node import Node
from .._model.plan import Plan
from .._provider_specs.registry import platform_spec
from .flows import condition_holds


def has_platform_address(cluster: Cluster) -> bool:
    """Return True if the description says where the platform's API is, in every failure domain."""
    servers = cluster.platform_apis
    return bool(servers) and all(server.host for server in servers)


def stages_of(plan: Plan) -> list[Stage]:
    """Return the catalogue's stages whose conditions hold for this plan."""
    cluster, sections = plan.cluster, plan.cluster.sections
    has_api = has_platform_address(cluster)
    sets_sysctls = bool(plan.sysctls) and sections["sysctls"].provider != "none" and not sections["sysctls"].as_files
    conditions = {
        "has-peers": len(expected_nodes(cluster)) > 1,
        "node-settings": sets_sysctls or sections["security_groups"].runs_on_nodes,
        "nodes-call-platform": has_api and cluster.installer.platform in NODES_CALL_PLATFORM_ON,
        "has-platform-api": has_api or (platform_spec(cluster).nodes_call_api and cluster.install_method == "ipi"),
    }
    traits = cluster.traits | {trait for trait, is_true in conditions.items() if is_true}
    return [stage for stage in STAGES if condition_holds(stage.when, traits)]


def expected_nodes(cluster: Cluster) -> list[Node]:
    """Return the nodes that the install will have. Those that the description does not list get placeholder names."""

    def placeholder(role: str, name: str) -> Node:
        return Node(name=name, role=role, fqdn=f"{name}.{cluster.domain}", host="", vm="")

    nodes = list(cluster.members)
    if not nodes:
        for role in cluster.roles:
            nodes += [placeholder(role, f"{role}-{index}") for index in range(cluster.count(role))]
    installer_makes_bootstrap = cluster.is_openshift and cluster.install_method == "ipi" and cluster.phase == "install"
    has_bootstrap = "bootstrap" in cluster.roles or installer_makes_bootstrap
    if has_bootstrap and all(node.role != "bootstrap" for node in nodes):
        nodes.insert(0, placeholder("bootstrap", "bootstrap"))
    return nodes


def steps_by_participant(plan: Plan) -> list[tuple[str, str, list[str]]]:
    """Return the kind, the name and the ordered steps of each node, of the installer and of the clients."""
    stages = stages_of(plan)
    names_by_kind = {
        NODE: [node.name for node in expected_nodes(plan.cluster)],
        INSTALLER: [INSTALLER],
        CLIENTS: [CLIENTS],
    }
    participants = []
    for kind, names in names_by_kind.items():
        steps = list(dict.fromkeys(stage.step for stage in stages if stage.participant == kind))
        if steps:
            participants += [(kind, name, steps) for name in names]
    return participants
