"""The Proxmox firewall and SDN on a site that is in use: what passed before a run passes after it."""

from contextlib import closing
from itertools import count

import pytest
from ansible_collections.day0.network.plugins.plugin_utils._engine import guard

from doubles import proxmox
from support.acceptance import names
from support.clusters import dual_stack
from support.proxmox import Api, Fake
from support.proxmox_site import CONTAINER, MASTER, STORAGE_PEER, TOP, WORKER, Site

pytestmark = [pytest.mark.proxmox, pytest.mark.usefixtures("lab")]  # a teardown probes the API's address
SWITCH = {"security_groups": {"provider": "proxmox", "enable_datacenter": True}, "networks": {"admin": "127.0.0.1"}}
SDN = {"dhcp": "proxmox", "security_groups": "none"}
VIPS = {"managed_by": "cluster", "api": ["10.0.0.5", "fd00:10::5"], "ingress": ["10.0.0.7", "fd00:10::7"]}
MACVLAN = "02:00:00:00:00:99"
both_versions = pytest.mark.parametrize("site", [(8,), (9,)], indirect=True, ids=str)


@pytest.fixture
def site(request, driver, monkeypatch):
    monkeypatch.setattr(guard, "TIMEOUT", 0.02)  # no cluster is up here
    driver.credentials = {"proxmox": proxmox.TOKEN}
    with closing(Site(*getattr(request, "param", (9,)))) as found:
        yield found


def kubelet_is_guarded(site, name="worker0"):
    return [site.packets.enters(name, source, 10250) for source in ("10.0.0.10", "10.0.0.99")] == [True, False]


def test_a_storage_nic_passes_what_it_did_whatever_the_vms_firewall_was(site, driver):
    """master0's was off, with rules that wait. master1's drops by default, and master2's accepts."""
    site.options("/cluster", enable=1)
    site.rule(MASTER, "DROP", proto="tcp", dport=3260)
    site.rule(MASTER, "DROP", type="out")
    site.options(MASTER, ipfilter=1)
    site.options("/nodes/pve1/qemu/111", enable=1)
    site.rule("/nodes/pve1/qemu/111", proto="tcp", dport=6800)
    site.options("/nodes/pve1/qemu/112", enable=1, policy_in="ACCEPT")
    site.rule("/nodes/pve1/qemu/112", "DROP", proto="tcp", dport=3260)

    def storage(name):
        calls = ((STORAGE_PEER, 6800), (STORAGE_PEER, 3260), ("10.0.0.10", 10250))
        entering = [site.packets.enters(name, *call, nic="net1") for call in calls]
        return [*entering, site.packets.leaves(name, "172.16.0.10", nic="net1")]

    def seen():
        return [storage(name) for name in ("master0", "master1", "master2", "worker0")]

    before, at_first = seen(), site.api.snapshot()
    assert before == [[True] * 4, [True, False, False, True], [True, False, True, True], [True] * 4]
    driver.provision(site.description())
    assert seen() == before
    assert all(kubelet_is_guarded(site, name) for name in ("master1", "master2", "worker0"))
    assert driver.provision(site.description()).changes == []
    driver.teardown(site.description())
    assert site.api.snapshot() == at_first


def test_a_kill_never_leaves_the_storage_nics_rule_above_the_sites_own(site, driver):
    site.options("/cluster", enable=1)
    site.options(WORKER, enable=1, policy_in="ACCEPT")
    site.rule(WORKER, "DROP", proto="tcp", dport=3260)
    driver.provision(site.description())
    last = len(site.api("GET", f"{WORKER}/firewall/rules")) - 1
    for kill_at in count(1):
        site.api("DELETE", f"{WORKER}/firewall/rules/{last}")
        killed = driver.provision(site.description(), kill_at=kill_at).killed
        assert not site.packets.enters("worker0", STORAGE_PEER, 3260, nic="net1")
        driver.provision(site.description())
        assert [site.packets.enters("worker0", STORAGE_PEER, port, nic="net1") for port in (3260, 1)] == [False, True]
        if not killed:
            break
    assert kill_at > 2


def test_another_nic_on_the_machine_network_and_a_waiting_address_filter_are_reported(site, driver):
    site.config(120)["net1"] = "virtio=BC:24:11:00:01:20,bridge=vmbr0,firewall=1"
    site.api("POST", f"{MASTER}/firewall/ipset", name="ipfilter-net1")
    outcome = driver.attempt("provision", site.description(), check=True)
    names(outcome, r"security_groups.bypass worker0 \(120\) net1: ")
    names(outcome, r"security_groups.closes master0 \(110\) net1: .*ipfilter", "warn")


def test_other_macs_pass_as_before_and_a_filter_that_the_site_chose_is_reported(site, driver):
    site.options("/cluster", enable=1)
    site.options(MASTER, macfilter=1)
    site.options("/nodes/pve1/qemu/111", enable=1)
    outcome = driver.provision(site.description())
    passes = [site.packets.leaves(name, "10.0.0.77", mac=MACVLAN) for name in ("worker0", "master0", "master1")]
    assert passes == [True, False, False]
    names(outcome, r"macfilter master0 \(110\), master1 \(111\): .*KubeVirt", "warn")


def test_ipv6_vrrp_comes_from_link_local_addresses(site, driver):
    site.options("/cluster", enable=1)
    site.options(MASTER, ipfilter=1)
    driver.provision(dual_stack(site.description(endpoints=VIPS)))
    assert [site.packets.leaves("master0", source) for source in ("fe80::1234", "fd00:99::1")] == [True, False]
    calls = (("fe80::1234", 0, "112"), ("fd00:99::1", 0, "112"), ("fe80::1234", 10250))
    assert [site.packets.enters("master1", *call) for call in calls] == [True, False, False]


def test_the_switch_leaves_hosts_and_storage_nics_as_open_as_they_were(site, driver):
    site.options(WORKER, enable=1)  # which did nothing, until now
    description = site.description(**SWITCH)
    driver.provision(description)
    assert kubelet_is_guarded(site)
    for call in ((6789,), (2049,), (4789, "udp"), (67, "udp"), (53, "udp")):
        assert site.packets.enters_host("pve2", "10.9.0.1", *call)
    assert site.packets.enters("worker0", STORAGE_PEER, 6800, nic="net1")
    assert driver.provision(description).changes == []
    undone = driver.teardown(description, check=True)
    names(undone, r"closes worker0 \(120\): its own firewall", "warn")
    names(undone, "the datacenter's firewall: it stays on", "warn")


def test_the_switch_is_refused_while_it_would_wake_someones_rules(site, driver):
    description = site.description(**SWITCH)
    site.options(CONTAINER, enable=1)
    site.rule("/nodes/pve2", "DROP", proto="tcp", dport=2049)
    site.rule("/nodes/pve1", proto="tcp", dport=2049)
    site.api("POST", f"{TOP}/groups", group="strict")
    site.api("POST", f"{TOP}/groups/strict", type="in", action="REJECT", enable=1)
    site.rule("/cluster", "strict", type="group")
    site.api("POST", f"{TOP}/ipset", name="blacklist")
    site.api("POST", f"{TOP}/ipset/blacklist", cidr="192.0.2.1")
    site.api("POST", "/cluster/sdn/zones", zone="theirs", type="simple")
    site.api("POST", "/cluster/sdn/vnets", vnet="theirs", zone="theirs")
    site.api("PUT", "/cluster/sdn")
    site.options("/cluster/sdn/vnets/theirs", enable=1)
    faults = driver.refused(description)
    for waiting in ("pihole (300)", "the host pve2", "the datacenter's rules", "the vnet theirs", "blacklist"):
        assert waiting in faults
    assert "pve1" not in faults
    names(driver.provision(description, force=True, check=True), r"closes .*pihole \(300\)", "warn")

    site.options("/cluster", policy_in="DROP")
    assert "policy_in is DROP" in driver.refused(description, force=True)
    for host in ("pve1", "pve2"):
        site.options(f"/nodes/{host}", enable=0)
    driver.provision(description, force=True)
    assert site.api("GET", f"{TOP}/options")["policy_in"] == "DROP"


def test_the_switch_is_refused_for_what_cannot_be_seen(site, driver):
    site.pve.hosts["pve2"].online = False
    assert "pve2, which is offline" in driver.refused(site.description(**SWITCH))
    own = {f"/vms/{vmid}": proxmox.ROLE for vmid in (110, 111, 112, 120)}
    site.pve.grants["full"] = {"/": set(proxmox.ROLE) - {"VM.Audit"}, **own}
    assert "VM.Audit on /vms" in driver.refused(site.description(**SWITCH), force=True)


def test_teardown_keeps_what_any_list_of_rules_still_names(site, driver):
    site.api("POST", "/cluster/sdn/zones", zone="theirs", type="simple")
    site.api("POST", "/cluster/sdn/vnets", vnet="theirs", zone="theirs")
    site.api("PUT", "/cluster/sdn")
    site.pve.add_vm(900, "golden", template=1)
    site.pve.add_vm(901, "clone")
    driver.provision(site.description())
    attached = next(rule for rule in site.api("GET", f"{WORKER}/firewall/rules") if rule["type"] == "group")
    users = {
        "/cluster": "the datacenter",
        "/nodes/pve2": "the host pve2",
        CONTAINER: "pihole (300)",
        "/cluster/sdn/vnets/theirs": "the vnet theirs",
        "/nodes/pve1/qemu/900": "golden (900)",
    }
    for top in users:
        site.rule(top, source=f"+dc/{attached['action']}")
    site.rule("/nodes/pve1/qemu/901", attached["action"], type="group", comment=attached["comment"])
    users["/nodes/pve1/qemu/901"] = "clone (901)"
    faults = driver.refused(site.description(), "teardown")
    assert [user for user in users.values() if user not in faults] == []
    for top in users:
        site.api("DELETE", f"{top}/firewall/rules/0")
    site.pve.hosts["pve2"].online = False
    names(driver.teardown(site.description()), "pve2: it is offline", "warn")
    assert site.api("GET", f"{TOP}/ipset") == []


def test_a_container_is_a_node_like_any_other(site, driver):
    line = "name=eth0,bridge=vmbr0,gw=10.0.0.1,hwaddr=BC:24:11:00:00:21,ip=10.0.0.21/24,type=veth"
    site.pve.add_container(121, "worker1", net0=line)
    site.pve.add_container(122, "master0")  # a VM of that name comes first
    site.pve.without_statistics = {"pve1"}
    site.options("/cluster", enable=1)
    description = site.description(workers=2, dhcp="external")
    description["platform"] |= {"vlan": 7}
    description["nodes"][-1] |= {"ip": None, "nic": "eth0"}
    outcome = driver.provision(description)
    assert outcome.report["resources"]["nodes"]["worker1"]["mac"] == "bc:24:11:00:00:21"
    assert set(site.config(121)["net0"].split(",")) == {*line.split(","), "tag=7", "firewall=1"}
    site.pve.without_statistics = set()
    assert kubelet_is_guarded(site, "worker1")
    assert site.packets.enters("worker0", "10.0.0.21", 10250)
    driver.teardown(description)
    assert site.config(121)["net0"] == line


def test_a_container_on_fakepve(site, driver):
    """It was written from the same source by others, so it checks our reading of the containers' API."""
    with closing(Fake()) as fake:
        line = "name=eth0,bridge=vmbr0,hwaddr=BC:24:11:00:00:10,ip=dhcp,type=veth"
        fake.pve.add_ct(110, "master0", config={"net0": line})
        api, description = Api(fake.platform), site.description(distribution="k3s", version=None, dhcp="cloud_init")
        description |= {"platform": fake.platform, "nodes": description["nodes"][:1]}
        driver.credentials, before = {"proxmox": {"user": "day0@pve", "password": proxmox.PASSWORD}}, api.snapshot()
        driver.provision(description)
        config = api("GET", api.vm_paths()["master0"] + "/config")
        assert {"ip=10.0.0.10/24", "gw=10.0.0.1", "firewall=1"} <= set(config["net0"].split(","))
        assert [api.admits("master0", source, 22) for source in ("10.0.0.1", "10.0.0.99")] == [True, False]
        driver.teardown(description)
        assert api.snapshot() == before


def test_a_containers_mac_and_vnet_are_in_use(site, driver):
    description = site.description(**SDN)
    description["nodes"][0]["mac"] = "bc:24:11:00:03:00"
    assert "pihole (300) already has this MAC" in driver.refused(description)
    driver.provision(site.description(**SDN))
    (vnet,) = site.pve.running["vnet"]
    site.config(300)["net0"] = site.config(300)["net0"].replace("vmbr0", vnet)
    assert "still use it: pihole (300)" in driver.refused(site.description(**SDN), "teardown")


def test_a_pending_change_is_not_taken_to_be_in_force_and_is_kept(site, driver):
    site.options("/cluster", enable=1)
    site.config(120).update(hotplug="disk", net0="virtio=BC:24:11:00:00:20,bridge=vmbr0")
    site.pve.boot(120)
    site.api("PUT", f"{WORKER}/config", net0="virtio=BC:24:11:00:00:99,bridge=vmbr0")
    description = site.description(dhcp="external")
    outcome = driver.attempt("provision", description)
    assert outcome.report["resources"]["nodes"]["worker0"]["mac"] == "bc:24:11:00:00:20"
    names(outcome, r"platform.nic worker0: .*net0 of worker0 \(120\) waits.*stop and start")
    names(outcome, r"restart worker0 \(120\): our change .* waits", "warn")
    assert driver.attempt("provision", description).changes == []
    verified = driver.verify(description | {"endpoints": None})
    names(verified, r"platform.nic worker0: .*waits")
    names(verified, "inert worker0: ")
    site.pve.boot(120)
    assert site.config(120)["net0"] == "virtio=BC:24:11:00:00:99,bridge=vmbr0,firewall=1"
    assert kubelet_is_guarded(site)


@both_versions
def test_sdn_is_refused_without_dnsmasq_or_over_a_staged_change(site, driver):
    other = site.pve.hosts["pve2"]
    other.has_dnsmasq, other.staged = False, "+auto vmbr7\n+wpa-psk canary"
    faults = driver.refused(site.description(**SDN))
    assert "dhcp.dnsmasq pve2" in faults
    assert "dhcp.pending pve2" in faults
    assert "canary" not in faults
    other.has_dnsmasq, other.staged = True, ""
    driver.provision(site.description(**SDN))
    other.staged = "+auto vmbr7"
    assert driver.provision(site.description(**SDN)).changes == []
    assert "dhcp.pending pve2" in driver.refused(site.description(**SDN), "teardown")
    assert other.put_in_force == ""


@both_versions
def test_a_failed_reload_fails_each_run_until_the_bridge_is_there(site, driver):
    description, host = site.description(**SDN), site.pve.hosts["pve1"]
    host.reload_error = "command 'ifreload -a' failed: exit code 1"
    for _ in range(2):
        names(driver.attempt("provision", description), "dhcp.reload pve1: .*ifreload")
    host.reload_error, host.starts_reloads = "", False
    names(driver.attempt("provision", description), "dhcp.reload pve1: .*never started")
    host.starts_reloads = True
    assert driver.provision(description).changes
    assert (host.bridges, site.pve.sdn_lock) == (set(site.pve.running["vnet"]), None)
    assert driver.provision(description).changes == []


def test_a_vm_leaves_its_vlan_for_the_vnet_and_returns_to_it(site, driver):
    before = site.config(120)["net0"] = site.config(120)["net0"] + ",tag=20,trunks=21;22"
    description = site.description(**SDN)
    description["platform"] |= {"vlan": 20}
    description["nodes"][-1]["vm"] = 120
    names(driver.provision(description), "unused_key vlan", "warn")
    assert driver.provision(description).changes == []
    site.pve.boot(120)
    site.pve.stop(120)
    driver.teardown(description)
    assert site.config(120)["net0"] == before


def test_the_way_out_of_a_vnet_and_the_hosts_own_firewall(site, driver):
    def run(**keys):
        warnings = str(
            driver.provision(site.description(**SDN | {"dhcp": {"provider": "proxmox", **keys}})).findings("warn")
        )
        (subnet,) = site.pve.running["subnet"].values()
        return subnet.get("snat"), "dhcp.way_out" in warnings, "dhcp.host_firewall" in warnings

    assert run() == (None, True, False)
    site.options("/cluster", enable=1)
    assert "dhcp.host_firewall pve1" in driver.refused(site.description(**SDN))
    names(driver.provision(site.description(**SDN), force=True), "dhcp.host_firewall pve1", "warn")
    site.rule("/nodes/pve1", proto="udp", dport="53,67")
    assert run(snat=True) == (1, False, False)
    assert run() == (1, False, False)
    assert run(snat=False) == (None, False, False)


@pytest.mark.parametrize("site", [(8, 1, 3)], indirect=True)
def test_an_old_8_that_lists_no_dnsmasq_and_allocates_at_any_change(site, driver):
    site.config(120)["net0"] = site.config(120)["net0"].replace(",firewall=1", "")
    names(driver.provision(site.description(**SDN)), "dhcp.dnsmasq .*too old to tell", "warn")
    driver.provision(site.description(dhcp="proxmox"))
    site.pve.boot(120)
    assert site.pve.ethers["BC:24:11:00:00:20"] == ["10.0.0.20"]
    site.pve.vms[120]["status"] = "stopped"
    driver.teardown(site.description(dhcp="proxmox"))
    assert site.pve.mappings == []


def test_an_address_from_the_browser(site, driver, monkeypatch):
    description, url = site.description(), f"{site.pve.url}/#v1:0:18:4:::::::"
    description["platform"] |= {"address": url, "port": None}
    assert driver.provision(description, check=True).changes
    description["platform"]["address"] = None
    monkeypatch.setenv("PROXMOX_HOST", url)
    assert driver.provision(description, check=True).changes
    monkeypatch.setenv("PROXMOX_HOST", url.replace("//", "//root:canary@"))
    assert "canary" not in driver.refused(description)
