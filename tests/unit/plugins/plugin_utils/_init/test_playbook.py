"""`init` from files, the inventory and the Proxmox double. The integration tests have the other platforms."""

import json
from contextlib import closing

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import init as init_checks
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    input_keys,
)
from ansible_collections.day0.network.plugins.module_utils._core.findings import FindingError
from ansible_collections.day0.network.plugins.plugin_utils._description.readers.inventory import Inventory

from doubles import proxmox
from doubles.proxmox_guests import DRIVE
from support.drafts import answered, init
from support.input_samples import HELPERNODE
from support.planning import INSTALL_CONFIG, plan, plan_text

CREDENTIALS = {"proxmox": proxmox.TOKEN}


@pytest.fixture
def pve():
    with closing(proxmox.Proxmox(9).start()) as double:
        double.add_vm(100, "nas", "running", net0="virtio=BC:24:11:00:00:01,bridge=vmbr0")
        double.add_vm(900, "k3s-template", template=1, net0="virtio=BC:24:11:00:00:02,bridge=vmbr0")
        yield double


def add_node(pve, number, name, **more):
    """Add a VM whose first NIC is for storage."""
    nics = {
        "net0": f"virtio=BC:24:11:00:09:{number},bridge=vmbr9",
        "net1": f"virtio=BC:24:11:00:00:{number},bridge=vmbr0,tag=30",
    }
    addresses = {"ipconfig0": f"ip=172.16.0.{number}/24", "ipconfig1": f"ip=10.0.0.{number}/24,gw=10.0.0.1"}
    pve.add_vm(
        100 + number,
        name,
        **(nics | addresses | DRIVE | {"nameserver": "10.0.0.2", "searchdomain": "home.example"} | more),
    )


def test_a_draft_from_proxmox_is_complete_and_provision_changes_nothing(pve, tmp_path, driver):
    for number, name in ((10, "k3s-server-1"), (20, "k3s-agent-1"), (21, "K3s-Spare")):
        add_node(pve, number, name)
    pve.requests = []
    pasted = {"address": f"https://127.0.0.1:{pve.port}/", "port": None}
    text = init(pve.platform | pasted | {"match": "k3s-*"}, tmp_path, CREDENTIALS)
    assert {request.method for request in pve.requests} == {"GET"}
    assert proxmox.SECRET not in text
    assert yaml.safe_load(text) == {
        "name": "k3s",
        "base_domain": "home.example",
        "distribution": "k3s",
        "networks": {
            "machine": "10.0.0.0/24",
            "gateway": "10.0.0.1",
            "nameservers": "10.0.0.2",
            "search": "home.example",
        },
        "nodes": [
            {"name": "k3s-agent-1", "role": "worker", "ip": "10.0.0.20", "mac": "bc:24:11:00:00:20"},
            {"name": "k3s-server-1", "role": "control_plane", "ip": "10.0.0.10", "mac": "bc:24:11:00:00:10"},
            {"name": "k3s-spare", "role": "worker", "ip": "10.0.0.21", "mac": "bc:24:11:00:00:21", "vm": "K3s-Spare"},
        ],
        "platform": pve.platform | {"bridge": "vmbr0", "vlan": 30},
        "security_groups": "none",
        "dhcp": "none",
        "sysctls": "external",
    }
    lines = text.splitlines()
    for key in ("name:", "base_domain:", "distribution:", "dhcp:"):
        assert lines[lines.index(next(line for line in lines if line.startswith(key))) - 1].startswith("# GUESS: ")
    assert "since their names say nothing: k3s-spare" in text
    driver.credentials = CREDENTIALS
    assert driver.provision("cluster.yml", sections=["dhcp", "security_groups", "sysctls"], inventory=[]).changes == []


def test_what_cannot_be_known_is_asked_and_the_answers_are_enough(pve, tmp_path):
    for vmid, name in enumerate(("alpha", "beta", "gamma"), 110):
        pve.add_vm(vmid, name, net0=f"virtio=BC:24:11:00:00:{vmid - 100},bridge=vmbr0")
    text = init(pve.platform | {"match": "*a"}, tmp_path, CREDENTIALS)
    assert "Which addresses do alpha, beta, gamma have?" in text
    assert "Can you fix this" not in text
    assert plan("cluster.yml", tmp_path).errors
    text = answered(text, name="okd", base_domain="example.com", machine="10.0.0.0/24")
    assert plan_text(tmp_path, text).errors == []


def test_a_machines_name_and_settings_stay_text(pve, tmp_path):
    add_node(pve, 10, "lab-master", searchdomain="x: {{ lookup('pipe', 'id') }}\n#")
    add_node(pve, 11, "lab-no")
    written = yaml.safe_load(init(pve.platform | {"match": "lab-*"}, tmp_path, CREDENTIALS))
    assert set(written) <= {
        "name",
        "base_domain",
        "networks",
        "nodes",
        "platform",
        "security_groups",
        "dhcp",
        "endpoints",
    }
    assert "{{" in written["networks"]["search"]


@pytest.mark.parametrize(
    ("change", "check", "text"),
    [
        ({"match": "okd-*"}, init_checks.NOTHING_MATCHES, "see nas"),
        ({"match": None}, init_checks.NO_MATCH, "day0_from"),
        ({"type": None}, init_checks.NO_PLATFORM, "proxmox"),
        ({"adress": "pve"}, input_keys.MISSPELT, "day0_from (adress) is unknown. Write `address`"),
        ({"password": "CANARY"}, input_keys.SECRET, "day0_from (password)"),
    ],
)
def test_a_wrong_source_is_an_error_and_nothing_is_written(pve, tmp_path, change, check, text):
    with pytest.raises(FindingError) as raised:
        init(pve.platform | {"match": "*"} | change, tmp_path, CREDENTIALS)
    error = raised.value.finding
    assert error.check == check
    assert text in f"{error.message} {error.fix}"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "content"), [("install-config.yaml", INSTALL_CONFIG), ("vars.yaml", HELPERNODE)])
def test_a_draft_from_a_file_gives_the_same_plan_and_holds_no_secret(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    (tmp_path / "site").mkdir()
    text = init(str(tmp_path / name), tmp_path / "site")
    assert "CANARY" not in text
    assert ("Is this a copy?" in text) == (name == "install-config.yaml")
    assert plan("cluster.yml", tmp_path / "site").json == plan(name, tmp_path).json


def test_the_installers_default_machine_network_gets_a_question(tmp_path):
    stated = yaml.safe_load(INSTALL_CONFIG)
    bare = {key: stated[key] for key in ("apiVersion", "baseDomain", "metadata")} | {"platform": {"none": {}}}
    for name, content in (("stated", stated), ("bare", bare)):
        folder = tmp_path / name
        folder.mkdir()
        (folder / "config.yaml").write_text(yaml.safe_dump(content))
        assert ("the installer takes 10.0.0.0/16" in init(str(folder / "config.yaml"), folder)) == (name == "bare")


def test_every_sample_plans_or_asks(reference, tmp_path):
    for sample in json.loads((reference / "samples/index.json").read_text())["files"]:
        folder = tmp_path / sample["file"]
        folder.mkdir()
        try:
            text = init(str(reference / "samples" / sample["file"]), folder)
        except FindingError:
            assert sample["verdict"] == "error", sample["file"]
            continue
        assert "example-password" not in text
        comments = " ".join(text.replace("#", " ").split())
        for finding in plan("cluster.yml", folder).errors:
            key = finding.subject.rpartition(".")[2]
            assert finding.fix in comments or f"# {key}: " in text or "Which addresses" in text, (
                sample["file"],
                finding,
            )


def test_a_draft_from_kubesprays_inventory_names_its_groups(tmp_path):
    addresses = {"node1": "10.0.0.10", "node2": "10.0.0.20"}
    groups = {
        "all": [*addresses],
        "kube_control_plane": ["node1"],
        "etcd": ["node1"],
        "kube_node": [*addresses],
        "calico_rr": [],
    }
    inventory = Inventory(groups, lambda host: {"ansible_host": addresses[host], "ansible_password": "CANARY"})
    text = answered(init("inventory", tmp_path, inventory=inventory), name="lab", base_domain="example.com")
    (tmp_path / "cluster.yml").write_text(text)
    planned = plan("cluster.yml", tmp_path, inventory)
    assert (planned.errors, "CANARY" in text, planned.cluster["distribution"]) == ([], False, "kubeadm")
    assert [(node["role"], *node["ip"]) for node in planned.cluster["nodes"]] == [
        ("control_plane", "10.0.0.10"),
        ("worker", "10.0.0.20"),
    ]


@pytest.mark.parametrize(("load_balancers", "offered"), [(["gate1"], "10.0.0.4"), (["gate1", "gate2"], "192.0.2.5")])
def test_the_address_of_the_only_load_balancer_is_offered_for_the_api(tmp_path, load_balancers, offered):
    addresses = {"okd-m0": "10.0.0.10", "okd-m1": "10.0.0.11", "gate1": "10.0.0.4", "gate2": "10.0.0.5"}
    groups = {"all": [*addresses], "masters": ["okd-m0", "okd-m1"], "lb": load_balancers}
    inventory = Inventory(groups, lambda host: {"ansible_host": addresses[host]})
    assert f"  # api: {offered}\n" in init("inventory", tmp_path, inventory=inventory)


@pytest.mark.parametrize("link", [False, True])
def test_an_existing_file_or_link_is_never_overwritten(tmp_path, link):
    (tmp_path / "source").write_text(INSTALL_CONFIG)
    if link:
        (tmp_path / "cluster.yml").symlink_to("nowhere")
    else:
        (tmp_path / "cluster.yml").write_text("mine")
    with pytest.raises(FindingError, match="never overwrites"):
        init(str(tmp_path / "source"), tmp_path)
    assert not (tmp_path / "nowhere").exists()
    assert link or (tmp_path / "cluster.yml").read_text() == "mine"
