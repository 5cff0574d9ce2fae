"""The nftables and firewalld providers, on new nodes."""

import pytest

from lab import hosts
from lab.machine import Controller
from support import acceptance, sites
from support.clusters import cluster, dual_stack, kubernetes
from support.driver import hosts_not_booted
from support.playbooks import play

pytestmark = pytest.mark.nodes
other_nodes = hosts_not_booted("master*", "worker*")

FIREWALLS = ["nftables", "firewalld"]
# For what the providers' shared base class decides, which nftables shows in every run.
FOR_SHARED_LOGIC = ["nftables", pytest.param("firewalld", marks=pytest.mark.slow)]


@pytest.fixture
def master(boot):
    return boot("master0")[0]


@pytest.mark.slow
def test_real_install_config_gives_filtered_nodes_dns_and_dhcp(reference, boot, plug, tmp_path):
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


@pytest.mark.parametrize("provider", FOR_SHARED_LOGIC)
def test_controller_is_never_locked_out(provider, master, plug, tmp_path):
    description = cluster(security_groups=provider, networks={"admin": "192.0.2.0/24"})
    description["nodes"] = description["nodes"][:1]
    master.sh("useradd -m ops; cp -r /root/.ssh /home/ops/; chown -R ops /home/ops; usermod -p '*' ops")
    master.write("/etc/sudoers.d/ops", "ops ALL=(ALL) NOPASSWD: ALL\n")
    new_session_for_each_task = "-eansible_ssh_args=-C"
    options = ("-i", hosts.INVENTORY, "--skip-tags=verify", "-eansible_user=ops", new_session_for_each_task)
    refused = play("provision", tmp_path, *options, description=description, succeeds=False)
    assert refused.one("security_groups.controller", status="fail", subjects="10.0.0.1", port=22)
    assert refused.changed == 0
    forced = play("provision", tmp_path, *options, "-eday0_force=true", description=description)
    assert "That address has a rule of its own" in " ".join(forced.output.split())
    master.reboot()
    assert play("provision", tmp_path, *options, description=description).changed == 0
    banner = "timeout 2 bash -c 'head -c3 </dev/tcp/10.0.0.10/22' || true"
    assert (Controller().sh(banner), plug("10.0.0.99/24").sh(banner)) == ("SSH", "")


@pytest.mark.parametrize("provider", FIREWALLS)
def test_ipv4_and_ipv6_are_filtered_and_pods_are_not(provider, master, driver, plug):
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


def test_table_is_loaded_again_after_the_nftables_service_flushes_it(master, driver):
    driver.provision(cluster(security_groups="nftables"))
    for verb in ("start", "reload", "restart", "stop"):
        master.sh(f"systemctl {verb} nftables")
        assert "day0_" in master.sh("nft list tables"), verb


def test_firewalld_is_not_reloaded_over_settings_that_would_be_lost(master, driver):
    master.install("firewalld")
    master.sh("firewall-cmd --add-port=8080/tcp")
    assert "public ports: 8080/tcp" in driver.refused(cluster(security_groups="firewalld"))


@pytest.mark.slow
def test_existing_firewalld_is_reloaded_without_losing_iptables_rules(master, driver):
    master.install("iptables")
    master.install("firewalld")
    master.sh("firewall-cmd --reload; iptables -t nat -N KUBE-SERVICES; iptables -t nat -A PREROUTING -j KUBE-SERVICES")
    for run in (driver.provision, driver.teardown):
        assert run(cluster(security_groups="firewalld")).changes
        assert "-A PREROUTING -j KUBE-SERVICES" in master.sh("iptables-save")
    master.sh("firewall-cmd --reload")
    assert "KUBE" not in master.sh("iptables-save")  # so this release does wipe them


def test_existing_firewalld_keeps_masquerading_and_forwarding_ports(master, driver, plug):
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

    def open_paths():
        return container.reaches("10.0.0.99", 80), client.reaches(master.ip, 8082), client.reaches(master.ip, 10250)

    assert open_paths() == (True, True, True)
    assert "tcp/8082" in str(driver.provision(cluster(security_groups="firewalld")).findings("warn"))
    assert open_paths() == (True, False, False)
    flow = {"protocol": "tcp", "ports": 8082, "sources": "10.0.0.99", "destinations": "control_plane"}
    description = cluster(security_groups="firewalld", extra_flows=[flow])
    driver.provision(description)
    assert open_paths() == (True, True, False)
    assert driver.provision(description).changes == []
    container.remove()


@pytest.mark.parametrize("provider", FOR_SHARED_LOGIC)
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
