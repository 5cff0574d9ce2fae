"""VMware's vCenter simulator, and our NSX double."""

from types import SimpleNamespace

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._providers.vsphere import vcenter as client
from pyVim.task import WaitForTask
from pyVmomi import vim

from doubles import nsx
from lab import vcenter
from support.clusters import changed, cluster, dual_stack
from support.initrd import connection_from, connections_from
from support.planning import plan_text
from support.translate import enforce

pytestmark = pytest.mark.apis

KARGS = "guestinfo.afterburn.initrd.network-kargs"


@pytest.fixture
def simulator(lab, driver):
    started = vcenter.VCenter()
    for number, name in ((10, "master0"), (11, "master1"), (12, "master2"), (20, "worker0")):
        started.add_vm(name, f"00:50:56:80:00:{number}")
    driver.credentials = {"vsphere": vcenter.CREDENTIALS, "nsx": nsx.CREDENTIALS}
    yield started
    assert len(started.content.sessionManager.sessionList) == 1  # only the test's own: every run logged out
    started.stop()


def on(simulator, platform=None, **keys):
    description = cluster(platform=simulator.platform | (platform or {}), **{"dhcp": "static", **keys})
    for node in description["nodes"]:
        del node["mac"]
    return description


def test_network_manager_reads_dual_stack_kernel_arguments(simulator, driver, boot):
    networks = {
        "gateway": ["10.0.0.1", "fd00:10::1"],
        "nameservers": ["10.0.0.2", "10.0.0.3", "fd00:10::2"],
        "mtu": 9000,
    }
    driver.provision(dual_stack(on(simulator, networks=networks)))
    connection = connection_from(*boot("services"), simulator.settings("worker0")[KARGS])
    assert (connection["ipv4"]["address1"], connection["ipv4"]["dns"]) == (
        "10.0.0.20/24,10.0.0.1",
        "10.0.0.2;10.0.0.3;",
    )
    assert (connection["ipv6"]["address1"], connection["ipv6"]["dns"]) == ("fd00:10::20/64,fd00:10::1", "fd00:10::2;")
    assert (connection["ethernet"]["mtu"], connection["ipv4"]["dhcp-hostname"]) == ("9000", "worker0.okd.example.com")


def test_network_manager_reads_a_vlan_a_bond_and_one_on_the_other(simulator, driver, boot):
    trunk = vim.dvs.VmwareDistributedVirtualSwitch.TrunkVlanSpec(vlanId=[vim.NumericRange(start=20, end=39)])
    simulator.add_port_group("trunk", vlan=trunk)
    simulator.add_port_group("access", vlan=vim.dvs.VmwareDistributedVirtualSwitch.VlanIdSpec(vlanId=30))
    bonds = {number: [f"00:50:56:80:0{card}:2{number}" for card in (1, 2)] for number in (1, 2)}
    for number, macs in bonds.items():
        simulator.add_vm(f"worker{number}", *macs, network="trunk")
    simulator.add_vm("worker3", "00:50:56:80:00:23", network="trunk")
    simulator.add_vm("worker4", "00:50:56:80:00:24", network="access")
    machine = ["10.0.0.0/24", {"cidr": "10.0.1.0/24", "gateway": "10.0.1.1", "node_vlan": 30}]
    dhcp = {"provider": "static", "vlan_parent": "ens192", "bonding": {"mode": "802.3ad", "lacp_rate": "fast"}}
    description = on(simulator, workers=5, networks={"machine": machine, "mtu": 9000}, dhcp=dhcp)
    workers = description["nodes"][3:]
    workers[1] |= {"bond_macs": [bonds[1][0], "00:50:56:80:09:09"]}
    workers[2] |= {"bond_macs": bonds[2], "ip": "10.0.1.22"}
    workers[3] |= {"ip": "10.0.1.23"}
    workers[4] |= {"ip": "10.0.1.24", "vlan_parent": "enp129s0f0np0"}
    assert "worker1: its bond lists 00:50:56:80:09:09" in driver.refused(description)
    workers[1]["bond_macs"] = bonds[1]
    (said,) = (line for line in driver.provision(description).findings("warn") if line.startswith("platform."))
    assert "worker4: the node tags its frames with VLAN 30, and /DC0/network/access is no trunk" in said

    (host,) = boot("services")
    read = {number: connections_from(host, simulator.settings(f"worker{number}")[KARGS]) for number in (1, 2, 3, 4)}
    for number, top, network in ((1, "bond0", 0), (2, "bond0.30", 1), (3, "ens192.30", 1), (4, "vlan30", 1)):
        layers = {name: found for name, found in read[number].items() if "master" not in found["connection"]}
        assert {found["ethernet"]["mtu"] for found in layers.values()} == {"9000"}
        ipv4 = layers.pop(top)["ipv4"]
        assert (ipv4["address1"], ipv4["dns"]) == (f"10.0.{network}.2{number}/24,10.0.{network}.1", "10.0.0.2;")
        assert all(found[family]["method"] == "disabled" for found in layers.values() for family in ("ipv4", "ipv6"))
    for number, top, parent in ((2, "bond0.30", "bond0"), (3, "ens192.30", "ens192"), (4, "vlan30", "enp129s0f0np0")):
        assert (read[number][top]["vlan"]["id"], read[number][top]["vlan"]["parent"]) == ("30", parent)
    for number, macs in bonds.items():
        bond = read[number]["bond0"]
        assert dict(bond["bond"]) == {"mode": "802.3ad", "miimon": "100", "lacp_rate": "fast"}
        ports = [found for found in read[number].values() if found["connection"].get("master")]
        assert sorted(port["ethernet"]["mac-address"] for port in ports) == macs
        assert {port["connection"]["master"] for port in ports} == {bond["connection"]["uuid"]}


def test_a_node_without_a_vm_is_left_out_of_the_agents_hosts(simulator, driver, tmp_path):
    driver.provision(on(simulator, workers=2))
    text = (tmp_path / "day0-out/okd.example.com/manifests/static/agent-hosts.yaml").read_text()
    macs = [card["macAddress"] for host in yaml.safe_load(text)["hosts"] for card in host["interfaces"]]
    assert macs == [f"00:50:56:80:00:{number}" for number in (10, 11, 12, 20)]
    assert "# worker1 is left out" in text


def test_a_machine_outside_the_cluster_keeps_its_disk_setting(simulator, driver):
    simulator.add_vm("bastion", "00:50:56:80:00:30")
    description = on(simulator)
    description["nodes"].append({"name": "bastion", "role": "other", "ip": "10.0.0.30", "mac": "00:50:56:80:00:30"})
    driver.provision(description)
    assert [simulator.settings(name).get("disk.EnableUUID") for name in ("worker0", "bastion")] == ["TRUE", None]


def test_a_nic_that_has_no_mac_yet_is_reported(simulator, driver, monkeypatch):
    """The simulator gives every NIC one at once, so that answer is replaced."""
    fetch = client.VCenter.inventory

    def with_blank_mac(self, wanted):
        found = fetch(self, wanted)
        for device in next(known for known in found.values() if known["name"] == "worker0")["config.hardware.device"]:
            if hasattr(device, "macAddress"):
                device.macAddress = None
        return found

    monkeypatch.setattr(client.VCenter, "inventory", with_blank_mac)
    (said,) = (line for line in driver.attempt("provision", on(simulator)).faults if line.startswith("platform."))
    assert "worker0: the VM's NIC gets its MAC at the first power-on" in said


def test_a_mac_with_another_prefix_is_pinned_with_a_warning(simulator, driver):
    description = on(simulator, phase="install")
    description["nodes"][0]["mac"], description["nodes"][1]["mac"] = "52:54:00:00:00:10", "00:50:56:00:00:11"
    (said,) = (line for line in driver.provision(description).findings("warn") if line.startswith("platform."))
    assert said.startswith("platform.mac_prefix 52:54:00:00:00:10: vSphere allows")
    assert simulator.settings("master0")["macs"] == ["52:54:00:00:00:10"]


def test_installed_master_keeps_its_mac_although_it_is_off(simulator, driver):
    description = on(simulator)
    driver.provision(description)
    errors = driver.refused(changed(description, master0={"mac": "00:50:56:00:00:10"}))
    assert "change the MAC address of master0 (00:50:56:80:00:10) to 00:50:56:00:00:10" in errors
    driver.provision(changed(description, worker0={"mac": "00:50:56:00:00:20"}))
    driver.provision(changed(description, master0={"mac": "00:50:56:00:00:10"}), force=True)
    assert simulator.settings("master0")["macs"] == ["00:50:56:00:00:10"]


def test_a_machine_networks_port_group_picks_the_nic(simulator, driver):
    vm = simulator.add_vm("worker1", "00:50:56:80:00:21", "00:50:56:80:01:21")
    card = max((device for device in vm.config.hardware.device if hasattr(device, "macAddress")), key=lambda d: d.key)
    card.backing.port.portgroupKey = simulator.find("/DC0/network/DC0_NSXPG0").key
    change = vim.vm.device.VirtualDeviceSpec(operation="edit", device=card)
    WaitForTask(vm.ReconfigVM_Task(vim.vm.ConfigSpec(deviceChange=[change])))
    for own, mac in ((None, "00-50-56-80-00-21"), ("DC0_NSXPG0", "00-50-56-80-01-21")):
        machine = ["10.0.0.0/24", {"cidr": "10.0.1.0/24", "network": own}]
        description = on(simulator, {"network": "DC0_DVPG0"}, workers=2, networks={"machine": machine})
        description["nodes"][-1]["ip"] = "10.0.1.21"
        assert "port_group" not in str(driver.provision(description).findings("warn"))
        assert mac in simulator.settings("worker1")[KARGS]


def test_elsewhere_static_writes_files_that_our_own_reader_takes_back(driver, tmp_path, boot):
    networks = {
        "machine": "fd00::/64",
        "pod": "fd01::/48",
        "service": "fd02::/112",
        "gateway": "fd00::1",
        "nameservers": "fd00::2",
    }
    nodes = [{"name": "sno", "role": "master", "ip": "fd00::10", "mac": "52:54:00:12:34:56"}]
    assert "not yet delivered" in str(
        driver.provision(cluster(dhcp="static", networks=networks, nodes=nodes, endpoints=None)).findings("warn")
    )
    folder = tmp_path / "day0-out/okd.example.com/manifests/static"
    connection = connection_from(
        *boot("services"), (folder / "kernel-arguments.txt").read_text().partition("\nsno: ")[2]
    )
    assert (connection["ipv6"]["address1"], connection["ipv6"]["dns"]) == ("fd00::10/64,fd00::1", "fd00::2;")
    agent_config = "kind: AgentConfig\nmetadata: {name: okd}\n" + (folder / "agent-hosts.yaml").read_text()
    read = plan_text(tmp_path, "{base_domain: example.com, agent_config: a.yaml}", a_yaml=agent_config).cluster
    assert read["nodes"] == [{"name": "sno", "role": "control_plane", "ip": ["fd00::10"], "mac": "52:54:00:12:34:56"}]
    assert (read["networks"]["gateway"], read["networks"]["nameservers"]) == (["fd00::1"], ["fd00::2"])


def test_a_mac_is_pinned_only_when_that_is_safe(simulator, driver):
    simulator.add_vm("elsewhere", "00:50:56:00:00:99", datacenter="DC1")
    description = on(simulator, phase="install")
    for mac, said in (("00:50:56:40:00:00", "must lie from"), ("00:50:56:00:00:99", "/DC1/vm/elsewhere already has")):
        description["nodes"][0]["mac"] = mac
        assert said in driver.refused(description)
    description["nodes"][0]["mac"], description["nodes"][1]["mac"] = "00:50:56:3f:ff:ff", "00:50:56:00:00:11"
    WaitForTask(simulator.find("/DC0/vm/master1").PowerOnVM_Task())
    assert "may be someone else's: it has been in use with the MAC 00:50:56:80:00:11" in driver.refused(description)
    description["nodes"][1]["vm"] = simulator.find("/DC0/vm/master1")._moId
    outcome = driver.attempt("provision", description)
    assert "master1: the running VM has 00:50:56:80:00:11" in str(outcome.faults)
    assert "master1: the VM has booted already" in str(outcome.findings("warn"))
    assert "00-50-56-3f-ff-ff" in simulator.settings("master0")[KARGS]
    driver.teardown(description | {"nodes": None})
    assert [simulator.settings(name)["macs"] for name in ("master0", "master1")] == [
        ["00:50:56:3f:ff:ff"],
        ["00:50:56:80:00:11"],
    ]
    assert KARGS not in simulator.settings("master0")


def test_names_are_resolved_within_the_datacenter_and_folder(simulator, driver):
    simulator.add_vm("worker0", "00:50:56:80:01:20", datacenter="DC1")
    assert "several VMs have this name: /DC0/vm/worker0, /DC1/vm/worker0" in driver.refused(
        on(simulator, {"datacenter": None})
    ).replace("/DC1/vm/worker0, /DC0/vm/worker0", "/DC0/vm/worker0, /DC1/vm/worker0")
    assert "0 networks have this name in /DC0" in driver.refused(on(simulator, {"network": "DC1_DVPG0"}))
    WaitForTask(simulator.find("/DC0/vm").CreateFolder("okd").MoveIntoFolder_Task([simulator.find("/DC0/vm/master0")]))
    outcome = driver.provision(on(simulator, {"folder": "okd"}))
    assert "master1, master2, worker0: no such VM exists yet" in str(outcome.findings("warn"))
    assert list(outcome.report["resources"]["nodes"]) == ["master0"]


def test_a_namesake_on_another_network_or_of_another_cluster_is_refused(simulator, driver):
    theirs = simulator.add_vm("worker1", "00:50:56:80:00:21", network="NSXPG0")
    description = on(simulator, {"network": "DC0_DVPG0"}, workers=2)
    faults = driver.refused(description, force=True)
    assert "/DC0/vm/worker1 has this node's name, but may be someone else's: it is on /DC0/network/DC0_NSXPG0" in faults
    assert "master" not in faults
    description["nodes"][-1]["vm"] = theirs._moId
    driver.provision(description)
    assert "10.0.0.21" in simulator.settings("worker1")[KARGS]
    assert "it belongs to the cluster okd.example.com" in driver.refused(on(simulator, name="copy", dhcp="external"))


def test_what_is_not_ours_to_change_is_reported(simulator, driver, tmp_path):
    simulator.add_vm("worker1", "00:50:56:80:00:21", network="NSXPG0", version=13)
    description = on(simulator, {"network": "DC0_DVPG0"}, workers=2, distribution="k3s", version=None)
    description["nodes"][-1]["mac"] = "00:50:56:80:00:21"
    warnings = "\n".join(driver.provision(description, check=True).findings("warn"))
    assert "worker1: the NIC is on /DC0/network/DC0_NSXPG0" in warnings
    assert "worker1: the VM's hardware is older than version 15" in warnings
    assert "master0, master1, master2, worker0: from hardware version 14" in warnings
    assert "NSX is known to drop an overlay on udp/8472" in warnings
    for provider, is_warned in (("host", False), ("none", True)):
        description = on(simulator, {"offload_workaround": True}, distribution="rke2", sysctls=provider)
        assert ("hardware version 14" in str(driver.provision(description, check=True).findings("warn"))) == is_warned
    description = on(simulator, {"offload_workaround": True}, cni="openshift-sdn", version="4.6", sysctls=None)
    assert "hardware version 14" not in str(driver.provision(description, check=True).findings("warn"))
    manifest = yaml.safe_load((tmp_path / "day0-out/okd.example.com/manifests/99-day0-worker-offload.yaml").read_text())
    assert manifest["spec"]["config"]["storage"]["files"][0]["mode"] == 0o755


def test_what_the_simulator_cannot_show(simulator, driver, monkeypatch):
    """It grants every privilege and keeps no switch MTU, so those answers are replaced."""
    fetch = client.VCenter.inventory

    def with_small_switch(self, wanted):
        found = fetch(self, wanted)
        for reference, known in found.items():
            if isinstance(reference, vim.DistributedVirtualSwitch):
                known["config"] = SimpleNamespace(maxMtu=1500)
        return found

    def refuses_advanced(manager, entities, session, asked):
        answers = [SimpleNamespace(privId=name, isGranted="Advanced" not in name) for name in asked]
        return [SimpleNamespace(entity=entity, privAvailability=answers) for entity in entities]

    monkeypatch.setattr(client.VCenter, "inventory", with_small_switch)
    assert "its MTU is 1500, below" not in str(driver.provision(on(simulator), check=True).findings("warn"))
    assert "its MTU is 1500, below the plan's 9000" in str(
        driver.provision(on(simulator, networks={"mtu": 9000}), check=True).findings("warn")
    )
    monkeypatch.setattr(vim.AuthorizationManager, "HasPrivilegeOnEntities", refuses_advanced)
    assert "lacks VirtualMachine.Config.AdvancedConfig on /DC0/vm/" in driver.refused(on(simulator))


def test_every_page_of_a_fetch_is_read():
    def page(name, token):
        return SimpleNamespace(objects=[SimpleNamespace(obj=name, propSet=[])], token=token)

    service = SimpleNamespace(
        RetrievePropertiesEx=lambda *_: page("a", "more"), ContinueRetrievePropertiesEx=lambda _: page("b", None)
    )
    views = SimpleNamespace(CreateContainerView=lambda *_: vim.view.ContainerView("view"))
    content = SimpleNamespace(propertyCollector=service, viewManager=views, rootFolder=None)
    assert list(client.VCenter(content, "").inventory({"Folder": ["name"]})) == ["a", "b"]


def test_bad_credentials_and_certificates(simulator, driver):
    assert "certificate is not trusted" in driver.refused(on(simulator, {"validate_certs": None}))
    driver.credentials = {"vsphere": vcenter.CREDENTIALS | {"password": "wrong"}}
    assert "refused the credentials" in driver.refused(on(simulator))
    driver.credentials = {}
    assert "a password are needed" in driver.refused(on(simulator))
    assert "not looked at" in str(driver.provision(on(simulator, dhcp="external")).findings("skipped"))


def test_an_idle_run_makes_few_calls_for_50_vms(simulator, driver):
    for number in range(1, 47):
        simulator.add_vm(f"worker{number}", f"00:50:56:80:01:{number:02}")
    description = on(simulator, workers=47)
    assert driver.provision(description).writes == 50
    before = simulator.calls()
    assert driver.provision(description).changes == []
    assert simulator.calls() - before <= 15


@pytest.fixture
def manager():
    double = nsx.Nsx().start()
    yield double
    double.close()


def test_nsx_rules_let_only_the_cluster_in(simulator, manager, driver, boot, plug):
    neighbour = simulator.add_vm("master0", "00:50:56:80:01:10", datacenter="DC1").config.instanceUuid
    section, vips = (
        {"provider": "nsx", **manager.connection},
        {"managed_by": "cluster", "api": "10.0.0.5", "ingress": "10.0.0.7"},
    )
    description = dual_stack(
        on(simulator, security_groups=section, dhcp=section | {"segment": "cluster"}, endpoints=vips)
    )
    driver.provision(description)
    assert driver.provision(description, sections=["security_groups"]).changes == []
    assert manager.accepted(neighbour, "10.0.0.10") is None
    assert [entry["mac_address"] for entry in manager.under(nsx.BINDINGS)][:2] == ["00:50:56:80:00:10"] * 2
    (master,) = boot("master0")
    enforce(master, manager.accepted(simulator.find("/DC0/vm/master0").config.instanceUuid, master.ip))
    master.listen(2379, 10250)
    reached = {
        number: [port for port in (2379, 10250) if machine.reaches(master.ip, port)]
        for number in (11, 5, 20, 99)
        for machine in [plug(f"10.0.0.{number}/24")]
    }
    assert reached == {11: [2379, 10250], 5: [2379, 10250], 20: [10250], 99: []}


def test_nsx_knows_etcd_on_a_worker_and_a_service_pool(simulator, manager, driver):
    section = {"provider": "nsx", **manager.connection}
    description = on(
        simulator, distribution="k3s", security_groups=section, networks={"service_pools": "10.0.0.200/29"}
    )
    description["nodes"][3]["etcd"] = True
    driver.provision(description)
    assert driver.provision(description).changes == []
    worker = simulator.find("/DC0/vm/worker0").config.instanceUuid
    assert "2379-2380" in str(manager.accepted(worker, "10.0.0.20"))
    (workers,) = (group for group in manager.under(nsx.GROUPS) if group["id"].endswith("worker"))
    assert "10.0.0.200/29" in str(workers["expression"])


def test_nsx_backs_off_rereads_and_waits(simulator, manager, driver):
    description = on(simulator, security_groups={"provider": "nsx", **manager.connection})
    manager.faults = [
        ("GET .*groups", 429, "", False),
        ("PUT .*groups", 503, "", False),
        ("PUT .*policies", 412, "", False),
    ]
    manager.statuses = ["IN_PROGRESS", "IN_PROGRESS"]
    driver.provision(description)
    assert manager.faults == manager.statuses == []
    (policy,) = manager.under(nsx.POLICIES)
    policy["rules"].append(policy["rules"][0] | {"id": "theirs", "description": "", "source_groups": ["192.0.2.1"]})
    manager.statuses = ["ERROR"]
    assert "its status is ERROR" in str(driver.attempt("provision", description | {"cni": "calico"}).faults)
    (policy,) = manager.under(nsx.POLICIES)
    assert "theirs" in [rule["id"] for rule in policy["rules"]]
    assert "6081" not in str(policy)
    assert "someone else's rules: theirs" in driver.refused(description, "teardown")
