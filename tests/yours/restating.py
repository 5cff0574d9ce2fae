"""Reads the user's description, and states it again as one mapping that imports nothing, so it can be changed."""

import json
from dataclasses import asdict
from pathlib import Path

from ansible_collections.day0.network.plugins.plugin_utils._description.files import NO_SECRETS
from ansible_collections.day0.network.plugins.plugin_utils._description.readers.inventory import Inventory
from ansible_collections.day0.network.plugins.plugin_utils._plan.offline import Unsound, read_plan, sound_plan

from lab.shell import LabError, path_in, run


def their_inventory():
    if not (path := path_in("DAY0_INVENTORY")):
        return Inventory()
    listing = json.loads(run("ansible-inventory", "--list", "-i", path).stdout)
    variables = listing.pop("_meta")["hostvars"]

    def members(group):
        entry = listing.get(group, {})
        return list(
            dict.fromkeys([*entry.get("hosts", ()), *(h for c in entry.get("children", ()) for h in members(c))])
        )

    return Inventory({group: members(group) for group in listing}, lambda host: variables.get(host, {}))


def their_description():
    if not (path := path_in("DAY0_CLUSTER")):
        raise LabError("set DAY0_CLUSTER to the path of your description")
    return path


def their_platform():
    """Read without the inventory, which could be a plugin that calls a real server."""
    plan, _ = read_plan(their_description(), Path.cwd(), Inventory(), NO_SECRETS)
    return plan and plan.cluster.platform.provider


def their_plan(inventory):
    path = their_description()
    try:
        return sound_plan(path, Path.cwd(), inventory, NO_SECRETS)
    except Unsound as error:
        raise LabError(f"{path} does not pass `plan`:\n{error}") from None


def plain(value):
    """As JSON has it, without what is unset."""
    if isinstance(value, dict):
        return {key: inner for key, given in value.items() if (inner := plain(given)) not in (None, [], {})}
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
    """It leaves out what reaches into a real install: `manifests`, `assisted` and `infra_id`."""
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
