"""Reads the user's description, and states it again as one mapping that imports nothing, so it can be changed."""

import json
from dataclasses import asdict
from pathlib import Path

from ansible_collections.day0.network.plugins.plugin_utils._description.files import NO_SECRETS
from ansible_collections.day0.network.plugins.plugin_utils._description.readers.inventory import Inventory
from ansible_collections.day0.network.plugins.plugin_utils._plan.offline import (
    InvalidDescriptionError,
    read_plan,
    read_valid_plan,
)

from lab.shell import LabError, path_in, run


def users_inventory():
    path = path_in("DAY0_INVENTORY")
    if not path:
        return Inventory()
    listing = json.loads(run("ansible-inventory", "--list", "-i", path).stdout)
    variables = listing.pop("_meta")["hostvars"]

    def members(group):
        entry = listing.get(group, {})
        return list(
            dict.fromkeys([*entry.get("hosts", ()), *(h for c in entry.get("children", ()) for h in members(c))])
        )

    return Inventory({group: members(group) for group in listing}, lambda host: variables.get(host, {}))


def users_description():
    path = path_in("DAY0_CLUSTER")
    if not path:
        raise LabError("set DAY0_CLUSTER to the path of your description")
    return path


def users_platform():
    """Return the platform's name without reading the inventory, which could be a plugin that calls a real server."""
    plan, _ = read_plan(users_description(), Path.cwd(), Inventory(), NO_SECRETS)
    return plan and plan.cluster.platform.provider


def users_plan(inventory):
    path = users_description()
    try:
        return read_valid_plan(path, Path.cwd(), inventory, NO_SECRETS)
    except InvalidDescriptionError as error:
        raise LabError(f"{path} does not pass `plan`:\n{error}") from None


def plain(value):
    """Return a value as JSON holds it, without what is unset."""
    if isinstance(value, dict):
        converted = {key: plain(given) for key, given in value.items()}
        return {key: inner for key, inner in converted.items() if inner not in (None, [], {})}
    if type(value) in (list, tuple, frozenset):
        return list(map(plain, value))
    return value if value is None or isinstance(value, int) else str(value)


def nested(options):
    found = {}
    for key, value in options.items():
        first, _, rest = key.partition(".")
        found[first] = found.get(first, {}) | {rest: value} if rest else value
    return found


def restated(cluster):
    """Return a cluster as a description, without `manifests`, `assisted` and `infra_id`, which touch a real install."""
    networks, ends = asdict(cluster.networks), asdict(cluster.endpoints)
    del networks["gateways"]
    ends = {key: value for key, value in ends.items() if value != "node"}
    if not cluster.is_openshift and ends["api_int"] == ends["api"]:
        del ends["api_int"]
    domains = [
        asdict(domain) | {"network": domain.networks, "networks": None} for domain in cluster.platform.failure_domains
    ]
    sections = {
        name: {"provider": section.provider, **nested(section.options)}
        for name, section in cluster.sections.items()
        if name in cluster.chosen_sections or section.options
    }
    kept = ("name", "base_domain", "distribution", "cni", "cni_options", "features", "install_method", "phase")
    proxies = [f"http://{server}" for server in cluster.proxy.servers] if cluster.proxy else []
    return plain(
        {
            **{key: getattr(cluster, key) for key in (*kept, "schedulable_masters", "rendezvous_ip", "mirrors")},
            "version": cluster.version and "{}.{}".format(*cluster.version),
            "networks": networks | {"ssh_port": cluster.ssh_ports},
            "endpoints": ends,
            "nodes": [_node(node) for node in (*cluster.retired, *cluster.nodes)],
            "proxy": proxies and {"http": proxies[0], "https": proxies[-1], "no_proxy": cluster.proxy.no_proxy},
            "platform": {"type": cluster.platform.provider, **cluster.platform.options, "failure_domains": domains},
            "probe": {"host": cluster.probe_host, "installer": cluster.installer_host},
            "extra_flows": [_flow(flow) for flow in cluster.extra_flows],
            "extra_records": [asdict(record) | {"place": None} for record in cluster.extra_records],
            **sections,
        }
    )


def _node(node):
    own = {
        key: getattr(node, key)
        for key in ("role", "etcd", "mac", "nic", "port", "failure_domain", "bond_macs", "vlan_parent")
    }
    names = {key: getattr(node, key) for key in ("host", "vm") if getattr(node, key) != node.name}
    return {"name": node.name, "ip": node.ips, **own, **names}


def _flow(flow):
    ports = ",".join(f"{first}-{last}" for first, last in flow.ports)
    return asdict(flow) | {"place": None, "ports": ports or None}
