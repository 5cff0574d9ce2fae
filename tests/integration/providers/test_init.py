"""`init` from vCenter and OpenStack."""

from contextlib import closing

import pytest
import yaml
from pyVim.task import WaitForTask

from doubles.server import Double
from lab import vcenter
from lab.openstack import servers
from support import cloud
from support.drafts import answered, init
from support.planning import plan_text

pytestmark = pytest.mark.daemons


def test_a_draft_from_vcenter_finds_the_same_vms_again(lab, tmp_path, driver):
    simulator = vcenter.VCenter()
    vms = [simulator.add_vm(name, f"00:50:56:80:00:1{n}") for n, name in enumerate(("OKD Master #1", "okd-worker-1"))]
    simulator.add_vm("okd-worker-1", "00:50:56:80:01:11", datacenter="DC1")
    WaitForTask(vms[0].PowerOn())
    driver.credentials = {"vsphere": vcenter.CREDENTIALS}
    text = init(simulator.platform | {"match": "okd*"}, tmp_path, driver.credentials)
    written = yaml.safe_load(text)
    assert (written["name"], written["distribution"], written["platform"]["network"]) == (
        "okd",
        "openshift",
        "DC0_DVPG0",
    )
    assert written["nodes"] == [
        {"name": "okd-master-1", "role": "control_plane", "mac": "00:50:56:80:00:10", "vm": vms[0]._moId},
        {"name": "okd-worker-1", "role": "worker", "mac": "00:50:56:80:00:11"},
    ]
    (tmp_path / "cluster.yml").write_text(answered(text, base_domain="example.com", machine="10.0.0.0/24"))
    found = driver.provision("cluster.yml", check=True, inventory=[]).report["resources"]["nodes"]
    assert [node["vm_id"] for node in found.values()] == [vm.config.instanceUuid for vm in vms]
    assert len(simulator.content.sessionManager.sessionList) == 1
    simulator.stop()


class Nova(Double):
    """A test double for the compute service, which the lab lacks. It lists one server on each page."""

    routes = {"GET /v2.1/servers": "_list"}
    servers = [{"id": f"0000000{n}", "name": name} for n, name in enumerate(("ocp-master-0", "web", "ocp-worker-0"))]

    def _list(self, request):
        first, *rest = (server for server in self.servers if server["id"] > request.values.get("marker", ""))
        return {"servers": [first], **({"servers_links": [{"rel": "next"}]} if rest else {})}


@pytest.mark.cloud
def test_a_draft_from_openstack_names_each_servers_port(network, site, tmp_path):
    ports = [network.create_port(network_id=site.id, device_id=server["id"]) for server in Nova.servers]
    identity = cloud.connect("admin").identity
    service = identity.create_service(name="nova", type="compute")
    with closing(Nova().start()) as nova:
        identity.create_endpoint(service_id=service.id, interface="public", region_id="lab", url=f"{nova.url}/v2.1")
        writes = len(cloud.writes_seen())
        text = init({"type": "openstack", "cloud": "member", "ca_path": nova.ca_path, "match": "ocp-*"}, tmp_path)
    identity.delete_service(service)
    assert (len(cloud.writes_seen()), servers.PASSWORD in text) == (writes, False)
    written = yaml.safe_load(text)
    assert written["networks"] == {"machine": "10.0.0.0/24", "gateway": "10.0.0.1", "nameservers": "10.0.0.2"}
    assert [(node["role"], node["ip"], node["port"]) for node in written["nodes"]] == [
        (role, port.fixed_ips[0]["ip_address"], port.id)
        for role, port in (("control_plane", ports[0]), ("worker", ports[2]))
    ]
    assert plan_text(tmp_path, answered(text, base_domain="example.com")).errors == []
