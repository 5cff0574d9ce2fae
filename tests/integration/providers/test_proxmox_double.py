"""Holds the Proxmox double to recorded calls of the real API, and to each behaviour that Proxmox's source shows."""

import json
import re

import pytest

from doubles import proxmox
from doubles.proxmox_guests import DRIVE, GENERATED_MAC
from doubles.server import Request
from support.proxmox import DirectApi
from support.proxmox_packets import Packets

pytestmark = pytest.mark.proxmox

FIREWALL, SDN, VM, CT = "/cluster/firewall", "/cluster/sdn", "/nodes/pve1/qemu/100", "/nodes/pve1/lxc/200"
MAC, IPS = "BC:24:11:00:00:0A", f"{SDN}/vnets/net/ips"
ACCEPT = {"type": "in", "action": "ACCEPT", "enable": 1}


class DoubleApi(DirectApi):
    """The double without a server, with one VM and one container."""

    def __init__(self, *release):
        super().__init__(proxmox.Proxmox(*release))
        self.packets = Packets(self)
        self.double.add_vm(100, "vm", net0=f"virtio={MAC},bridge=vmbr0,firewall=1", **DRIVE)
        self.double.add_container(200, "ct", net0="name=eth0,bridge=vmbr0,firewall=1,hwaddr=BC:24:11:00:00:0B")

    def respond(self, method, path, token="full", headers=(), **values):
        headers = {"Authorization": f"PVEAPIToken=day0@pve!{token}={proxmox.SECRET}", **dict(headers)}
        return self.double.serve(Request(method, path, {key: str(v) for key, v in values.items()}, None, headers))

    def status(self, *request, **values):
        return self.respond(*request, **values)[0]

    def column(self, path, key, **values):
        return [entry.get(key) for entry in self("GET", path, **values)]

    def enable_firewall(self, guest=VM, **options):
        self("PUT", f"{FIREWALL}/options", enable=1)
        self("PUT", f"{guest}/firewall/options", enable=1, **options)

    def add_vnet(self):
        self("POST", f"{SDN}/zones", zone="zone", type="simple", dhcp="dnsmasq", ipam="pve")
        self("POST", f"{SDN}/vnets", vnet="net", zone="zone")
        span = {"dhcp-range": "start-address=10.9.0.100,end-address=10.9.0.200"}
        self("POST", f"{SDN}/vnets/net/subnets", subnet="10.9.0.0/24", type="subnet", gateway="10.9.0.1", **span)

    def apply(self):
        return self("GET", f"/nodes/pve1/tasks/{self('PUT', SDN)}/status")["exitstatus"]

    def lease(self):
        self.double.boot(100)
        return self.double.ethers[MAC]


@pytest.fixture(params=[8, 9])
def api(request):
    return DoubleApi(request.param)


@pytest.fixture
def vnet(api):
    api.add_vnet()
    api.apply()


def comparable(data):
    """Return response data without what is random, and with unordered lists in order."""
    if isinstance(data, list):
        return sorted(json.dumps(comparable(member), sort_keys=True) for member in data)
    if not isinstance(data, dict):
        return bool(data)
    keys = ("status", "exitstatus") if "exitstatus" in data else set(data) - {"digest"}
    kept = {key: data[key] for key in keys}
    if "net0" in data:
        kept["net0"] = sorted(re.sub("11:(?!00:00).{8}", "generated", data["net0"]).split(","))
    return kept


def first_of(data):
    return data[0] if isinstance(data, list) and data else data


def replay(double, call, substitutes):
    """Send a recorded call, and return the status and the body.

    `substitutes` maps each recorded digest, token and task id to the double's own. This adds any new one.
    """
    values = {}
    for key, value in call["params"].items():
        values[key] = value if isinstance(value, list) else substitutes.get(str(value), str(value))
    headers = {"Authorization": f"PVEAPIToken=t@pve!{call['token']}={proxmox.SECRET}"}
    path = "/".join(substitutes.get(step, step) for step in call["path"].split("/"))
    status, _, body = double.serve(Request(call["method"], path, values, None, headers))
    assert status != 418, body
    actual, recorded = first_of(body["data"]), first_of(call["body"] and call["body"]["data"])
    if isinstance(recorded, dict) and recorded.get("digest"):
        substitutes[recorded["digest"]] = actual["digest"]
    elif isinstance(recorded, str) and recorded:
        substitutes[recorded] = actual
    return status, body


@pytest.mark.parametrize("version", [8, 9])
def test_recorded_calls_get_the_recorded_responses(version, reference):
    double = proxmox.Proxmox(version)
    double.add_vm(100, "master0", net0="virtio=BC:24:11:00:00:01,bridge=vmbr0,tag=20,mtu=1400,queues=4")
    double.add_vm(101, "worker0")
    calls = json.loads((reference / f"data/pve{version}-observed-calls.json").read_text())["calls"]
    assert len(calls) > 150
    substitutes = {}
    for call in calls:
        if call["params"].get("group") == "locked":  # the recording held the lock on purpose
            continue
        if call["params"].get("net0", "").endswith("bridge=okdnet"):  # it started VM 100 here, outside the API
            double.allocate("okdnet", "BC:24:11:00:00:0B", 100, "master0")
        status, body = replay(double, call, substitutes)
        assert status == call["status"], (call, body)
        if status == 200:
            assert comparable(body["data"]) == comparable(call["body"]["data"]), call


@pytest.mark.parametrize(
    ("status", "method", "path", "values"),
    [
        (401, "GET", "/version", {"token": "unknown"}),
        (400, "PUT", f"{FIREWALL}/options", {"enable": True}),
        (400, "PUT", f"{FIREWALL}/options", {"unknown": 1}),
        (501, "DELETE", f"{FIREWALL}/rules/0", {"headers": {"Content-Length": "5"}}),
        (501, "GET", "/no/such/path", {}),
        (500, "GET", f"{FIREWALL}/groups/absent", {}),
        (500, "GET", f"{FIREWALL}/ipset/absent", {}),
        (500, "GET", f"{SDN}/zones/absent", {}),
        (200, "PUT", "/nodes/pve1/qemu/999/firewall/options", {"enable": 1}),
        (500, "GET", "/nodes/pve1/qemu/200/config", {}),
        (200, "POST", f"{FIREWALL}/groups", {"group": "g" * 18}),
        *((400, "POST", f"{FIREWALL}/groups", {"group": name}) for name in ("g" * 19, "g", "1g")),
        (200, "POST", f"{FIREWALL}/ipset", {"name": "s" * 64}),
        (400, "POST", f"{FIREWALL}/ipset", {"name": "s" * 65}),
        (200, "POST", f"{SDN}/zones", {"zone": "z1234567", "type": "simple"}),
        *((400, "POST", f"{SDN}/zones", {"zone": name, "type": "simple"}) for name in ("z", "1z", "z12345678")),
        (500, "POST", f"{SDN}/zones", {"zone": "zone", "type": "vlan", "dhcp": "dnsmasq"}),
        (200, "PUT", f"{VM}/config", {"ipconfig0": "ip=10.0.0.5/24,gw=10.0.0.1,ip6=auto", "token": "net"}),
        *((400, "PUT", f"{VM}/config", {"ipconfig0": line}) for line in ("ip=10.0.0.5", "ip=dhcp,gw=10.0.0.1")),
        (400, "PUT", f"{CT}/config", {"ipconfig0": "ip=dhcp"}),
        (400, "PUT", f"{CT}/config", {"net0": "virtio,bridge=vmbr0"}),
        (500, "PUT", f"{VM}/config", {"net0": "virtio,bridge=vmbr0", "digest": "stale"}),
    ],
)
def test_request_gets_the_status_that_proxmox_gives(api, status, method, path, values):
    assert api.status(method, path, **values) == status


@pytest.mark.parametrize(
    ("good", "wrong"),
    [
        ({"proto": "tcp", "dport": "30000:32767"}, {"dport": "30000-32767"}),
        ({"proto": "udp", "dport": ",".join("1" * 15)}, {"dport": ",".join("1" * 14) + ",2:3"}),
        ({"proto": "tcp", "dport": 80}, {"proto": "icmp"}),
        ({"proto": "4"}, {"proto": "any"}),
        ({"proto": "vrrp"}, {"proto": "VRRP"}),
        ({"source": "+dc/set"}, {"source": "+dc/absent"}),
        ({"source": "+dc/set"}, {"source": "+dc/set,+dc/set"}),
        ({"source": "+dc/" + "s" * 61}, {"source": "+dc/" + "s" * 62}),
        ({"source": "+set"}, {"source": "set"}),
        ({"source": "10.0.0.0/24"}, {"source": "10.0.0.1/24"}),
        ({"source": "10.0.0.1,10.0.0.2"}, {"source": "10.0.0.1,fd00::1"}),
        ({"iface": "net1"}, {"iface": "eth1"}),
    ],
)
def test_rule_is_rejected_for_one_invalid_field(api, good, wrong):
    for name in ("set", "s" * 61, "s" * 62):
        api("POST", f"{FIREWALL}/ipset", name=name)
    assert [api.status("POST", f"{VM}/firewall/rules", **ACCEPT, **rule) for rule in (good, good | wrong)] == [200, 400]


def test_errors_name_their_cause_and_only_newer_servers_repeat_it_in_the_body(api):
    assert "enable" in api.respond("PUT", f"{FIREWALL}/options", enable="yes")[2]["errors"]
    status, reason, body = api.respond("PUT", f"{VM}/config", "net", net0=f"virtio={MAC},bridge=vmbr0")
    assert (status, body["message"]) == (403, reason)
    assert "/sdn/zones/localnetwork/vmbr0, SDN.Use" in reason
    assert "message" not in DoubleApi(8, 2, 2).respond("GET", f"{FIREWALL}/groups/absent")[2]


def test_a_token_without_grants_sees_no_guest_and_no_error(api):
    assert api.column("/cluster/resources", "type") == ["qemu", "lxc"]
    assert api.respond("GET", "/cluster/resources", "sep") == (200, "OK", {"data": []})


def test_a_host_that_is_down_fails_only_what_is_forwarded_to_it(api):
    api.double.hosts["pve1"].online = False
    paths = (f"{VM}/config", "/nodes/pve1/firewall/rules", f"{VM}/firewall/rules")
    assert [api.status("GET", path) for path in paths] == [595, 595, 200]


def test_duplicate_names_are_rejected_and_group_names_are_lowered(api):
    assert [api.status("POST", f"{FIREWALL}/groups", group="twice") for _ in range(2)] == [200, 400]
    assert [api.status("POST", f"{SDN}/zones", zone="twice", type="simple") for _ in range(2)] == [200, 500]
    api("POST", f"{FIREWALL}/groups", group="Mixed")
    assert [api.status("GET", f"{FIREWALL}/groups/{name}") for name in ("Mixed", "mixed")] == [500, 200]


def test_rules_go_to_the_top_disabled_and_are_merged_and_moved(api):
    rules = f"{VM}/firewall/rules"
    for comment in (" c ", "b\ncut", "a"):
        api("POST", rules, type="in", action="DROP", source="10.0.0.1", comment=comment, pos=9, digest="ignored")
    assert (api.column(rules, "comment"), api.column(rules, "enable")) == (["a", "b", "c"], [0, 0, 0])
    (digest,) = set(api.column(rules, "digest"))
    api("PUT", f"{rules}/0", moveto=2, enable=1)
    assert (api.column(rules, "comment"), api.column(rules, "enable")) == (["b", "a", "c"], [0, 0, 0])
    assert [api.status(method, f"{rules}/0", digest=digest) for method in ("PUT", "DELETE")] == [500, 500]
    api("PUT", f"{rules}/0", proto="tcp", dport=22, delete="comment")
    rule = api("GET", f"{rules}/0")
    assert (rule["pos"], rule["dport"], rule["ipversion"], "comment" in rule) == ("0", "22", 4, False)
    assert api.column(rules, "pos") == [0, 1, 2]


def test_ipset_entries_are_normalised_except_by_delete(api):
    path = f"{FIREWALL}/ipset/set"
    api("POST", f"{FIREWALL}/ipset", name="set")
    given = ("10.0.0.1/32", "10.1.0.9/24", "fd00:0::1/128", "0.0.0.0/0", "10.0.0.1-10.0.0.9")
    assert [api.status("POST", path, cidr=cidr) for cidr in given] == [200, 200, 200, 400, 400]
    api("DELETE", f"{path}/10.0.0.1/32")
    api("DELETE", f"{path}/fd00::1")
    assert api.column(path, "cidr") == ["10.0.0.1", "10.1.0.0/24"]


@pytest.mark.parametrize("parent", ["/cluster", "/nodes/pve1", VM, CT, f"{SDN}/vnets/net"])
def test_ipset_can_be_deleted_while_a_rule_names_it(api, vnet, parent):
    api("POST", f"{FIREWALL}/ipset", name="set")
    api("POST", f"{parent}/firewall/rules", **ACCEPT, source="+dc/set")
    api("DELETE", f"{FIREWALL}/ipset/set", force=1)
    assert "source" in api.column(f"{parent}/firewall/rules", "errors")[0]


def test_a_group_may_be_attached_while_absent_and_must_be_empty_to_go(api):
    api("POST", f"{VM}/firewall/rules", type="group", action="group", enable=1)
    api("POST", f"{FIREWALL}/groups", group="group")
    assert api.status("POST", f"{FIREWALL}/groups/group", type="group", action="other") == 400
    api("POST", f"{FIREWALL}/groups/group", **ACCEPT)
    assert [api.status("DELETE", f"{FIREWALL}/groups/group{tail}") for tail in ("", "/0", "")] == [500, 200, 200]


@pytest.mark.parametrize(("minor", "statuses"), [(2, [501, 501]), (3, [500, 200])])
def test_vnets_have_a_firewall_from_8_3_once_they_are_applied(minor, statuses):
    api, path = DoubleApi(8, minor), f"{SDN}/vnets/net/firewall/rules"
    api.add_vnet()
    before = api.status("GET", path)
    api.apply()
    assert [before, api.status("GET", path)] == statuses


@pytest.mark.parametrize(("name", "guest"), [("vm", VM), ("ct", CT)])
def test_guest_is_filtered_with_the_defaults_only_while_all_three_switches_are_on(api, name, guest):
    packets = api.packets
    api("PUT", f"{guest}/firewall/options", enable=1)
    assert packets.enters(name, "10.0.0.9", 22)
    api.enable_firewall(guest)
    assert set(api("GET", f"{guest}/firewall/options")) == {"enable", "digest"}
    assert not any(packets.enters(name, "10.0.0.9", 67, protocol) for protocol in ("tcp", "udp", "icmp", "112"))
    assert packets.enters(name, "10.0.0.9", 68, "udp")
    assert (packets.leaves(name, "10.0.0.9"), packets.leaves(name, "10.0.0.9", mac="02:00:00:00:00:01")) == (
        True,
        False,
    )
    api("PUT", f"{guest}/config", net0=api("GET", f"{guest}/config")["net0"].replace(",firewall=1", ""))
    assert packets.enters(name, "10.0.0.9", 22)


def test_a_rule_without_an_interface_is_for_every_nic(api):
    api("PUT", f"{VM}/config", net1="virtio,bridge=vmbr1,firewall=1")
    api.enable_firewall()
    api("POST", f"{VM}/firewall/rules", **ACCEPT, proto="tcp", dport=1)
    api("POST", f"{VM}/firewall/rules", **ACCEPT, proto="tcp", dport=2, iface="net0")
    passing = [api.packets.enters("vm", "10.0.0.9", port, nic=nic) for nic in ("net0", "net1") for port in (1, 2)]
    assert passing == [True, True, True, False]


def test_ipfilter_knows_a_containers_address_and_not_cloud_inits(api):
    api("PUT", f"{VM}/config", ipconfig0="ip=10.0.0.5/24")
    api("PUT", f"{CT}/config", net0="name=eth0,bridge=vmbr0,firewall=1,ip=10.0.0.5/24")
    api.enable_firewall(CT, ipfilter=1)
    api.enable_firewall(VM)
    assert api.packets.leaves("vm", "10.0.0.5")
    api("POST", f"{VM}/firewall/ipset", name="ipfilter-net0")
    assert not api.packets.leaves("vm", "10.0.0.5")
    assert [api.packets.leaves("ct", source) for source in ("10.0.0.5", "10.0.0.6")] == [True, False]


@pytest.mark.parametrize(("parent", "options"), [("/cluster", {"policy_in": "ACCEPT"}), ("/nodes/pve1", {"enable": 0})])
def test_the_datacenter_switch_closes_the_hosts(api, parent, options):
    def passing():
        packets = (("10.9.0.2", 8006), ("192.0.2.1", 8006), ("10.9.0.2", 6789), ("10.9.0.2", 67, "udp"))
        return [api.packets.enters_host("pve1", *packet) for packet in packets]

    assert all(passing())
    api("PUT", f"{FIREWALL}/options", enable=1)
    assert passing() == [True, False, False, False]
    api("PUT", f"{parent}/firewall/options", **options)
    assert all(passing())


def test_a_write_replaces_the_whole_nic(api):
    api("PUT", f"{VM}/config", net0=f"tag=2,virtio={MAC.lower()},bridge=vmbr0")
    assert api("GET", f"{VM}/config")["net0"] == f"virtio={MAC.lower()},bridge=vmbr0,tag=2"
    api("PUT", f"{VM}/config", net0="virtio,bridge=vmbr0")
    assert api("GET", f"{VM}/config")["net0"] == f"virtio={GENERATED_MAC},bridge=vmbr0"
    status = api.status("PUT", f"{VM}/config", net0="virtio,bridge=vmbr0,host-tunnel=1")
    assert status == (200 if api.double.version == 9 else 400)


def test_a_running_nic_is_replugged_for_its_macs_case_and_not_for_its_firewall(api):
    api.double.boot(100)
    api("PUT", f"{VM}/config", net0=f"virtio={MAC},bridge=vmbr0")
    assert not api.double.vms[100]["replugged"]
    api("PUT", f"{VM}/config", net0=f"virtio={MAC.lower()},bridge=vmbr0")
    assert api.double.vms[100]["replugged"]


def test_without_hot_plug_a_change_waits_and_a_plain_read_shows_it_already(api):
    def has_mtu():
        return ["mtu" in api("GET", f"{VM}/config", current=current)["net0"] for current in (0, 1)]

    api.double.vms[100]["config"]["hotplug"] = "disk"
    api.double.boot(100)
    api("PUT", f"{VM}/config", net0=f"virtio={MAC},bridge=vmbr0,mtu=1400")
    assert has_mtu() == [True, False]
    api.double.boot(100)
    assert has_mtu() == [True, True]


def test_cloud_init_is_matched_by_mac_and_starts_anew_after_any_change(api):
    def booted(**settings):
        api("PUT", f"{VM}/config", **settings)
        api.double.boot(100)
        return api.double.vms[100]["cloud_init"]

    first = booted(ipconfig0="ip=10.0.0.5/24", net1="virtio,bridge=vmbr1")
    assert first["nics"] == {MAC.lower(): {"ip": "10.0.0.5/24"}}
    later = [booted(ipconfig0="ip=10.0.0.5/24"), booted(ipconfig0="ip=dhcp"), booted(net0="virtio,bridge=vmbr0")]
    assert later[0] == first
    assert len({boot["instance"] for boot in later}) == 3


def test_sdn_has_an_edited_a_running_and_a_pending_view(api):
    api.add_vnet()
    assert (api.column(f"{SDN}/zones", "zone"), api.column(f"{SDN}/zones", "zone", running=1)) == (["zone"], [])
    assert api.column(f"{SDN}/zones", "state", pending=1) == ["new"]
    assert api.status("POST", IPS, zone="zone", mac=MAC, ip="10.9.0.5") == 500
    api.apply()
    span = api("GET", f"{SDN}/vnets/net/subnets/zone-10.9.0.0-24")["dhcp-range"]
    assert span == [{"start-address": "10.9.0.100", "end-address": "10.9.0.200"}]
    api("PUT", f"{SDN}/zones/zone", mtu=1400)
    (zone,) = api("GET", f"{SDN}/zones", pending=1)
    assert (zone["state"], zone["pending"], "mtu" in zone) == ("changed", {"mtu": 1400}, False)


def test_sdn_lock_exists_from_9_and_guards_edits_but_not_mappings():
    assert DoubleApi(8).status("POST", f"{SDN}/lock") == 501
    api = DoubleApi(9)
    api.add_vnet()
    assert api.status("POST", f"{SDN}/lock") == 500
    token = {"lock-token": api("POST", f"{SDN}/lock", **{"allow-pending": 1})}
    api("PUT", SDN, **token)
    assert api.status("PUT", f"{SDN}/zones/zone", mtu=1400) == 500
    api("POST", IPS, zone="zone", mac=MAC, ip="10.9.0.5")
    api("PUT", f"{SDN}/zones/zone", mtu=1400, **token)
    api("POST", f"{SDN}/rollback", **token, **{"release-lock": 1})
    assert (api.column(f"{SDN}/zones", "mtu"), api.double.sdn_lock) == ([None], None)


def test_apply_succeeds_whatever_it_did_to_the_hosts(api):
    host = api.double.add_host("pve2")
    host.has_dnsmasq, host.staged = False, "+auto vmbr7"
    assert [api.respond("GET", f"/nodes/pve{n}/network")[2].get("changes") for n in (1, 2)] == [None, "+auto vmbr7"]
    assert ["dnsmasq" in api.column(f"/nodes/pve{n}/apt/versions", "Package") for n in (1, 2)] == [True, False]
    api.add_vnet()
    assert (api.apply(), host.activated) == ("OK", "+auto vmbr7")
    good, failed = (api.column(f"/nodes/pve{n}/tasks", "status", typefilter="srvreload") for n in (1, 2))
    assert (good, "dnsmasq" in failed[0]) == (["OK"], True)
    assert [api.column(f"/nodes/pve{n}/sdn/zones/zone/content", "status") for n in (1, 2)] == [["available"], ["error"]]


def test_last_mapping_of_a_mac_is_served_from_the_next_start_in_its_exact_case(api, vnet):
    def write(method, ip, mac=MAC):
        return api.status(method, IPS, zone="zone", mac=mac, ip=ip)

    assert [write("PUT", "10.9.0.5"), write("POST", "10.9.0.5"), write("POST", "10.9.0.5")] == [500, 200, 500]
    api("PUT", f"{VM}/config", net0=f"virtio={MAC},bridge=net")
    assert api.lease() == ["10.9.0.100"]
    assert api.column(f"{SDN}/ipams/pve/status", "vmid")[1] == (100 if api.double.version == 9 else "100")
    assert api.status("DELETE", f"{SDN}/vnets/net/subnets/zone-10.9.0.0-24") == 500
    write("DELETE", "10.9.0.100")
    write("POST", "10.9.0.6", MAC.lower())
    assert api.double.ethers[MAC] == ["10.9.0.100"]
    assert api.lease() == []
    write("POST", "10.9.0.7")
    assert api.lease() == ["10.9.0.7"]


@pytest.mark.parametrize(("minor", "mappings"), [(2, 2), (4, 1)])
def test_an_older_8_allocates_at_any_change_of_a_stopped_nic(minor, mappings):
    api = DoubleApi(8, minor)
    api.add_vnet()
    api.apply()
    for more in ("", ",firewall=1"):
        api("PUT", f"{VM}/config", net0=f"virtio={MAC},bridge=net{more}")
    assert len(api.double.mappings) == mappings
