"""A run with nothing to do for 50 nodes, with and without a delay on each request to the API."""

from __future__ import annotations

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from doubles import assisted, nsx, proxmox, routers
from lab import hosts, vcenter
from lab.openstack import servers
from lab.shell import STATE, LabError
from support import cloud, name_servers
from support.failing_proxy import Proxy

from .scale import medians
from .timing import Timed, ours, sized

NODES = 50
DELAY_SECONDS = 0.05
Values = dict[str, Any]


def api_latency() -> Iterator[str]:
    """Yield rows with the providers, the plain and the delayed time, the requests, and the ratio of the times."""
    for platform in (on_proxmox, on_vmware, on_routers, on_assisted, on_dns_servers, on_openstack):
        yield from platform()


def measure(title: str, description: Values, secrets: Values, *proxies: Proxy) -> str:
    def provision(delay: float) -> Timed:
        for proxy in proxies:
            proxy.choose = lambda call: time.sleep(delay)
        return ours("provision", description, "--skip-tags=verify", secrets=secrets, count=count_requests)

    def count_requests() -> int:
        return sum(len(proxy.calls) for proxy in proxies)

    def idle(delay: float) -> Timed:
        run = provision(delay)
        if "changed=0" not in run.output or not run.requests:
            raise LabError(f"{title}: the run must read through the proxy, and change nothing")
        return run

    # The record of the previous row names a site that is gone, and a run would try to clean up there.
    shutil.rmtree(STATE / "day0-out", ignore_errors=True)
    provision(0)
    plain, delayed = medians(lambda: idle(0), lambda: idle(DELAY_SECONDS), rounds=3)
    ratio = delayed.seconds / plain.seconds
    return f"{title} | {plain.seconds:.1f} s | {delayed.seconds:.1f} s | {delayed.requests} requests | {ratio:.1f}x"


def through(proxy: Proxy) -> Values:
    return {"url": proxy.url, "ca_path": proxy.ca_path}


def on_proxmox() -> Iterator[str]:
    """Measure three runs, each with one more module."""
    with closing(proxmox.Proxmox(9).start()) as server, closing(Proxy(server.url)) as proxy:
        description = sized(NODES, platform=server.platform | {"port": proxy.port})
        for vmid, node in enumerate(description["nodes"], 100):
            server.add_vm(vmid, node["name"], net0=f"virtio={node['mac']},bridge=vmbr0")
        for title, sections in (
            ("Proxmox NICs", {"dhcp": "external"}),
            ("Proxmox NICs and firewall", {"dhcp": "external", "security_groups": "proxmox"}),
            ("Proxmox NICs, firewall and SDN", {"dhcp": "proxmox", "security_groups": "proxmox"}),
        ):
            yield measure(title, description | sections, {"proxmox": proxmox.TOKEN}, proxy)


def on_vmware() -> Iterator[str]:
    simulator = vcenter.VCenter()
    secrets = {"vsphere": vcenter.CREDENTIALS, "nsx": nsx.CREDENTIALS}
    with (
        closing(Proxy(f"https://127.0.0.1:{simulator.port}")) as to_vcenter,
        closing(nsx.Nsx(nsx.REAL_PAGE_SIZE).start()) as manager,
        closing(Proxy(manager.url)) as to_nsx,
    ):
        description = sized(NODES, platform=simulator.platform | {"port": to_vcenter.port})
        for node in description["nodes"]:
            simulator.add_vm(node["name"], node["mac"])
        yield measure("vSphere", description | {"dhcp": "static"}, secrets, to_vcenter)
        section = {"provider": "nsx", **through(to_nsx)}
        description |= {"security_groups": section, "dhcp": section | {"segment": "cluster"}}
        yield measure("vSphere, NSX firewall and DHCP", description, secrets, to_vcenter, to_nsx)
    simulator.stop()


def on_routers() -> Iterator[str]:
    for title, double in (("pfSense", routers.PfSense), ("OPNsense", routers.OpnSense)):
        with closing(double().start()) as router, closing(Proxy(router.url)) as proxy:
            section = {"provider": title.lower(), **through(proxy)}
            yield measure(f"{title} DHCP and DNS", sized(NODES, dhcp=section, dns=section), router.credentials, proxy)


def on_assisted() -> Iterator[str]:
    with closing(assisted.AssistedService().start()) as service, closing(Proxy(service.url)) as proxy:
        service.add("first", "okd", "example.com")
        where = {"install_method": "assisted", "assisted": {**through(proxy), "cluster_id": "first"}}
        description = sized(NODES, cni="antrea", sysctls="machine_config", **where)
        yield measure("Assisted Installer", description, {"assisted": {"token": assisted.TOKEN}}, proxy)


def on_dns_servers() -> Iterator[str]:
    name_servers.run_bind(*hosts.start(["services"]))
    with closing(Proxy("dns://10.0.0.2")) as proxy:
        description = sized(NODES, dns={"provider": "rfc2136", "address": "127.0.0.1", "port": proxy.port})
        yield measure("RFC 2136", description, {"rfc2136": name_servers.TSIG}, proxy)
    hosts.stop_all()

    name_servers.run_powerdns(*hosts.start(["services"]))
    with closing(Proxy("http://10.0.0.2:8081")) as proxy:
        description = sized(NODES, dns={"provider": "powerdns", **through(proxy)})
        yield measure("PowerDNS", description, {"powerdns": {"api_key": name_servers.API_KEY}}, proxy)
    hosts.stop_all()


def on_openstack() -> Iterator[str]:
    """Measure Neutron and Designate. Signing in at Keystone, once for each module, is not delayed."""
    servers.start()
    network = cloud.connect().network
    site = network.create_network(name="site")
    network.create_subnet(network_id=site.id, ip_version=4, cidr="10.0.0.0/24", dns_nameservers=["10.0.0.2"])
    with (
        closing(Proxy(f"http://127.0.0.1:{servers.PORTS['neutron']}")) as neutron,
        closing(Proxy(f"http://127.0.0.1:{servers.PORTS['designate']}")) as designate,
    ):
        overrides = {"network_endpoint_override": neutron.url, "dns_endpoint_override": designate.url}
        known = json.loads(servers.CLOUDS.read_text())["clouds"]
        servers.CLOUDS.write_text(
            json.dumps({"clouds": known | {"proxied": servers.cloud_entry("member") | overrides}})
        )
        description = sized(NODES, platform={"type": "openstack", "cloud": "proxied", "ca_path": neutron.ca_path})
        sections = {"security_groups": "openstack", "dhcp": "openstack"}
        yield measure("OpenStack groups and ports", description | sections, {}, neutron)
        yield measure("Designate", description | {"dns": "designate"}, {}, designate)
