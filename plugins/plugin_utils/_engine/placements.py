"""Works out where a description wants objects, and the command that removes those of one placement."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...module_utils._core.placements import EVERY_NODE, Placement
from .._jobs.job import CONTROLLER, Job
from .._model.cluster import Cluster
from .._model.sections import Section
from .._provider_specs.registry import MODULES, platform_spec, provider_spec, providers_of
from .._provider_specs.spec import ModuleSpec

# The options of a connection that say which server it is.
LOCATING_OPTIONS = ("url", "address", "port", "cloud", "region", "segment")


class PlacementIdentity(NamedTuple):
    """What makes two placements the same, although a certificate setting or the like may differ."""

    section: str
    module: str
    host: str
    server: str


def identity_of(placement: Placement) -> PlacementIdentity:
    connection = placement["connection"]
    server = " ".join(str(connection[key]) for key in LOCATING_OPTIONS if connection.get(key))
    return PlacementIdentity(placement["section"], placement["module"], placement["host"], server)


def identity_in_any_region(placement: Placement) -> PlacementIdentity:
    """Return the identity that a placement has where the description leaves the region to the environment."""
    return identity_of({**placement, "connection": {**placement["connection"], "region": None}})


def in_region(placement: Placement, region: str) -> Placement:
    """Return a placement with the region in which its provider has worked, so that a later run finds it again."""
    platform = {**placement["settings"].get("platform", {}), "region": region}
    return {
        **placement,
        "connection": {**placement["connection"], "region": region},
        "settings": {**placement["settings"], "platform": platform},
    }


def location_of(placement: Placement) -> str:
    """Return a placement's host or server, as the subject of a finding. An API without an address has its provider."""
    return placement["host"] or identity_of(placement).server or placement["provider"]


def runs_on_nodes(placement: Placement) -> bool:
    return MODULES[placement["module"]].runs_on == "nodes"


def described_placements(cluster: Cluster) -> Iterator[Placement]:
    """Yield the placements of every section's provider. One with the host EVERY_NODE stands for all nodes."""
    for section in cluster.sections.values():
        module = provider_spec(section).module
        if module is None or section.as_files:
            continue
        hosts = {"controller": [CONTROLLER], "nodes": [EVERY_NODE], "service hosts": section.hosts}[module.runs_on]
        for host in hosts:
            yield _placement(cluster, section, section.provider, module, host)


def placement_of_vms(cluster: Cluster) -> Iterator[Placement]:
    """Yield the placement of the VMs' own settings, which belong to the section `dhcp`, if the cluster has one."""
    module, section = platform_spec(cluster).nics, cluster.sections["dhcp"]
    if module and cluster.has_vms and section.provider != "none":
        yield _placement(cluster, section, cluster.platform.provider, module, CONTROLLER)


def for_each_node(placement: Placement, cluster: Cluster) -> list[Placement]:
    """Replace EVERY_NODE with the cluster's nodes."""
    if placement["host"] != EVERY_NODE:
        return [placement]
    return [{**placement, "host": node.host} for node in cluster.members]


def placement_of_tool(section: str, tool: str, host: str) -> Placement | None:
    """Return the placement that a state file on a host stands for. Its folder is named after a provider or section."""
    for spec in providers_of(section):
        module = spec.module
        if module and module.runs_on != "controller" and tool in (spec.name, section):
            return Placement(
                section=section,
                provider=spec.name,
                module=module.name,
                host=host,
                connection={},
                settings={},
                view="",
            )
    return None


def _placement(cluster: Cluster, section: Section, provider: str, module: ModuleSpec, host: str) -> Placement:
    connection = _as_json(module.connection(cluster, Job("compare", section.name, module.name, host)))
    view = ""
    if section.name == "dns" and (cluster.endpoints.api_public or cluster.endpoints.ingress_public):
        view = section.options.get("view", provider_spec(section).usual_view)
    return Placement(
        section=section.name,
        provider=provider,
        module=module.name,
        host=host,
        connection=connection,
        settings={} if host else _settings(cluster, section, module, connection),
        view=view,
    )


def _settings(cluster: Cluster, section: Section, module: ModuleSpec, connection: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys of a description that lead a teardown to this API."""
    own = {key: value for key, value in connection.items() if key in provider_spec(section).takes}
    platform = {key: value for key, value in connection.items() if key in cluster.platform.options and key not in own}
    if connection.get("failure_domains"):
        platform["failure_domains"] = connection["failure_domains"]
    is_module_of_section = module is provider_spec(section).module
    settings = {section.name: {"provider": section.provider, **own} if is_module_of_section else "external"}
    if platform or provider_spec(section).platform:
        settings["platform"] = {"type": cluster.platform.provider, **platform}
    return settings


def _as_json(options: Mapping[str, object]) -> dict[str, Any]:
    given = {key: value for key, value in options.items() if value is not None}
    plain: dict[str, Any] = json.loads(json.dumps(given, default=str))
    return plain


def teardown_command(domain: str, placements: Sequence[Placement]) -> str:
    """Return the command that removes a cluster's objects from these placements, which share a section and provider."""
    first = placements[0]
    name, __, base_domain = domain.partition(".")
    description: dict[str, object] = {"name": name, "base_domain": base_domain, **first["settings"]}
    if runs_on_nodes(first):
        description[first["section"]] = first["provider"]
        description["nodes"] = [{"name": placement["host"], "role": "worker"} for placement in placements]
    elif first["host"]:
        description[first["section"]] = {"provider": first["provider"], "host": first["host"]}
    variables = shlex.quote(json.dumps({"day0_cluster": description}))
    return f"ansible-playbook day0.network.teardown --tags {first['section']} -e {variables}"


def module_call(domain: str, placements: Sequence[Placement]) -> str:
    """Return the direct call of a module that clears these hosts. Unlike a teardown, it touches no other placement."""
    hosts = shlex.quote(",".join(placement["host"] for placement in placements))
    return f"ansible {hosts} --become -m day0.network.{placements[0]['module']} -a 'cluster={domain} state=absent'"
