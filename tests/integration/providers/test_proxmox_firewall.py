"""The Proxmox firewall on a site that is in use: the nodes are filtered, and whatever else passed before still does."""

from itertools import count

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import proxmox_firewall as checks

from doubles import proxmox
from doubles.proxmox_guests import DRIVE
from support.clusters import dual_stack
from support.driver import hosts_not_booted
from support.proxmox_packets import link_local
from support.proxmox_site import (
    CONTAINER,
    ENABLE_DATACENTER,
    FIREWALL,
    MASTER,
    STORAGE_PEER,
    VIPS,
    WORKER,
    ExistingSite,
    NewSite,
    site_fixture,
)

pytestmark = pytest.mark.proxmox

other_nodes = hosts_not_booted("master*", "worker*")

site = site_fixture(ExistingSite)
new_site = site_fixture(NewSite)

MASTER1, MASTER2 = "/nodes/pve1/qemu/111", "/nodes/pve1/qemu/112"
NAT_BRIDGE = {"iface": "vmbr1", "type": "bridge", "address": "10.10.10.1", "bridge_ports": ""}
CONNTRACK_RULE = "iptables -t raw -I PREROUTING -i fwbr+ -j CT --zone 1"


def ip_filter(site, guest):
    return {entry["cidr"] for entry in site.api("GET", f"{guest}/firewall/ipset/ipfilter-net0")}


def firewall_errors(run):
    return {code for code in run.codes() if code.startswith("security_groups")}


# A guest's other NICs and MACs.


def test_storage_nic_passes_what_it_did_whatever_the_vms_firewall_was(site, driver):
    site.set_options("/cluster", enable=1)
    # master0's firewall is off, and has rules.
    site.add_rule(MASTER, "DROP", proto="tcp", dport=3260)
    site.add_rule(MASTER, "DROP", type="out")
    site.set_options(MASTER, ipfilter=1)
    # master1's drops by default.
    site.set_options(MASTER1, enable=1)
    site.add_rule(MASTER1, proto="tcp", dport=6800)
    # master2's accepts by default.
    site.set_options(MASTER2, enable=1, policy_in="ACCEPT")
    site.add_rule(MASTER2, "DROP", proto="tcp", dport=3260)

    def storage_traffic(name):
        inbound = ((STORAGE_PEER, 6800), (STORAGE_PEER, 3260), ("10.0.0.10", 10250))
        entering = [site.packets.enters(name, source, port, nic="net1") for source, port in inbound]
        return [*entering, site.packets.leaves(name, "172.16.0.10", nic="net1")]

    def all_storage_traffic():
        return [storage_traffic(name) for name in ("master0", "master1", "master2", "worker0")]

    traffic_before, objects_before = all_storage_traffic(), site.api.snapshot()
    assert traffic_before == [[True] * 4, [True, False, False, True], [True, False, True, True], [True] * 4]
    driver.provision(site.description())
    assert all_storage_traffic() == traffic_before
    assert all(site.packets.guards_kubelet(name) for name in ("master1", "master2", "worker0"))
    assert driver.provision(site.description()).changes == []
    driver.teardown(site.description())
    assert site.api.snapshot() == objects_before


def test_kill_never_leaves_the_storage_nics_rule_above_existing_rules(site, driver):
    site.set_options("/cluster", enable=1)
    site.set_options(WORKER, enable=1, policy_in="ACCEPT")
    site.add_rule(WORKER, "DROP", proto="tcp", dport=3260)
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


def test_second_nic_on_the_machine_network_is_an_error(site, driver):
    site.config(120)["net1"] = "virtio=BC:24:11:00:01:20,bridge=vmbr0,firewall=1"
    run = driver.attempt("provision", site.description(), check=True)
    assert "net1" in run.one("security_groups.bypass", status="fail", subjects="worker0 (120)")["message"]


def test_ip_filter_that_becomes_active_is_announced(site, driver):
    site.api("POST", f"{MASTER}/firewall/ipset", name="ipfilter-net1")
    run = driver.provision(site.description(), check=True)
    run.one(checks.ACTIVATES_ADDRESS_FILTER, status="warn", subjects="master0 (110)", nic="net1")


def test_other_macs_pass_as_before_and_an_existing_mac_filter_is_reported(site, driver):
    site.set_options("/cluster", enable=1)
    site.set_options(MASTER, macfilter=1)
    site.set_options(MASTER1, enable=1)
    run = driver.provision(site.description())
    names = ("worker0", "master0", "master1")
    assert [site.packets.leaves(name, "10.0.0.77", mac="02:00:00:00:00:99") for name in names] == [True, False, False]
    assert run.subjects(checks.MAC_FILTER_STAYS, status="warn") == ["master0 (110)", "master1 (111)"]


# IP filters.


def test_vips_vrrp_and_dhcp_keep_working_under_ip_filters(new_site, driver):
    api = new_site.api
    new_site.set_options(MASTER, ipfilter=1, dhcp=0)
    api("POST", f"{MASTER1}/firewall/ipset", name="ipfilter-net0")
    api("POST", f"{MASTER1}/firewall/ipset/ipfilter-net0", cidr="10.0.0.11")
    before = api.snapshot()
    driver.provision(new_site.description(endpoints=VIPS))
    for guest, number in ((MASTER, 10), (MASTER1, 11)):
        own = {f"10.0.0.{number}", f"fe80::be24:11ff:fe00:{number}"}
        assert ip_filter(new_site, guest) == own | {"10.0.0.5", "10.0.0.7"}
    assert api("GET", f"{MASTER2}/firewall/ipset") == []
    assert api("GET", f"{MASTER}/firewall/options")["dhcp"] == 1
    assert ("10.0.0.11", "112", None) in api.accepted("master0")
    driver.teardown(new_site.description())
    assert api.snapshot() == before


def test_ipv6_vrrp_is_allowed_from_link_local_addresses(site, driver):
    site.set_options("/cluster", enable=1)
    site.set_options(MASTER, ipfilter=1)
    vips = VIPS | {"api": ["10.0.0.5", "fd00:10::5"], "ingress": ["10.0.0.7", "fd00:10::7"]}
    driver.provision(dual_stack(site.description(endpoints=vips)))
    assert [site.packets.leaves("master0", source) for source in ("fe80::1234", "fd00:99::1")] == [True, False]
    packets = (("fe80::1234", 0, "112"), ("fd00:99::1", 0, "112"), ("fe80::1234", 10250))
    assert [site.packets.enters("master1", *packet) for packet in packets] == [True, False, False]


def test_ip_filter_keeps_the_link_local_address_under_nftables(site, driver):
    site.set_options("/cluster", enable=1)
    site.set_options("/nodes/pve1", nftables=1)
    site.set_options(MASTER, ipfilter=1)
    driver.provision(site.description())
    sources = (link_local("BC:24:11:00:00:10"), "fe80::1234")
    assert [site.packets.leaves("master0", source) for source in sources] == [True, False]


def test_etcd_on_a_worker_and_a_service_pool_are_allowed_until_they_are_removed(new_site, driver):
    api = new_site.api
    new_site.set_options(WORKER, ipfilter=1)
    before = api.snapshot()
    plain = new_site.description(distribution="k3s")
    description = new_site.description(distribution="k3s", networks={"service_pools": "10.0.0.200-10.0.0.208"})
    description["nodes"][3]["etcd"] = True
    own = {"10.0.0.20", "fe80::be24:11ff:fe00:20"}

    driver.provision(description)
    assert driver.provision(description).changes == []
    assert ip_filter(new_site, WORKER) == own | {"10.0.0.200/29", "10.0.0.208"}
    assert api.allows("worker0", "10.0.0.10", 2380)
    assert api.allows("master0", "10.0.0.20", 2380)
    driver.provision(plain)
    assert ip_filter(new_site, WORKER) == own
    assert not api.allows("worker0", "10.0.0.10", 2380)
    driver.teardown(plain)
    assert api.snapshot() == before


# While the datacenter's firewall is off.


def test_no_rules_are_written_by_default_while_the_datacenters_firewall_is_off(site, driver):
    description, before = site.description(security_groups=None, endpoints=None), site.api.snapshot()
    run = driver.provision(description)
    assert (run.changes, site.api.snapshot()) == ([], before)
    assert len([line for line in run.warnings if line.startswith("security_groups")]) == 1
    assert "`security_groups: {provider: proxmox, enable_datacenter: true}`" in run.one(checks.OFF_SO_NO_RULES)["fix"]
    assert not firewall_errors(driver.verify(description))

    site.set_options("/cluster", enable=1)
    driver.provision(description)
    assert not site.packets.enters("worker0", "10.0.0.99", 10250)


def test_existing_rules_are_maintained_while_the_datacenters_firewall_is_off(site, driver):
    before = site.api.snapshot()
    driver.provision(site.description())
    description = site.description(security_groups=None, endpoints=None)
    description["nodes"][0]["ip"] = "10.0.0.30"
    driver.provision(description)
    assert not firewall_errors(driver.verify(description))
    site.set_options("/cluster", enable=1)
    assert [site.packets.enters("worker0", source, 10250) for source in ("10.0.0.30", "10.0.0.10")] == [True, False]
    site.set_options("/cluster", delete="enable")
    driver.teardown(description, force=True)
    assert site.api.snapshot() == before


def test_requested_rules_leave_the_datacenters_firewall_off_and_say_so(new_site, driver):
    driver.provision(new_site.description()).one(checks.OFF_WITH_REQUESTED_RULES, status="warn")
    assert "enable" not in new_site.api("GET", f"{FIREWALL}/options")


def test_requested_firewall_is_not_ready_until_it_is_active(site, driver):
    description = site.description(endpoints=None)
    run = driver.attempt("provision", description, sections=["security_groups", "verify"])
    assert run.changes
    assert run.verdict == "not_ready"
    assert "master0" in driver.verify(description).one("security_groups.inert", status="fail")["subject"]
    site.set_options("/cluster", enable=1)
    assert not firewall_errors(driver.verify(description))


# Turning on the datacenter's firewall.


def test_enabling_is_refused_if_the_controller_is_not_an_administrator(new_site, driver):
    description = new_site.description(security_groups=ENABLE_DATACENTER["security_groups"])
    driver.fails(description).one(checks.LOCKS_OUT_CONTROLLER, address="127.0.0.1")


def test_enabling_over_other_guests_needs_force_and_survives_a_teardown(new_site, driver):
    description = new_site.description(**ENABLE_DATACENTER | {"networks": {"admin": ["127.0.0.1", "192.0.2.0/24"]}})
    new_site.pve.add_vm(300, "shop")
    new_site.set_options("/nodes/pve1/qemu/300", enable=1)
    assert driver.fails(description).subjects(checks.WOULD_FILTER_OTHER_GUESTS) == ["shop (300)"]
    driver.provision(description, force=True)
    driver.teardown(description)
    assert new_site.api("GET", f"{FIREWALL}/options")["enable"] == 1
    management = new_site.api("GET", f"{FIREWALL}/ipset/management")
    assert [entry["cidr"] for entry in management] == ["127.0.0.1", "192.0.2.0/24"]


def test_enabling_leaves_hosts_and_storage_nics_as_open_as_they_were(site, driver):
    site.set_options(WORKER, enable=1)  # which did nothing, until now
    description = site.description(**ENABLE_DATACENTER)
    driver.provision(description)
    assert site.packets.guards_kubelet("worker0")
    for port, protocol in ((6789, "tcp"), (2049, "tcp"), (4789, "udp"), (67, "udp"), (53, "udp")):
        assert site.packets.enters_host("pve2", "10.9.0.1", port, protocol)
    assert site.packets.enters("worker0", STORAGE_PEER, 6800, nic="net1")
    assert driver.provision(description).changes == []
    preview = driver.teardown(description, check=True)
    preview.one(checks.LEAVES_GUEST_FILTERED, status="warn", subjects="worker0 (120)")
    preview.one(checks.STAYS_ON, status="warn")


def test_enabling_is_refused_while_it_would_activate_other_rules(site, driver):
    description = site.description(**ENABLE_DATACENTER)
    site.set_options(CONTAINER, enable=1)
    site.add_rule("/nodes/pve2", "DROP", proto="tcp", dport=2049)
    site.add_rule("/nodes/pve1", proto="tcp", dport=2049)  # it only accepts, so it is harmless
    site.api("POST", f"{FIREWALL}/groups", group="strict")
    site.api("POST", f"{FIREWALL}/groups/strict", type="in", action="REJECT", enable=1)
    site.add_rule("/cluster", "strict", type="group")
    site.api("POST", f"{FIREWALL}/ipset", name="blacklist")
    site.api("POST", f"{FIREWALL}/ipset/blacklist", cidr="192.0.2.1")
    site.add_vnet("office")
    site.set_options("/cluster/sdn/vnets/office", enable=1)
    affected = [f"127.0.0.1:{site.pve.port}", "blacklist", "office", "pihole (300)", "pve2"]
    run = driver.fails(description)
    assert run.subjects("security_groups.neighbours") == run.subjects(status="fail") == affected
    forced = driver.provision(description, force=True, check=True)
    assert forced.subjects(checks.ACTIVATES_EXISTING_RULES, status="warn") == affected


def test_enabling_is_refused_even_with_force_while_a_policy_would_cut_off_the_hosts(site, driver):
    description = site.description(**ENABLE_DATACENTER)
    site.set_options("/cluster", policy_in="DROP")
    driver.fails(description, force=True).one(checks.POLICY_CUTS_OFF_HOSTS, policy="policy_in", value="DROP")
    for host in ("pve1", "pve2"):
        site.set_options(f"/nodes/{host}", enable=0)
    driver.provision(description, force=True)
    assert site.api("GET", f"{FIREWALL}/options")["policy_in"] == "DROP"


def test_enabling_is_refused_while_a_host_is_offline(site, driver):
    site.pve.hosts["pve2"].online = False
    driver.fails(site.description(**ENABLE_DATACENTER)).one(checks.WOULD_ACTIVATE_UNREAD_RULES, subjects="pve2")


def test_enabling_is_refused_even_with_force_if_other_guests_cannot_be_listed(site, driver):
    own_vms = {f"/vms/{vmid}": proxmox.ROLE for vmid in (110, 111, 112, 120)}
    site.pve.grants["full"] = {"/": set(proxmox.ROLE) - {"VM.Audit"}, **own_vms}
    run = driver.fails(site.description(**ENABLE_DATACENTER), force=True)
    run.one("platform.privileges", privileges=["VM.Audit on /vms"])


def test_enabling_is_refused_if_the_hosts_bridges_cannot_be_listed(site, driver):
    site.pve.grants["full"] = {"/": set(proxmox.ROLE) - {"SDN.Audit", "SDN.Use"}}
    run = driver.fails(site.description(**ENABLE_DATACENTER))
    run.one("platform.privileges", privileges=["SDN.Audit on /sdn/zones/localnetwork"])


def test_unapplied_vnet_of_someone_else_blocks_neither_enabling_nor_a_teardown(site, driver):
    site.add_vnet("draft", applied=False)
    driver.provision(site.description(**ENABLE_DATACENTER))
    driver.teardown(site.description(**ENABLE_DATACENTER))
    assert site.api("GET", f"{FIREWALL}/groups") == []


# Bridges with NAT.


@pytest.fixture
def nat_bridge(site):
    """Return a bridge with NAT on the nodes' host. It has one guest with `firewall=1`, and one without."""
    bridge = dict(NAT_BRIDGE)
    site.pve.hosts["pve1"].interfaces.append(bridge)
    site.pve.add_vm(700, "shop", "running", net0="virtio=BC:24:11:00:07:00,bridge=vmbr1,firewall=1")
    site.pve.add_vm(701, "unfiltered", net0="virtio=BC:24:11:00:07:01,bridge=vmbr1", **DRIVE)
    return bridge


def test_enabling_is_refused_while_it_would_cut_off_guests_behind_nat(site, driver, nat_bridge):
    description = site.description(**ENABLE_DATACENTER)
    error = driver.fails(description).one(checks.BREAKS_NAT, bridge="vmbr1", host="pve1")
    assert error["subjects"] == ["shop (700)"]
    assert f"`{CONNTRACK_RULE}` on pve1" in error["fix"]
    forced = driver.provision(description, force=True, check=True)
    forced.one("security_groups.closes", status="warn", subjects="shop (700)", bridge="vmbr1")


def test_enabling_is_allowed_where_a_bridge_has_no_nat_or_keeps_it(site, driver, nat_bridge):
    description = site.description(**ENABLE_DATACENTER)
    for harmless in ({"bridge_ports": "eno2"}, {"address": None}, {"options": [f"post-up   {CONNTRACK_RULE}"]}):
        nat_bridge.update(NAT_BRIDGE | harmless)
        assert driver.provision(description, check=True).changes
    del nat_bridge["options"]
    site.set_options("/nodes/pve1", nftables=1)
    assert driver.provision(description, check=True).changes


def test_nodes_behind_nat_get_no_firewall_that_would_cut_them_off(site, driver, nat_bridge):
    site.set_options("/cluster", enable=1)
    site.config(120)["net0"] = "virtio=BC:24:11:00:00:20,bridge=vmbr0"
    description = site.description({"bridge": "vmbr1"}, dhcp="external")  # the run would also move it there
    assert driver.fails(description).subjects(checks.BREAKS_NAT) == ["worker0 (120)"]
    nat_bridge["options"] = [f"post-up {CONNTRACK_RULE}"]
    driver.provision(description)
    assert "firewall=1" in site.config(120)["net0"]


# Teardown.


def test_teardown_keeps_what_any_list_of_rules_still_names(site, driver):
    site.add_vnet("office")
    site.pve.add_vm(900, "golden", template=1)
    site.pve.add_vm(901, "clone")
    driver.provision(site.description())
    attached = next(rule for rule in site.api("GET", f"{WORKER}/firewall/rules") if rule["type"] == "group")
    users = {
        "/cluster": ("datacenter", f"127.0.0.1:{site.pve.port}"),
        "/nodes/pve2": ("host", "pve2"),
        CONTAINER: ("guest", "pihole (300)"),
        "/cluster/sdn/vnets/office": ("vnet", "office"),
        "/nodes/pve1/qemu/900": ("guest", "golden (900)"),
    }
    for parent in users:
        site.add_rule(parent, source=f"+dc/{attached['action']}")
    site.add_rule("/nodes/pve1/qemu/901", attached["action"], type="group", comment=attached["comment"])
    users["/nodes/pve1/qemu/901"] = ("guest", "clone (901)")
    errors = driver.fails(site.description(), "teardown").find(checks.STILL_IN_USE)
    assert {(error["fields"]["kind"], error["fields"]["name"]) for error in errors} == set(users.values())

    for parent in users:
        site.api("DELETE", f"{parent}/firewall/rules/0")
    site.pve.hosts["pve2"].online = False
    driver.teardown(site.description()).one(checks.USE_NOT_CHECKED, status="warn", subjects="pve2")
    assert site.api("GET", f"{FIREWALL}/ipset") == []
