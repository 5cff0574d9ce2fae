"""Firewalls and kernel settings on the nodes, and the manifests that stand in for them on CoreOS."""

import base64
import json
import re

import pytest
import yaml

from doubles import assisted
from lab import hosts
from lab.machine import Controller
from support import acceptance, sites
from support.clusters import cluster, dual_stack, kubernetes
from support.planning import plan
from support.playbooks import play

pytestmark = pytest.mark.nodes

FIREWALLS = ["nftables", "firewalld"]


@pytest.fixture
def master(boot):
    return boot("master0")[0]


def test_the_main_job_from_a_real_install_config(reference, boot, plug, tmp_path):
    _, *nodes = boot("services", *acceptance.MASTERS, *acceptance.WORKERS)
    on_services = {"provider": "dnsmasq", "host": "services"}
    description = {
        "install_config": str(reference / "samples/ic03-none-type-alias.yaml"),
        "nodes": cluster(workers=3)["nodes"],
        "networks": {"admin": hosts.GATEWAY, "gateway": hosts.GATEWAY, "nameservers": "10.0.0.2"},
        "endpoints": {"api": "10.0.0.2", "ingress": "10.0.0.2"},
        "security_groups": "nftables",
        "dhcp": on_services,
        "dns": on_services,
    }
    play("provision", tmp_path, "-i", hosts.INVENTORY, "--skip-tags=verify", description=description)
    machines, addresses = {node.name: node for node in nodes}, {node.name: node.ip for node in nodes}
    outsider = plug("10.0.0.99/24")
    for machine in nodes:
        machine.listen(*acceptance.PORTS)
    acceptance.assert_filtered(machines, addresses, outsider)
    acceptance.assert_resolves(
        lambda *q: outsider.dig("10.0.0.2", *q), "cluster-a.openshift.example.com", "10.0.0.2", "10.0.0.2", addresses
    )
    assert machines["worker2"].lease()["ip"] == "10.0.0.22"


@pytest.mark.parametrize("provider", FIREWALLS)
def test_the_controller_is_never_cut_off(provider, master, plug, tmp_path):
    description = cluster(security_groups=provider, networks={"admin": "192.0.2.0/24"})
    description["nodes"] = description["nodes"][:1]
    master.sh("useradd -m ops; cp -r /root/.ssh /home/ops/; chown -R ops /home/ops; usermod -p '*' ops")
    master.write("/etc/sudoers.d/ops", "ops ALL=(ALL) NOPASSWD: ALL\n")
    options = (
        "-i",
        hosts.INVENTORY,
        "-e",
        "ansible_user=ops",
        "-e",
        "ansible_ssh_args=-C",
    )  # a new session for each task
    refused = play("provision", tmp_path, *options, description=description, succeeds=False)
    assert ("This run connects from 10.0.0.1 to port 22" in str(refused.faults), refused.changed) == (True, 0)
    forced = play("provision", tmp_path, *options, "-eday0_force=true", description=description)
    assert "That address has a rule of its own" in " ".join(forced.output.split())
    master.reboot()
    assert play("provision", tmp_path, *options, description=description).changed == 0
    banner = "timeout 2 bash -c 'head -c3 </dev/tcp/10.0.0.10/22' || true"
    assert (Controller().sh(banner), plug("10.0.0.99/24").sh(banner)) == ("SSH", "")


@pytest.mark.parametrize("provider", FIREWALLS)
def test_both_families_are_filtered_and_pods_are_not(provider, master, driver, plug):
    assert "networks.admin" in driver.refused(cluster(security_groups=provider, networks={"admin": None}))
    driver.provision(dual_stack(cluster(security_groups=provider, cni="antrea", sysctls="host")))
    master.listen(8080, 10250)
    peer, outsider = plug("fd00:10::11/64"), plug("fd00:10::99/64", "10.0.0.99/24")
    outsider.listen(8080)
    assert peer.reaches(master.ip6, 10250)
    assert not outsider.reaches(master.ip6, 10250)
    assert not outsider.reaches(master.ip, 8080)
    master.install("nftables")
    pod = master.add_pod(f"pod-{provider}"[:12])
    assert pod.reaches(master.ip, 8080)
    assert pod.reaches("10.0.0.99", 8080)


def test_our_table_outlives_the_distributions_flush(master, driver):
    driver.provision(cluster(security_groups="nftables"))
    for verb in ("start", "reload", "restart", "stop"):
        master.sh(f"systemctl {verb} nftables")
        assert "day0_" in master.sh("nft list tables"), verb


def test_firewalld_is_not_reloaded_over_settings_that_would_be_lost(master, driver):
    master.install("firewalld")
    master.sh("firewall-cmd --add-port=8080/tcp")
    assert "public ports: 8080/tcp" in driver.refused(cluster(security_groups="firewalld"))


def test_what_would_undo_a_sysctl_is_named(master, driver):
    description = cluster(distribution="k3s", sysctls="host")
    for path, line in (
        ("/etc/sysctl.d/99-hardening.conf", "net.ipv4.ip_forward = 0"),
        ("/etc/sysctl.conf", "net/ipv4/conf/all/forwarding=0"),
        ("/etc/sysctl.d/10-early.conf", "net.ipv4.conf.eth0.forwarding=0"),
    ):
        master.write(path, line + "\n")
        assert path.rpartition("/")[2] in driver.refused(description)
        master.write(path, "")
    master.write("/etc/sysctl.d/10-early.conf", "net.ipv4.ip_forward=0\nnet.bridge.bridge-nf-call-iptables=0\n")
    master.reboot()
    driver.provision(description)
    assert master.sh("cat /etc/modules-load.d/day0-*").endswith("br_netfilter\n")
    master.reboot()
    assert master.sh("sysctl -n net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables").split() == ["1", "1"]
    master.sh("sysctl net.ipv4.conf.eth0.forwarding=0")
    assert "net.ipv4.conf.eth0.forwarding is 0 on the running host" in driver.refused(description)


@pytest.mark.parametrize(
    ("extra", "said"),
    [({"net.ipv4.no_such": 1}, "no such setting"), ({"net.core.somaxconn": "many"}, "kernel refused")],
)
def test_a_bad_sysctl_changes_nothing(master, driver, extra, said):
    outcome = driver.attempt("provision", cluster(cni="antrea", sysctls={"provider": "host", "extra": extra}))
    assert said in str(outcome.faults)
    assert master.sh("sysctl -n net.ipv4.ip_forward; find /etc /var/lib -name '*day0*'") == "0\n"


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


def test_ignition_validate_accepts_every_manifest_in_silence(master):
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


def test_the_coreos_firewall_guards_services_and_routes_and_ignores_new_workers(master, plug):
    assert coreos(workers=1) == coreos(workers=5)
    manifest = coreos()["99-day0-master-nftables.yaml"]
    (unit,) = manifest["spec"]["config"]["systemd"]["units"]
    master.install("nftables")
    for path, text in {**files_in(manifest), f"/etc/systemd/system/{unit['name']}": unit["contents"]}.items():
        master.write(path, text)
    master.run("systemctl", "enable", unit["name"])
    master.reboot()
    master.listen(8080, *acceptance.PORTS)

    def reached(machine, source=""):
        return [port for port in (8080, *acceptance.PORTS) if machine.reaches(master.ip, port, source)]

    assert reached(plug("10.0.0.11/24")) == [8080, 2379, 10250, 22623]
    assert reached(plug("10.0.0.25/24")) == [8080, 10250, 22623]
    assert reached(Controller(), hosts.OUTSIDE) == [8080]
    assert [port for port in (8080, *acceptance.PORTS) if Controller().reaches(master.ip6, port)] == [8080]

    storage, neighbour = sites.attach(master, "storage", sites.STORAGE), plug("10.0.0.99/24")
    storage_nic, storage_server = f"{sites.STORAGE}.1", f"{sites.STORAGE}.2"
    assert [port for port in (8080, *acceptance.PORTS) if storage.reaches(storage_nic, port)] == [8080]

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


def test_the_assisted_installer(driver):
    service = assisted.AssistedService().start()
    theirs = service.add("c1", "okd", "example.com")
    settings = {**service.connection, "cluster_id": "c1"}
    description = cluster(cni="antrea", sysctls=None, install_method="assisted", assisted=settings)

    driver.credentials = {"assisted": {"offline_token": "stale-canary", "token_url": f"{service.url}/token"}}
    assert "canary" not in driver.refused(description)
    driver.credentials["assisted"]["offline_token"] = assisted.OFFLINE_TOKEN
    assert "this is the cluster okd.example.com" in driver.refused(description | {"name": "other"})
    theirs["overrides"] = {"networking": {"networkType": "Calico"}}
    assert "someone else's networkType is in the way (Calico)" in driver.refused(description)
    theirs.update(overrides={"networking": {"clusterNetworkMTU": 1400}}, status="installing")
    assert "`installing`" in driver.refused(description)

    theirs["status"], service.faults = "ready", [("POST .*manifests", 429, "slow down", False)]
    driver.provision(description)
    assert theirs["overrides"] == {"networking": {"clusterNetworkMTU": 1400, "networkType": "antrea"}}
    uploaded = yaml.safe_load(theirs["files"]["openshift", "99-day0-worker-sysctls.yaml"])
    assert files_in(uploaded) == {"/etc/sysctl.d/zz-day0.conf": "net.ipv4.ip_forward = 1\n"}
    driver.provision(description | {"cni": "cilium"})
    assert theirs["overrides"]["networking"]["networkType"] == "Cilium"
    service.close()


def test_the_sites_firewalld_is_reloaded_without_losing_iptables_rules(master, driver):
    master.install("iptables")
    master.install("firewalld")
    master.sh("firewall-cmd --reload; iptables -t nat -N KUBE-SERVICES; iptables -t nat -A PREROUTING -j KUBE-SERVICES")
    for run in (driver.provision, driver.teardown):
        assert run(cluster(security_groups="firewalld")).changes
        assert "-A PREROUTING -j KUBE-SERVICES" in master.sh("iptables-save")
    master.sh("firewall-cmd --reload")
    assert "KUBE" not in master.sh("iptables-save")  # so this release does wipe them


def test_the_sites_firewalld_goes_on_masquerading_and_forwarding_ports(master, driver, plug):
    master.install("firewalld")
    container, client = sites.attach(master, "published", sites.CONTAINER), plug("10.0.0.99/24")
    container.listen(80)
    client.listen(80)
    master.listen(10250)
    forward = f"--add-forward-port=port=8082:proto=tcp:toport=80:toaddr={sites.CONTAINER}.2"
    master.sh("firewall-cmd --reload")
    for setting in ("--zone=trusted --add-interface=v-published", "--add-masquerade", "--add-port=10250/tcp", forward):
        master.sh(f"firewall-cmd --permanent {setting}")
    master.sh("firewall-cmd --reload")

    def passing():
        return container.reaches("10.0.0.99", 80), client.reaches(master.ip, 8082), client.reaches(master.ip, 10250)

    assert passing() == (True, True, True)
    assert "tcp/8082" in str(driver.provision(cluster(security_groups="firewalld")).findings("warn"))
    assert passing() == (True, False, False)
    flow = {"protocol": "tcp", "ports": 8082, "sources": "10.0.0.99", "destinations": "control_plane"}
    description = cluster(security_groups="firewalld", extra_flows=[flow])
    driver.provision(description)
    assert passing() == (True, True, False)
    assert driver.provision(description).changes == []
    container.remove()


@pytest.mark.parametrize("provider", FIREWALLS)
def test_etcd_is_open_on_the_worker_that_runs_it_and_on_no_other(boot, plug, driver, provider):
    member, other = boot("worker0", "worker1")
    description = kubernetes(workers=2, security_groups=provider, sysctls="none")
    description["nodes"][3]["etcd"] = True
    driver.provision(description)
    master = plug("10.0.0.10/24")
    for worker in (member, other):
        worker.listen(2380, 10250)
        assert master.reaches(worker.ip, 10250)
    assert master.reaches(member.ip, 2380)
    assert not master.reaches(other.ip, 2380)
    assert other.reaches(member.ip, 10250)
    assert not other.reaches(member.ip, 2380)


def test_the_tunnel_offload_is_turned_off_across_a_reboot_and_given_back(master, driver):
    """The lab has no vmxnet3. A veth has the same two switches."""

    def switches():
        return re.findall(r"tx-udp_tnl\S*: (\w+)", master.sh("ethtool --show-features eth0"))

    master.sh("ethtool --features eth0 tx-udp_tnl-csum-segmentation off")
    platform = {"type": "vsphere", "offload_workaround": True}
    description = kubernetes("rke2", platform=platform, security_groups="none")
    assert driver.provision(description, check=True).changes
    assert switches() == ["on", "off"]
    driver.provision(description)
    assert (switches(), driver.provision(description).changes) == (["off", "off"], [])
    master.reboot()
    assert switches() == ["off", "off"]
    master.sh("ethtool --features eth0 tx-udp_tnl-segmentation on")
    assert driver.provision(description).changes
    assert switches() == ["off", "off"]
    driver.provision(description | {"platform": "vsphere"})
    assert switches() == ["on", "off"]
    driver.provision(description)
    driver.teardown(description)
    assert (switches(), master.sh("find /etc/systemd -name 'day0*'")) == (["on", "off"], "")
