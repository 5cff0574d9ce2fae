"""The vSphere provider, on VMware's vCenter simulator."""

from types import SimpleNamespace

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import common, provider_settings, vsphere
from ansible_collections.day0.network.plugins.module_utils._providers.vsphere.inventory import PROPERTIES_BY_TYPE
from ansible_collections.day0.network.plugins.module_utils._providers.vsphere.survey import survey
from ansible_collections.day0.network.plugins.module_utils._providers.vsphere.vcenter import VCenter
from ansible_collections.day0.network.plugins.plugin_utils._engine import guard
from pyVim.task import WaitForTask
from pyVmomi import vim

from lab import hosts, vcenter
from support.clusters import changed, cluster, dual_stack
from support.driver import hosts_not_booted
from support.initrd import connection_from, connections_from
from support.planning import plan_text

pytestmark = pytest.mark.apis

other_nodes = hosts_not_booted("master*", "worker*")

KARGS = "guestinfo.afterburn.initrd.network-kargs"
MANIFESTS = "day0-out/okd.example.com/manifests"


@pytest.fixture
def simulator(lab, driver, monkeypatch):
    monkeypatch.setattr(guard, "TIMEOUT", 0.02)  # no cluster is up here
    started = vcenter.VCenter()
    for number, name in ((10, "master0"), (11, "master1"), (12, "master2"), (20, "worker0")):
        started.add_vm(name, f"00:50:56:80:00:{number}")
    driver.credentials = {"vsphere": vcenter.CREDENTIALS}
    yield started
    assert len(started.content.sessionManager.sessionList) == 1  # only the test's own: every run logged out
    started.stop()


def on(simulator, platform=None, **keys):
    """Return the default cluster on this vCenter, with fixed IP addresses and without MACs."""
    description = cluster(platform=simulator.platform | (platform or {}), **{"dhcp": "static", **keys})
    for node in description["nodes"]:
        del node["mac"]
    return description


def platform_findings(run, status):
    return [finding for finding in run.find(status=status) if finding["check"].startswith("platform.")]


def edit_inventory(monkeypatch, edit):
    """Pass each object that vCenter lists, with its properties, to `edit`: for what the simulator cannot have."""
    fetch_all = VCenter.fetch_all

    def edited(self, paths_by_type):
        found = fetch_all(self, paths_by_type)
        for reference, properties in found.items():
            edit(reference, properties)
        return found

    monkeypatch.setattr(VCenter, "fetch_all", edited)


class TestNetworkManagerReads:
    """NetworkManager's own parser reads the kernel arguments. These tests share the host that has it."""

    @pytest.fixture(scope="class")
    @classmethod
    def host(cls, lab):
        yield hosts.start(["services"])[0]
        hosts.stop_all()

    def test_dual_stack_addresses(self, simulator, driver, host):
        networks = {
            "gateway": ["10.0.0.1", "fd00:10::1"],
            "nameservers": ["10.0.0.2", "10.0.0.3", "fd00:10::2"],
            "mtu": 9000,
        }
        driver.provision(dual_stack(on(simulator, networks=networks)))
        connection = connection_from(host, simulator.settings("worker0")[KARGS])
        ipv4, ipv6 = connection["ipv4"], connection["ipv6"]
        assert (ipv4["address1"], ipv4["dns"]) == ("10.0.0.20/24,10.0.0.1", "10.0.0.2;10.0.0.3;")
        assert (ipv6["address1"], ipv6["dns"]) == ("fd00:10::20/64,fd00:10::1", "fd00:10::2;")
        assert (connection["ethernet"]["mtu"], ipv4["dhcp-hostname"]) == ("9000", "worker0.okd.example.com")

    def test_vlan_bond_and_vlan_on_a_bond(self, simulator, driver, host):
        switch = vim.dvs.VmwareDistributedVirtualSwitch
        simulator.add_port_group("trunk", vlan=switch.TrunkVlanSpec(vlanId=[vim.NumericRange(start=20, end=39)]))
        simulator.add_port_group("access", vlan=switch.VlanIdSpec(vlanId=30))
        bonds = {number: [f"00:50:56:80:0{nic}:2{number}" for nic in (1, 2)] for number in (1, 2)}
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
        driver.fails(description).one(vsphere.BOND_MAC_UNKNOWN, subjects="worker1", unknown=["00:50:56:80:09:09"])
        workers[1]["bond_macs"] = bonds[1]
        run = driver.provision(description)
        warning = run.one(vsphere.NOT_A_TRUNK, vlan=30, port_group="/DC0/network/access")
        assert (platform_findings(run, "warn"), warning["subjects"]) == ([warning], ["worker4"])

        read = {number: connections_from(host, simulator.settings(f"worker{number}")[KARGS]) for number in (1, 2, 3, 4)}
        for number, top, subnet in ((1, "bond0", 0), (2, "bond0.30", 1), (3, "ens192.30", 1), (4, "vlan30", 1)):
            layers = {name: found for name, found in read[number].items() if "master" not in found["connection"]}
            assert {found["ethernet"]["mtu"] for found in layers.values()} == {"9000"}
            ipv4 = layers.pop(top)["ipv4"]
            assert (ipv4["address1"], ipv4["dns"]) == (f"10.0.{subnet}.2{number}/24,10.0.{subnet}.1", "10.0.0.2;")
            for lower in layers.values():
                assert (lower["ipv4"]["method"], lower["ipv6"]["method"]) == ("disabled", "disabled")
        vlans = ((2, "bond0.30", "bond0"), (3, "ens192.30", "ens192"), (4, "vlan30", "enp129s0f0np0"))
        for number, top, parent in vlans:
            assert (read[number][top]["vlan"]["id"], read[number][top]["vlan"]["parent"]) == ("30", parent)
        for number, macs in bonds.items():
            bond = read[number]["bond0"]
            assert dict(bond["bond"]) == {"mode": "802.3ad", "miimon": "100", "lacp_rate": "fast"}
            ports = [found for found in read[number].values() if found["connection"].get("master")]
            assert sorted(port["ethernet"]["mac-address"] for port in ports) == macs
            assert {port["connection"]["master"] for port in ports} == {bond["connection"]["uuid"]}

    def test_files_for_another_platform_which_we_can_import_again(self, driver, tmp_path, host):
        networks = {
            "machine": "fd00::/64",
            "pod": "fd01::/48",
            "service": "fd02::/112",
            "gateway": "fd00::1",
            "nameservers": "fd00::2",
        }
        node = {"name": "sno", "role": "master", "ip": "fd00::10", "mac": "52:54:00:12:34:56"}
        run = driver.provision(cluster(dhcp="static", networks=networks, nodes=[node], endpoints=None))
        assert "not yet delivered" in str(run.warnings)
        folder = tmp_path / MANIFESTS / "static"
        connection = connection_from(host, (folder / "kernel-arguments.txt").read_text().partition("\nsno: ")[2])
        assert (connection["ipv6"]["address1"], connection["ipv6"]["dns"]) == ("fd00::10/64,fd00::1", "fd00::2;")

        agent_config = "kind: AgentConfig\nmetadata: {name: okd}\n" + (folder / "agent-hosts.yaml").read_text()
        read = plan_text(tmp_path, "{base_domain: example.com, agent_config: a.yaml}", a_yaml=agent_config).cluster
        assert read["nodes"] == [node | {"role": "control_plane", "ip": ["fd00::10"]}]
        assert (read["networks"]["gateway"], read["networks"]["nameservers"]) == (["fd00::1"], ["fd00::2"])


def test_node_without_a_vm_is_left_out_of_the_agents_hosts(simulator, driver, tmp_path):
    driver.provision(on(simulator, workers=2))
    text = (tmp_path / MANIFESTS / "static/agent-hosts.yaml").read_text()
    macs = [nic["macAddress"] for host in yaml.safe_load(text)["hosts"] for nic in host["interfaces"]]
    assert macs == [f"00:50:56:80:00:{number}" for number in (10, 11, 12, 20)]
    assert "# worker1 is left out" in text


def test_machine_outside_the_cluster_keeps_its_disk_setting(simulator, driver):
    simulator.add_vm("bastion", "00:50:56:80:00:30")
    description = on(simulator)
    description["nodes"].append({"name": "bastion", "role": "other", "ip": "10.0.0.30", "mac": "00:50:56:80:00:30"})
    driver.provision(description)
    assert [simulator.settings(name).get("disk.EnableUUID") for name in ("worker0", "bastion")] == ["TRUE", None]


def test_kernel_arguments_that_nothing_reads_are_not_written_and_old_ones_go(simulator, driver):
    driver.provision(on(simulator))
    assert KARGS in simulator.settings("master0")
    run = driver.provision(on(simulator, install_method="agent"))
    run.one(provider_settings.STATIC_FILES_NOT_DELIVERED)
    assert KARGS not in simulator.settings("master0")


def test_disk_setting_of_a_running_vm_is_said_to_need_a_power_cycle(simulator, driver):
    WaitForTask(simulator.find("/DC0/vm/master1").PowerOnVM_Task())
    assert driver.provision(on(simulator, dhcp="external")).subjects(vsphere.POWER_CYCLE_NEEDED) == ["master1"]


# MACs.


def test_nic_that_has_no_mac_yet_is_an_error(simulator, driver, monkeypatch):
    def blank_mac(reference, properties):
        if properties["name"] == "worker0":
            for device in properties["config.hardware.device"]:
                if hasattr(device, "macAddress"):
                    device.macAddress = None

    edit_inventory(monkeypatch, blank_mac)
    (error,) = platform_findings(driver.attempt("provision", on(simulator)), "fail")
    assert (error["check"], error["subjects"]) == ("platform.mac", ["worker0"])
    assert "at the first power-on" in error["message"]


def test_mac_with_another_prefix_is_set_with_a_warning(simulator, driver):
    description = changed(
        on(simulator, phase="install"), master0={"mac": "52:54:00:00:00:10"}, master1={"mac": "00:50:56:00:00:11"}
    )
    (warning,) = platform_findings(driver.provision(description), "warn")
    assert (warning["check"], warning["subjects"]) == ("platform.mac_prefix", ["52:54:00:00:00:10"])
    assert simulator.settings("master0")["macs"] == ["52:54:00:00:00:10"]


def test_installed_master_keeps_its_mac_although_it_is_off(simulator, driver):
    description = on(simulator)
    driver.provision(description)
    errors = driver.refused(changed(description, master0={"mac": "00:50:56:00:00:10"}))
    assert "change the MAC address of master0 (00:50:56:80:00:10) to 00:50:56:00:00:10" in errors
    driver.provision(changed(description, worker0={"mac": "00:50:56:00:00:20"}))
    driver.provision(changed(description, master0={"mac": "00:50:56:00:00:10"}), force=True)
    assert simulator.settings("master0")["macs"] == ["00:50:56:00:00:10"]


def test_mac_that_is_outside_the_manual_range_or_in_use_is_refused(simulator, driver):
    simulator.add_vm("elsewhere", "00:50:56:00:00:99", datacenter="DC1")
    description = changed(
        on(simulator, phase="install"), master0={"mac": "00:50:56:40:00:00"}, master1={"mac": "00:50:56:00:00:99"}
    )
    run = driver.fails(description)
    assert run.subjects(vsphere.MAC_OUTSIDE_MANUAL_RANGE) == ["00:50:56:40:00:00"]
    assert run.subjects(vsphere.MAC_IN_USE, vm="/DC1/vm/elsewhere") == ["00:50:56:00:00:99"]


def test_mac_is_set_only_on_a_vm_that_is_off_and_stays_after_a_teardown(simulator, driver):
    description = changed(
        on(simulator, phase="install"), master0={"mac": "00:50:56:3f:ff:ff"}, master1={"mac": "00:50:56:00:00:11"}
    )
    running = simulator.find("/DC0/vm/master1")
    WaitForTask(running.PowerOnVM_Task())
    driver.fails(description).one(vsphere.VM_USED_WITH_OTHER_MAC, subjects="master1", actual="00:50:56:80:00:11")
    description["nodes"][1]["vm"] = running._moId
    run = driver.attempt("provision", description)
    assert "has the MAC 00:50:56:80:00:11" in run.one("platform.mac", status="fail", subjects="master1")["message"]
    assert run.subjects(vsphere.ALREADY_BOOTED, status="warn") == ["master1"]
    assert "00-50-56-3f-ff-ff" in simulator.settings("master0")[KARGS]
    driver.teardown(description | {"nodes": None})
    assert simulator.settings("master0")["macs"] == ["00:50:56:3f:ff:ff"]
    assert simulator.settings("master1")["macs"] == ["00:50:56:80:00:11"]
    assert KARGS not in simulator.settings("master0")


# Which VM and NIC a node is.


def test_port_group_of_the_machine_network_picks_the_nic(simulator, driver):
    vm = simulator.add_vm("worker1", "00:50:56:80:00:21", "00:50:56:80:01:21")
    second_nic = vcenter.nics_in(vm.config)[1]
    second_nic.backing.port.portgroupKey = simulator.find("/DC0/network/DC0_NSXPG0").key
    vcenter.edit_nic(vm, second_nic)
    for port_group, mac in ((None, "00-50-56-80-00-21"), ("DC0_NSXPG0", "00-50-56-80-01-21")):
        machine = ["10.0.0.0/24", {"cidr": "10.0.1.0/24", "network": port_group}]
        description = on(simulator, {"network": "DC0_DVPG0"}, workers=2, networks={"machine": machine})
        description["nodes"][-1]["ip"] = "10.0.1.21"
        assert not driver.provision(description).find("platform.port_group")
        assert mac in simulator.settings("worker1")[KARGS]


def test_names_are_resolved_within_the_datacenter_and_folder(simulator, driver):
    simulator.add_vm("worker0", "00:50:56:80:01:20", datacenter="DC1")
    error = driver.fails(on(simulator, {"datacenter": None})).one(vsphere.SEVERAL_VMS, subjects="worker0")
    assert sorted(error["fields"]["vms"]) == ["/DC0/vm/worker0", "/DC1/vm/worker0"]
    driver.fails(on(simulator, {"network": "DC1_DVPG0"})).one(vsphere.NETWORK_NOT_FOUND, path="/DC0")
    simulator.add_folder("okd", [simulator.find("/DC0/vm/master0")])
    run = driver.provision(on(simulator, {"folder": "okd"}))
    assert run.subjects(common.VM_NOT_CREATED, status="warn") == ["master1", "master2", "worker0"]
    assert list(run.report["resources"]["nodes"]) == ["master0"]


def test_port_groups_that_share_a_name_are_found_by_name_path_or_id(simulator, driver, monkeypatch):
    def rename(reference, properties):  # the simulator refuses a second port group of one name
        if properties["name"] in ("DC0_DVPG0", "DC0_NSXPG0"):
            properties["name"] = "segment"

    edit_inventory(monkeypatch, rename)
    group_id = simulator.find("/DC0/network/DC0_DVPG0")._moId
    for network in (
        *("segment", "/DC0/network/segment", "/DC0/host/DC0_C0/segment"),
        *(group_id, f"DistributedVirtualPortgroup:{group_id}"),
    ):
        run = driver.provision(on(simulator, {"network": network}), check=True)
        assert run.changes
        assert platform_findings(run, "warn") == []
    twin_id = simulator.find("/DC0/network/DC0_NSXPG0")._moId
    assert driver.fails(on(simulator, {"network": twin_id})).find(vsphere.VM_ON_OTHER_NETWORK)


def test_name_with_a_slash_is_found_in_each_spelling(simulator, driver):
    simulator.add_port_group("ocp_10.0.0.0%2f24")  # as vCenter returns it
    vm = simulator.add_vm("worker1", "00:50:56:80:00:21", network="ocp_10.0.0.0%2f24")
    simulator.add_folder("test%2fdev", [vm])
    for slash in ("%2f", "%2F", "/"):
        place = {"network": f"ocp_10.0.0.0{slash}24", "folder": f"test{slash}dev"}
        run = driver.provision(on(simulator, place, workers=2), check=True)
        assert list(run.report["resources"]["nodes"]) == ["worker1"]
        assert [finding["check"] for finding in platform_findings(run, "warn")] == ["platform.vm"]
    driver.fails(on(simulator, {"network": "24"})).one(vsphere.NETWORK_NOT_FOUND)
    mistyped = driver.fails(on(simulator, {"network": "ocp_10.0.0.0/25"})).one(vsphere.NETWORK_NOT_FOUND)
    assert mistyped["fields"]["closest"][0] == "ocp_10.0.0.0%2f24"
    params = simulator.platform | vcenter.CREDENTIALS | {"ca_path": None, "folder": "test/dev"}
    (surveyed,) = survey(params, "*").machines
    assert surveyed.nics[0].network == "ocp_10.0.0.0%2f24"


def test_vm_in_a_vapp_is_found_in_the_vapps_folder(simulator, driver, monkeypatch):
    def as_vcenter_lists_it(reference, properties):  # the simulator gives such a VM a folder, and no vApp
        if properties["name"] == "worker1":
            properties.pop("parent", None)
            if "parentVApp" in PROPERTIES_BY_TYPE["VirtualMachine"]:
                properties["parentVApp"] = vapp

    simulator.find("/DC0/vm").CreateFolder("okd")
    vapp = simulator.add_vapp("cluster", "/DC0/vm/okd")
    vm = simulator.add_vm("worker1", "00:50:56:80:00:21", vapp=vapp)
    edit_inventory(monkeypatch, as_vcenter_lists_it)
    driver.provision(on(simulator, {"folder": "okd"}, workers=2))
    assert KARGS in [option.key for option in vm.config.extraConfig]


def test_vm_that_cannot_be_read_stops_the_run_only_if_it_is_a_node(simulator, driver, monkeypatch):
    def hide_properties(reference, properties):
        if properties["name"] in ("nameless", "DC1"):
            properties.clear()
        elif properties["name"] == "worker1":
            for path in set(properties) - {"name", "parent"}:
                del properties[path]

    simulator.add_vm("nameless", "00:50:56:80:00:30")
    simulator.add_vm("worker1", "00:50:56:80:00:21")
    edit_inventory(monkeypatch, hide_properties)
    assert driver.provision(on(simulator), check=True).changes
    driver.fails(on(simulator, workers=2)).one(vsphere.VM_UNREADABLE, subjects="worker1", vm="/DC0/vm/worker1")


def test_vm_on_another_network_or_of_another_cluster_is_refused(simulator, driver):
    vm = simulator.add_vm("worker1", "00:50:56:80:00:21", network="NSXPG0")
    description = on(simulator, {"network": "DC0_DVPG0"}, workers=2)
    run = driver.fails(description, force=True)
    run.one(vsphere.VM_ON_OTHER_NETWORK, vm="/DC0/vm/worker1", actual="/DC0/network/DC0_NSXPG0")
    assert run.subjects(status="fail") == ["worker1"]
    description["nodes"][-1]["vm"] = vm._moId
    driver.provision(description)
    assert "10.0.0.21" in simulator.settings("worker1")[KARGS]
    other_cluster = on(simulator, name="copy", dhcp="external")
    assert driver.fails(other_cluster).find(vsphere.VM_OF_OTHER_CLUSTER, owner="okd.example.com")


# What is not ours to change.


def test_wrong_port_group_old_hardware_and_overlay_problems_are_reported(simulator, driver):
    simulator.add_vm("worker1", "00:50:56:80:00:21", network="NSXPG0", version=13)
    description = on(simulator, {"network": "DC0_DVPG0"}, workers=2, distribution="k3s", version=None)
    description["nodes"][-1]["mac"] = "00:50:56:80:00:21"
    run = driver.provision(description, check=True)
    assert run.subjects(vsphere.WRONG_PORT_GROUP, actual="/DC0/network/DC0_NSXPG0") == ["worker1"]
    assert run.subjects(vsphere.OLD_HARDWARE) == ["worker1"]
    assert run.subjects(vsphere.TUNNEL_OFFLOAD) == ["master0", "master1", "master2", "worker0"]
    run.one(vsphere.NSX_DROPS_TUNNEL_PORT, port=8472)


def test_offload_is_reported_unless_the_workaround_reaches_the_nodes(simulator, driver, tmp_path):
    def is_reported(**keys):
        run = driver.provision(on(simulator, {"offload_workaround": True}, **keys), check=True)
        return bool(run.find(vsphere.TUNNEL_OFFLOAD))

    assert not is_reported(distribution="rke2", sysctls="host")
    assert is_reported(distribution="rke2", sysctls="none")
    assert not is_reported(cni="openshift-sdn", version="4.6", sysctls=None)
    manifest = yaml.safe_load((tmp_path / MANIFESTS / "99-day0-worker-offload.yaml").read_text())
    assert manifest["spec"]["config"]["storage"]["files"][0]["mode"] == 0o755


def test_switch_with_a_lower_mtu_than_the_plan_is_reported(simulator, driver, monkeypatch):
    def set_mtu(reference, properties):
        if isinstance(reference, vim.DistributedVirtualSwitch):
            properties["config"] = SimpleNamespace(maxMtu=1500)

    edit_inventory(monkeypatch, set_mtu)
    assert not driver.provision(on(simulator), check=True).find(vsphere.SWITCH_MTU_TOO_LOW)
    run = driver.provision(on(simulator, networks={"mtu": 9000}), check=True)
    run.one(vsphere.SWITCH_MTU_TOO_LOW, status="warn", actual=1500, planned=9000)


def test_standard_switch_is_checked_on_the_vms_host(simulator, driver, monkeypatch):
    def hide_switches(reference, properties):
        properties.pop("config.network.vswitch", None)

    simulator.add_vm("worker1", "00:50:56:80:00:21", network="VM Network")
    networks = {"machine": {"cidr": "10.0.0.0/24", "node_vlan": 30}, "mtu": 9000}
    description = on(simulator, workers=2, networks=networks, dhcp={"provider": "static", "vlan_parent": "ens192"})
    run = driver.provision(description, check=True)
    assert "vSwitch0" in run.one(vsphere.SWITCH_MTU_TOO_LOW, actual=1500, planned=9000)["subject"]
    assert run.subjects(vsphere.NOT_A_TRUNK, port_group="/DC0/network/VM Network") == ["worker1"]
    edit_inventory(monkeypatch, hide_switches)
    assert driver.provision(description, check=True).subjects(vsphere.SWITCH_NOT_READ) == ["worker1"]


# The connection.


def test_missing_privilege_is_named_before_any_write(simulator, driver, monkeypatch):
    def without_advanced_config(manager, entities, session, privileges):  # the simulator grants every privilege
        granted = [SimpleNamespace(privId=name, isGranted="Advanced" not in name) for name in privileges]
        return [SimpleNamespace(entity=entity, privAvailability=granted) for entity in entities]

    monkeypatch.setattr(vim.AuthorizationManager, "HasPrivilegeOnEntities", without_advanced_config)
    run = driver.fails(on(simulator))
    run.one(vsphere.PRIVILEGE_MISSING, subjects="/DC0/vm/master0", privilege="VirtualMachine.Config.AdvancedConfig")


def test_privileges_that_pinning_a_mac_may_need_are_named_in_a_preview(simulator, driver, monkeypatch):
    def only_config(manager, entities, session, privileges):
        granted = [SimpleNamespace(privId=name, isGranted=".Config." in name) for name in privileges]
        return [SimpleNamespace(entity=entity, privAvailability=granted) for entity in entities]

    monkeypatch.setattr(vim.AuthorizationManager, "HasPrivilegeOnEntities", only_config)
    run = driver.provision(changed(on(simulator), worker0={"mac": "00:50:56:00:00:20"}), check=True)
    assert {warning["fields"]["privilege"]: warning["subjects"] for warning in platform_findings(run, "warn")} == {
        "Network.Assign": ["/DC0/network/DC0_DVPG0"],
        "VirtualMachine.Interact.DeviceConnection": ["/DC0/vm/worker0"],
    }


def test_untrusted_certificate_and_wrong_password_are_refused(simulator, driver):
    driver.fails(on(simulator, {"validate_certs": None})).one(vsphere.CERTIFICATE_NOT_TRUSTED)
    driver.credentials = {"vsphere": vcenter.CREDENTIALS | {"password": "wrong"}}
    driver.fails(on(simulator)).one(vsphere.CREDENTIALS_REFUSED)


def test_credentials_are_needed_only_if_the_vms_must_change(simulator, driver):
    driver.credentials = {}
    driver.fails(on(simulator)).one(vsphere.CREDENTIALS_MISSING)
    driver.provision(on(simulator, dhcp="external")).one(common.VMS_NOT_READ, status="skipped")


def test_idle_run_makes_few_calls_for_50_vms(simulator, driver):
    for number in range(1, 47):
        simulator.add_vm(f"worker{number}", f"00:50:56:80:01:{number:02}")
    description = on(simulator, workers=47)
    assert driver.provision(description).writes == 50
    before = simulator.calls()
    assert driver.provision(description).changes == []
    assert simulator.calls() - before <= 15
