"""Proxmox 8 and 9 through our double, which is first held to recorded calls of the real API."""

import json
import re

import pytest
from ansible_collections.day0.network.plugins.plugin_utils._engine import guard

from doubles import proxmox
from doubles.proxmox_guests import DRIVE
from doubles.server import Request
from lab.shell import CACHE
from support import authority
from support.clusters import cluster, dual_stack
from support.playbooks import play
from support.proxmox import Api

pytestmark = [pytest.mark.proxmox, pytest.mark.usefixtures("lab")]  # a teardown probes the API's address
VIPS = {"managed_by": "cluster", "api": "10.0.0.5", "ingress": "10.0.0.7"}


both_versions = pytest.mark.parametrize("server", [8, 9], indirect=True)  # they differ in SDN only


@pytest.fixture
def server(request):
    double = proxmox.Proxmox(getattr(request, "param", 9)).start()
    yield double
    double.close()


@pytest.fixture
def pve(server, driver, monkeypatch):
    """With the default cluster's VMs."""
    monkeypatch.setattr(guard, "TIMEOUT", 0.02)  # no cluster is up here
    for number, name in ((10, "master0"), (11, "master1"), (12, "master2"), (20, "worker0")):
        server.add_vm(100 + number, name, net0=f"virtio=BC:24:11:00:00:{number},bridge=vmbr0,queues=4")
    driver.credentials = {"proxmox": proxmox.TOKEN}
    return server


def on(server, platform=None, **keys):
    description = cluster(platform=server.platform | (platform or {}), **{"security_groups": "proxmox", **keys})
    for node in description["nodes"]:
        del node["mac"]
    return description


def comparable(data):
    """Without what is random, and with unordered lists in order."""
    if isinstance(data, list):
        return sorted(json.dumps(comparable(entry), sort_keys=True) for entry in data)
    if isinstance(data, dict):
        keys = ("status", "exitstatus") if "exitstatus" in data else set(data) - {"digest"}
        nic = (
            {"net0": sorted(re.sub("11:(?!00:00).{8}", "generated", data["net0"]).split(","))} if "net0" in data else {}
        )
        return {key: data[key] for key in keys} | nic
    return bool(data)


@both_versions
def test_the_double_replays_the_recorded_calls(server, reference):
    server.add_vm(100, "master0", net0="virtio=BC:24:11:00:00:01,bridge=vmbr0,tag=20,mtu=1400,queues=4")
    server.add_vm(101, "worker0")
    ours, wrong = {}, []  # our digests, tokens and tasks, by the recorded ones
    for number, call in enumerate(
        json.loads((reference / f"data/pve{server.version}-observed-calls.json").read_text())["calls"]
    ):
        values = {
            key: ours.get(str(value), value if isinstance(value, list) else str(value))
            for key, value in call["params"].items()
        }
        if values.get("group") == "locked":  # the recording held the lock on purpose
            continue
        if values.get("net0", "").endswith("bridge=okdnet"):  # the recording started VM 100 here, outside the API
            server.allocate("okdnet", "BC:24:11:00:00:0B", 100, "master0")
        headers = {"Authorization": f"PVEAPIToken=t@pve!{call['token']}={proxmox.SECRET}"}
        path = "/".join(ours.get(step, step) for step in call["path"].split("/"))
        status, _, body = server.serve(Request(call["method"], path, values, None, headers))
        recorded = call["body"] and call["body"]["data"]
        data, theirs = (
            first[0] if isinstance(first, list) and first else first
            for first in (body["data"] if status != 418 else body, recorded)
        )
        if isinstance(theirs, dict) and theirs.get("digest"):
            ours[theirs["digest"]] = data["digest"]
        elif isinstance(theirs, str) and theirs:
            ours[theirs] = data
        if status != call["status"] or (status == 200 and comparable(body["data"]) != comparable(recorded)):
            wrong.append((number, call["method"], call["path"], status, body, recorded))
    assert number > 150
    assert not wrong, wrong[0]


@both_versions
def test_every_request_fits_the_api_schema(pve, driver, reference):
    api = Api(pve.platform)
    api("PUT", "/nodes/pve1/qemu/110/firewall/options", ipfilter=1, policy_in="ACCEPT")
    groups = {"provider": "proxmox", "enable_datacenter": True}
    description = dual_stack(
        on(
            pve,
            endpoints=VIPS,
            dhcp={"provider": "proxmox", "snat": True},
            security_groups=groups,
            networks={"admin": "127.0.0.1"},
        )
    )
    description["networks"] |= {"gateway": ["10.0.0.1", "fd00:10::1"], "mtu": 1400}
    pve.requests = []
    driver.provision(description)
    description["networks"] |= {"mtu": None, "nameservers": None}
    driver.provision(description | {"cni": "antrea"})
    driver.teardown(description)
    for vm in pve.vms.values():
        vm["config"] |= DRIVE
    pve.boot(120)
    assert driver.attempt("provision", on(pve, dhcp="cloud_init", security_groups="none")).changes
    schema = json.loads((reference / f"data/pve{pve.version}-api-subset.json").read_text())["paths"]
    patterns = {re.sub(r"\{\w+\}", "[^/]+", path.replace("{cidr}", ".+")): methods for path, methods in schema.items()}
    assert len({request.method for request in pve.requests}) == 4
    for request in pve.requests:
        if re.fullmatch(r"/nodes/\w+/(apt/versions|firewall/\w+)", request.path):  # the shared schemas lack these
            assert (request.method, request.values) == ("GET", {})
            continue
        matching = [methods for pattern, methods in patterns.items() if re.fullmatch(pattern, request.path)]
        declared = next(methods for methods in matching if request.method in methods)[request.method]["parameters"].get(
            "properties", {}
        )
        for name, value in request.values.items():
            shape = declared[re.sub(r"^(net|ipconfig)\d+$", r"\1[n]", name)]
            assert value in shape.get("enum", [value]), request
            assert len(value) <= shape.get("maxLength", 9999), request
            assert re.fullmatch({"boolean": "[01]", "integer": r"\d+"}.get(shape["type"], ".*"), str(value)), request
        in_path = {"node", "vmid", "group", "name", "pos", "cidr", "vnet", "zone", "subnet", "upid", "ipam"}
        assert {name for name, shape in declared.items() if not shape.get("optional")} <= {*request.values, *in_path}, (
            request
        )


@both_versions
def test_vms_are_found_by_name_or_id_and_missing_ones_wait(pve, driver):
    description = on(pve, workers=2, dhcp="proxmox")
    assert "worker1: no such VM exists yet" in str(driver.provision(description).findings("warn"))
    pve.add_vm(200, "worker1", net0="virtio=BC:24:11:00:00:AA,bridge=vmbr0")
    pve.add_vm(
        201, "worker1", net0="virtio=BC:24:11:00:00:bb,bridge=vmbr0", net1="virtio=BC:24:11:00:00:CC,bridge=vmbr9"
    )
    assert "several VMs have this name: worker1 (200), worker1 (201)" in driver.refused(description)
    description["nodes"][-1]["vm"] = 201
    assert "which NIC" in driver.refused(description)
    description["nodes"][-1]["nic"] = "net0"
    outcome = driver.provision(description)
    assert outcome.report["resources"]["nodes"]["worker1"]["mac"] == "bc:24:11:00:00:bb"
    assert [entry["ip"] for entry in pve.mappings if entry["mac"] == "BC:24:11:00:00:bb"] == ["10.0.0.21"]
    assert not Api(pve.platform).admits("worker1", "10.0.0.99", 10250)
    assert "no host name" in str(outcome.findings("warn"))
    assert driver.provision(description).writes == 0


def test_each_nic_gets_its_own_machine_networks_bridge_and_tag(pve, driver):
    machine = [
        {"cidr": "10.0.0.0/24", "vlan": 7},
        {"cidr": "10.0.1.0/24", "vlan": 8, "network": "vmbr1"},
        {"cidr": "10.0.2.0/24"},
    ]
    description = on(pve, dhcp="external", security_groups="none", networks={"machine": machine})
    description["nodes"][1]["ip"], description["nodes"][2]["ip"] = "10.0.1.11", "10.0.2.12"

    def nics():
        return [pve.vms[vmid]["config"]["net0"].partition(",")[2] for vmid in (110, 111, 112)]

    before = nics()
    driver.provision(description)
    assert [[part for part in nic.split(",") if part.startswith(("bridge", "tag"))] for nic in nics()] == [
        ["bridge=vmbr0", "tag=7"],
        ["bridge=vmbr1", "tag=8"],
        ["bridge=vmbr0"],
    ]
    assert driver.provision(description).writes == 0
    driver.teardown(description)
    assert nics() == before


def test_a_stopped_vms_nic_is_corrected_and_a_running_ones_never_replugged(pve, driver):
    pve.vms[111]["status"] = "running"
    description = on(pve, {"bridge": "vmbr1", "vlan": 7}, dhcp="external", phase="install")
    for node in description["nodes"][:2]:
        node["mac"] = "02:00:00:00:00:" + node["ip"][-2:]
    description["nodes"][1]["vm"] = 111
    assert "networks.admin" in driver.refused(description | {"networks": {"machine": "10.0.0.0/24"}})
    assert "running VM master1 (111) has net0.mac BC:24:11:00:00:11, not 02" in str(
        driver.attempt("provision", description).faults
    )
    assert pve.vms[110]["config"]["net0"] == "virtio=02:00:00:00:00:10,bridge=vmbr1,firewall=1,queues=4,tag=7"
    assert pve.vms[111]["config"]["net0"] == "virtio=BC:24:11:00:00:11,bridge=vmbr0,firewall=1,queues=4"
    driver.teardown(description | {"nodes": None})
    assert pve.vms[110]["config"]["net0"] == "virtio=02:00:00:00:00:10,bridge=vmbr0,queues=4"
    assert not pve.vms[111]["replugged"]


def test_vips_vrrp_and_dhcp_keep_working_under_the_filters(pve, driver):
    api, vm = Api(pve.platform), "/nodes/pve1/qemu/{}/firewall"
    api("PUT", vm.format(110) + "/options", ipfilter=1, dhcp=0)
    api("POST", vm.format(111) + "/ipset", name="ipfilter-net0")
    api("POST", vm.format(111) + "/ipset/ipfilter-net0", cidr="10.0.0.11")
    before = api.snapshot()
    driver.provision(on(pve, endpoints=VIPS))
    for vmid in (110, 111):
        allowed = {entry["cidr"] for entry in api("GET", vm.format(vmid) + "/ipset/ipfilter-net0")}
        assert allowed == {f"10.0.0.{vmid - 100}", "10.0.0.5", "10.0.0.7", f"fe80::be24:11ff:fe00:{vmid - 100}"}
    assert api("GET", vm.format(112) + "/ipset") == []
    assert api("GET", vm.format(110) + "/options")["dhcp"] == 1
    assert ("10.0.0.11", "112", None) in api.accepted("master0")
    driver.teardown(on(pve))
    assert api.snapshot() == before


def test_the_datacenter_switch(pve, driver):
    api = Api(pve.platform)
    assert "is off, so the cluster's rules filter nothing" in str(driver.provision(on(pve)).findings("warn"))
    assert "enable" not in api("GET", "/cluster/firewall/options")
    groups = {"provider": "proxmox", "enable_datacenter": True}
    assert "does not hold this controller, 127.0.0.1" in driver.refused(on(pve, security_groups=groups))
    description = on(pve, security_groups=groups, networks={"admin": ["127.0.0.1", "192.0.2.0/24"]})
    pve.add_vm(300, "theirs")
    api("PUT", "/nodes/pve1/qemu/300/firewall/options", enable=1)
    assert "would start filtering other guests: theirs (300)" in driver.refused(description)
    driver.provision(description, force=True)
    driver.teardown(description)
    assert api("GET", "/cluster/firewall/options")["enable"] == 1
    assert [entry["cidr"] for entry in api("GET", "/cluster/firewall/ipset/management")] == [
        "127.0.0.1",
        "192.0.2.0/24",
    ]


@pytest.mark.parametrize("lacking", proxmox.ROLE)
def test_each_missing_privilege_is_named_before_any_write(pve, driver, lacking):
    pve.grants["full"] = {"/": set(proxmox.ROLE) - {lacking}}
    assert lacking in driver.refused(on(pve, dhcp="proxmox"))


def test_a_named_ca_vouches_only_for_its_own_certificates_and_their_names(driver, tmp_path):
    server = proxmox.Proxmox(9).start(0, authority.issue(tmp_path / "ca.pem", "pve.home.example"))
    driver.credentials, trust = {"proxmox": proxmox.TOKEN}, {"ca_path": str(tmp_path / "ca.pem")}
    server.add_vm(110, "master0", net0="virtio=BC:24:11:00:00:01,bridge=vmbr0")
    try:
        assert driver.provision(on(server, trust), check=True).changes
        assert "not trusted (unable to get local issuer" in driver.refused(on(server))
        assert "not trusted (Hostname mismatch" in driver.refused(on(server, trust | {"address": "localhost"}))
    finally:
        server.close()


def test_python_3_13_takes_an_old_ca_with_a_token_and_says_so_to_a_password(tmp_path):
    server = proxmox.Proxmox(9).start(0, authority.issue(tmp_path / "ca.pem", "pve.home.example"))
    server.add_vm(110, "master0", net0="virtio=BC:24:11:00:00:01,bridge=vmbr0")
    description, program = on(server, {"ca_path": str(tmp_path / "ca.pem")}), CACHE / "core2.22/bin/ansible-playbook"

    def preview(credentials, **keys):
        options = ("--check", "-e", json.dumps({"day0_credentials": {"proxmox": credentials}}))
        return play("provision", tmp_path, *options, description=description, program=program, **keys)

    try:
        assert preview(proxmox.TOKEN).report["changes"]
        refused = preview({"user": "day0@pve", "password": proxmox.PASSWORD}, succeeds=False)
        assert "use an API token: with a password, Python 3.13 refuses this CA" in " ".join(refused.output.split())
    finally:
        server.close()


def test_bad_credentials_and_certificates(pve, driver, monkeypatch):
    assert "certificate is not trusted" in driver.refused(on(pve, {"ca_path": None}))
    for credentials, said in (
        ({"token_id": "sep"}, "no VM at all"),
        ({"token_secret": "wrong-canary"}, "refused the credentials"),
    ):
        driver.credentials = {"proxmox": proxmox.TOKEN | credentials}
        assert said in (faults := driver.refused(on(pve)))
        assert "canary" not in faults
    driver.credentials = {}
    monkeypatch.setenv("PROXMOX_USER", "day0@pve")
    monkeypatch.setenv("PROXMOX_PASSWORD", proxmox.PASSWORD)
    assert driver.provision(on(pve)).changes


def test_vms_without_statistics_are_found_and_never_taken_for_gone(pve, driver):
    driver.pace = driver.pace._replace(hurried=True)
    pve.add_vm(200, "neighbour", node="pve2")
    pve.without_statistics = {"pve1", "pve2"}
    pve.faults = [("GET /nodes/pve2/", 595, "No route to host", False)] * 99
    driver.provision(on(pve))
    assert pve.vms[110]["config"]["net0"].count("firewall=1") == 1
    assert driver.provision(on(pve)).changes == []
    pve.faults += [("GET /nodes/pve1/qemu$", 595, "No route to host", False)] * 99
    assert "GET /nodes/pve1/qemu was answered with 595" in driver.refused(on(pve))


def test_lock_time_outs_and_lost_answers_are_retried_after_reading_again(pve, driver):
    api = Api(pve.platform)
    driver.provision(on(pve))
    clean = sorted(map(str, api.accepted("master0")))
    driver.teardown(on(pve))
    pve.faults = [
        ("POST /cluster/firewall/ipset$", 500, "cfs-lock 'firewall-cluster' error: got lock request timeout", False),
        ("POST .*110/firewall/rules", 596, "Connection timed out", True),
        ("PUT .*/config", 595, "Connection refused", False),
    ]
    driver.provision(on(pve))
    assert (pve.faults, sorted(map(str, api.accepted("master0")))) == ([], clean)
    assert driver.provision(on(pve)).writes == 0


@both_versions
def test_sdn_is_applied_once_and_its_lock_is_always_released(pve, driver):
    description = on(pve, dhcp="proxmox", security_groups="none")
    pve.faults = [("PUT /cluster/sdn$", 500, "it broke", False)]
    assert "it broke" in str(driver.attempt("provision", description).faults)
    assert pve.sdn_lock is None
    driver.provision(description)
    assert (pve.applies, pve.sdn_lock) == (1, None)
    pve.vms[120]["status"], description["nodes"][-1]["ip"] = "running", "10.0.0.9"
    assert "stop and start it" in str(driver.provision(description).findings("warn"))
    pve.vms[110]["node"] = "pve2"
    assert "a separate bridge on each host" in driver.refused(description)


def test_etcd_on_a_worker_and_a_pool_of_service_addresses(pve, driver):
    api, vm = Api(pve.platform), "/nodes/pve1/qemu/120/firewall"
    api("PUT", f"{vm}/options", ipfilter=1)
    before, plain = api.snapshot(), on(pve, distribution="k3s")
    description = on(pve, distribution="k3s", networks={"service_pools": "10.0.0.200-10.0.0.208"})
    description["nodes"][3]["etcd"] = True

    def may_send_from():
        return {entry["cidr"] for entry in api("GET", f"{vm}/ipset/ipfilter-net0") if ":" not in entry["cidr"]}

    driver.provision(description)
    assert driver.provision(description).changes == []
    assert may_send_from() == {"10.0.0.20", "10.0.0.200/29", "10.0.0.208"}
    assert api.admits("worker0", "10.0.0.10", 2380)
    assert api.admits("master0", "10.0.0.20", 2380)
    driver.provision(plain)
    assert may_send_from() == {"10.0.0.20"}
    assert not api.admits("worker0", "10.0.0.10", 2380)
    driver.teardown(plain)
    assert api.snapshot() == before
