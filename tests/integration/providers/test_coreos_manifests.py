"""The manifests that bring the firewall and the sysctls to CoreOS nodes."""

import base64
import json

import pytest
import yaml

from doubles import assisted
from lab import hosts
from lab.machine import Controller
from support import acceptance, sites
from support.acceptance import open_ports
from support.clusters import cluster
from support.planning import plan

pytestmark = pytest.mark.nodes

PORTS = (8080, *acceptance.PORTS)


@pytest.fixture
def master(boot):
    return boot("master0")[0]


def coreos(networks=None, **keys):
    settings = {"sysctls": "machine_config", "security_groups": {"provider": "nftables", "delivery": "machine_config"}}
    networks = {"ntp": "time.example.com", **(networks or {})}
    model = plan(cluster(cni="antrea", networks=networks, **settings, **keys)).model
    return {name: yaml.safe_load(text) for section in settings for name, text in model.files_of(section).items()}


def files_in(manifest):
    entries = manifest["spec"]["config"]["storage"]["files"]
    return {
        entry["path"]: base64.b64decode(entry["contents"]["source"].partition(",")[2]).decode() for entry in entries
    }


def test_ignition_validate_accepts_every_manifest_without_warnings(master):
    master.sh("cd /tmp; dpkg -x /srv/packages/ignition_*.deb ignition")

    def validate(config):
        done = master.run("/tmp/ignition/usr/bin/ignition-validate", "-", input=json.dumps(config), check=False)
        return done.stdout + done.stderr

    for version in ("4.6", "4.13", None):
        manifests = coreos(version=version)
        assert len(manifests) == 6
        assert [validate(manifest["spec"]["config"]) for manifest in manifests.values()] == [""] * 6
    # This validator predates spec 3.4. The newer manifests differ from those it accepted in the version alone.
    for version, spec in (("4.14", "3.4.0"), ("4.19", "3.5.0")):
        assert json.dumps(coreos(version=version)) == json.dumps(manifests).replace('"3.2.0"', f'"{spec}"')
    assert validate({"ignition": {"version": "3.2.0"}, "storage": {"files": [{"path": "relative"}]}})


def test_manifests_do_not_change_with_the_number_of_workers():
    assert coreos(workers=1) == coreos(workers=5)


def test_coreos_firewall_filters_services_and_routed_traffic(master, plug):
    manifest = coreos()["99-day0-master-nftables.yaml"]
    (unit,) = manifest["spec"]["config"]["systemd"]["units"]
    master.install("nftables")
    for path, text in {**files_in(manifest), f"/etc/systemd/system/{unit['name']}": unit["contents"]}.items():
        master.write(path, text)
    master.run("systemctl", "enable", unit["name"])
    master.reboot()
    master.listen(*PORTS)

    def reached(machine, source=""):
        return open_ports(machine, master.ip, PORTS, source)

    assert reached(plug("10.0.0.11/24")) == [8080, 2379, 10250, 22623]
    assert reached(plug("10.0.0.25/24")) == [8080, 10250, 22623]
    assert reached(Controller(), hosts.OUTSIDE) == [8080]
    assert open_ports(Controller(), master.ip6, PORTS) == [8080]

    storage, neighbour = sites.attach(master, "storage", sites.STORAGE), plug("10.0.0.99/24")
    storage_nic, storage_server = f"{sites.STORAGE}.1", f"{sites.STORAGE}.2"
    assert open_ports(storage, storage_nic, PORTS) == [8080]

    master.listen(30080)
    assert neighbour.reaches(master.ip, 30080)
    assert not Controller().reaches(master.ip, 30080, hosts.OUTSIDE)

    master.sh("sysctl net.ipv4.ip_forward=1")
    pod = master.add_pod("pod")
    for machine in (storage, neighbour, pod):
        machine.listen(80)
    neighbour.run("ip", "route", "add", "default", "via", master.ip)
    assert (neighbour.reaches("10.128.0.2", 80), pod.reaches("10.0.0.99", 80)) == (True, True)
    assert (neighbour.reaches(storage_server, 80), storage.reaches("10.0.0.99", 80)) == (False, False)

    flow = {"protocol": "tcp", "ports": 80, "sources": "10.0.0.99", "destinations": storage_server}
    opened = coreos(features="nodeport-clients", extra_flows=[flow], networks={"clients": hosts.OUTSIDE})
    (ruleset,) = files_in(opened["99-day0-master-nftables.yaml"]).values()
    master.run("nft", "--file", "-", input=ruleset)
    assert Controller().reaches(master.ip, 30080, hosts.OUTSIDE)
    assert neighbour.reaches(storage_server, 80)
    storage.remove()
    pod.remove()


def test_assisted_installer_gets_the_manifests_and_the_network_type(driver):
    service = assisted.AssistedService().start()
    existing = service.add("c1", "okd", "example.com")
    settings = {**service.connection, "cluster_id": "c1"}
    description = cluster(cni="antrea", sysctls=None, install_method="assisted", assisted=settings)

    driver.credentials = {"assisted": {"offline_token": "stale-canary", "token_url": f"{service.url}/token"}}
    assert "canary" not in driver.refused(description)
    driver.credentials["assisted"]["offline_token"] = assisted.OFFLINE_TOKEN
    assert "belongs to the cluster okd.example.com" in driver.refused(description | {"name": "other"})
    existing["overrides"] = {"networking": {"networkType": "Calico"}}
    assert driver.fails(description).one("sysctls.conflict", kind="networkType", value="Calico")
    existing.update(overrides={"networking": {"clusterNetworkMTU": 1400}}, status="installing")
    assert "`installing`" in driver.refused(description)

    existing["status"], service.failures = "ready", [("POST .*manifests", 429, "slow down", False)]
    driver.provision(description)
    assert existing["overrides"] == {"networking": {"clusterNetworkMTU": 1400, "networkType": "antrea"}}
    uploaded = yaml.safe_load(existing["files"]["openshift", "99-day0-worker-sysctls.yaml"])
    assert files_in(uploaded) == {"/etc/sysctl.d/zz-day0.conf": "net.ipv4.ip_forward = 1\n"}
    driver.provision(description | {"cni": "cilium"})
    assert existing["overrides"]["networking"]["networkType"] == "Cilium"
    service.close()


def test_assisted_installer_takes_a_service_account(driver):
    service = assisted.AssistedService().start()
    existing = service.add("c1", "okd", "example.com")
    settings = {**service.connection, "cluster_id": "c1"}
    description = cluster(cni="antrea", sysctls=None, install_method="assisted", assisted=settings)
    account = {**assisted.SERVICE_ACCOUNT, "token_url": f"{service.url}/token"}

    driver.credentials = {"assisted": account | {"offline_token": "stale-canary"}}
    driver.provision(description)
    assert existing["overrides"] == {"networking": {"networkType": "antrea"}}
    driver.credentials = {"assisted": account | {"client_secret": "wrong-canary"}}
    refused = driver.fails(description)
    assert refused.one("platform.credentials", status="fail")
    assert "canary" not in str(refused.report)
    driver.credentials = {"assisted": account | {"client_secret": None}}
    assert "client_secret" in driver.refused(description)
    service.close()
