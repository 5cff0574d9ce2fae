"""The same job for 50 nodes, by us and then by the usual collection. The peer is given what our run made."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from doubles.proxmox import PASSWORD
from lab import hosts, vcenter
from lab.openstack import servers
from lab.shell import STATE, LabError
from support import cloud, name_servers
from support.failing_proxy import Proxy
from support.proxmox import Api, Fake

from .timing import ours, sized, timed

NODES = 50
Values = dict[str, Any]


def compare_with_peer(
    peer: str,
    description: Values,
    secrets: Values,
    count: Callable[[], int],
    read_back: Callable[[], Values],
    reset: Callable[[], object] = int,
) -> Iterator[str]:
    """Time both. `read_back` gives the peer its variables, and must find the same after its run as after ours."""
    by_us = [ours("provision", description, "--skip-tags=verify", secrets=secrets, count=count) for _ in range(2)]
    if "changed=1" not in by_us[0].output or "changed=0" not in by_us[1].output:
        raise LabError("our first run must make changes, and our second none")
    made = read_back()
    ours("teardown", description, secrets=secrets)
    variables = {"described": description, "secrets": secrets, **made}
    reset()  # of what a teardown leaves
    by_peer = [timed(Path(__file__).with_name("peers") / peer, variables, count=count) for _ in range(2)]
    if read_back() != made:
        raise LabError(f"{peer} did not do the same work")
    for title, us, them in zip(("first run", "nothing to do"), by_us, by_peer, strict=True):
        each = (f"{run.seconds:.1f} s, {run.requests} requests" for run in (us, them))
        yield f"{title} | {' | '.join(each)} | {them.seconds / us.seconds:.1f}x"


def openstack() -> Iterator[str]:
    servers.start()
    network = cloud.connect().network
    site = network.create_network(name="site")
    network.create_subnet(network_id=site.id, ip_version=4, cidr="10.0.0.0/24", dns_nameservers=["10.0.0.2"])

    def rule(found: Values, names: dict[str, str]) -> Values:
        keys = ("direction", "protocol", "port_range_min", "port_range_max", "remote_ip_prefix")
        given = {key: found[key] for key in keys} | {"ether_type": found["ethertype"]}
        return {key: v for key, v in (given | {"remote_group": names.get(found["remote_group_id"])}).items() if v}

    def read_back() -> Values:
        groups = [group for group in network.security_groups() if group.name != "default"]
        names = {group.id: group.name for group in groups}
        rules = {g.name: sorted((rule(found, names) for found in g.security_group_rules), key=str) for g in groups}
        ports = {
            port.name: [
                port.fixed_ips[0]["ip_address"],
                port.mac_address,
                sorted(map(names.get, port.security_group_ids)),
            ]
            for port in network.ports()
        }
        return {"rules": rules, "ports": ports}

    def count() -> int:
        return sum(len(servers.access_log(service).read_text().splitlines()) for service in ("keystone", "neutron"))

    description = sized(NODES, platform={"type": "openstack", "cloud": "member"}, security_groups=None, dhcp=None)
    return compare_with_peer("openstack.yml", description, {}, count, read_back)


def vsphere() -> Iterator[str]:
    simulator = vcenter.VCenter()
    description = sized(NODES, platform=simulator.platform, dhcp="static", phase="install")
    first_macs = {node["name"]: node["mac"].replace("56:00", "56:80") for node in description["nodes"]}
    for name, mac in first_macs.items():
        devices = simulator.add_vm(name, mac).config.hardware.device
    label = next(device.deviceInfo.label for device in devices if hasattr(device, "macAddress"))

    def reset() -> None:
        for name, mac in first_macs.items():
            simulator.set_mac(name, mac)
            simulator.set(name, "disk.EnableUUID", "")

    def read_back() -> Values:
        wanted = ("macs", "disk.EnableUUID", "guestinfo.afterburn.initrd.network-kargs")
        found = {name: simulator.settings(name) for name in first_macs}
        return {"vms": {name: {key: found[name].get(key) for key in wanted} for name in found}, "label": label}

    yield from compare_with_peer(
        "vsphere.yml", description, {"vsphere": vcenter.CREDENTIALS}, simulator.calls, read_back, reset
    )
    simulator.stop()


def proxmox() -> Iterator[str]:
    fake = Fake()
    proxy, api = Proxy(f"https://127.0.0.1:{fake.platform['port']}"), Api(fake.platform)
    description = sized(NODES, platform=fake.platform | {"port": proxy.port}, security_groups="proxmox")
    for vmid, node in enumerate(description["nodes"], 100):
        fake.add_vm(vmid, node["name"], net0=f"virtio={node['mac']},bridge=vmbr0")

    def read_back() -> Values:
        state, top = api.snapshot(), "/cluster/firewall"
        matched = ("type", "action", "proto", "dport", "source")
        groups = [entry["group"] for entry in state[f"{top}/groups"] if not entry["group"].endswith("notes")]
        vms = {
            path.rpartition("/")[2]: {
                "group": state[f"{path}/firewall/rules"][0]["action"],
                "mac": description["nodes"][int(path.rpartition("/")[2]) - 100]["mac"],
                "filtered": api.accepted(name) is not None,
            }
            for name, path in api.vm_paths().items()
        }
        return {
            "ipsets": [
                {
                    "name": name,
                    "cidrs": [{"cidr": cidr} for cidr in sorted(e["cidr"] for e in state[f"{top}/ipset/{name}"])],
                }
                for name in sorted(entry["name"] for entry in state[f"{top}/ipset"])
            ],
            "rules": {
                name: [{key: rule[key] for key in matched if key in rule} for rule in state[f"{top}/groups/{name}"]]
                for name in groups
            },
            "vms": vms,
        }

    login = {"proxmox": {"user": "day0@pve", "password": PASSWORD}}
    yield from compare_with_peer("proxmox.yml", description, login, lambda: len(proxy.calls), read_back)
    proxy.close()
    fake.close()


def dynamic_updates() -> Iterator[str]:
    (host,) = hosts.start(["services"])
    name_servers.run_bind(host)
    proxy = Proxy("dns://10.0.0.2")

    def read_back() -> Values:
        planned = json.loads((STATE / "day0-out/okd.example.com/plan.json").read_text())["records"]
        return {"records": [r | {"value": host.dig(host.ip, r["name"], r["type"])} for r in planned]}

    description = sized(NODES, dns={"provider": "rfc2136", "address": "127.0.0.1", "port": proxy.port})
    yield from compare_with_peer(
        "dns.yml", description, {"rfc2136": name_servers.TSIG}, lambda: len(proxy.calls), read_back
    )
    proxy.close()
