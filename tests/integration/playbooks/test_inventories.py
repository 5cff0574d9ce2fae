"""Inventories that are laid out as kubespray's and k3s-ansible's samples are, read by each supported Ansible."""

import json

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from lab.shell import CACHE
from support.playbooks import play

pytestmark = [pytest.mark.ansible, pytest.mark.usefixtures("lab")]
PROGRAMS = [CACHE / f"{environment}/bin/ansible-playbook" for environment in ("core2.16", "core2.22")]
KUBESPRAY = {
    "hosts.ini": """
[kube_control_plane]
node1 ansible_host=198.51.100.11 ip=192.0.2.11 etcd_member_name=etcd1
node2 ansible_host=198.51.100.12 ip=192.0.2.12 etcd_member_name=etcd2
node3 ansible_host=198.51.100.13 ip=192.0.2.13 etcd_member_name=etcd3
[etcd:children]
kube_control_plane
[kube_node]
node4 ansible_host=198.51.100.14 ip=192.0.2.14
""",
    "group_vars/all/all.yml": """
kube_network_plugin: flannel
kube_service_addresses: "{{ from_a_role }}"
kube_apiserver_ip: "{{ kube_service_addresses | a_filter_of_another_collection }}"
""",
    "group_vars/k8s_cluster/k8s-cluster.yml": """
kube_network_plugin: cilium
site_prefix: 10.1
kube_pods_subnet: "{{ site_prefix }}.0.0/16"
kube_network_node_prefix: 25
kube_apiserver_port: 6443
""",
}
K3S = """
k3s_cluster:
  children:
    server: {hosts: {192.0.2.11: null, 192.0.2.12: null, 192.0.2.13: null}}
    agent: {hosts: {192.0.2.14: null}}
  vars:
    token: CANARY
    api_endpoint: "{{ hostvars[groups['server'][0]].ansible_host | default(groups['server'][0]) }}"
    server_config_yaml: |
      token: CANARY
      cluster-cidr: 10.1.0.0/16
"""


def planned(folder, program, files, distribution, **groups):
    """Plan with an inventory of these files. Return the plan's cluster, and the subjects of the warnings."""
    for name, text in files.items():
        (folder / "inventory" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "inventory" / name).write_text(text)
    description = {"name": "k", "base_domain": "example.com", "distribution": distribution}
    description |= {"networks": {"machine": "192.0.2.0/24", "admin": "192.0.2.1"}, "nodes": {"groups": groups}}
    if distribution == "kubeadm":
        description["networks"]["service"] = "10.2.0.0/16"  # the inventory's needs a role of kubespray
    played = play("plan", folder, "-i", f"inventory/{next(iter(files))}", description=description, program=program)
    document = (played.folder / "plan.json").read_text()
    assert "CANARY" not in played.output + document
    cluster = json.loads(document)["cluster"]
    assert [node["ip"] for node in cluster["nodes"]] == [[f"192.0.2.{number}"] for number in (11, 12, 13, 14)]
    assert (cluster["endpoints"]["api"], cluster["providers"]["load_balancer"]) == (["192.0.2.11"], "none")
    return cluster, [finding["subject"] for finding in played.report["findings"] if finding["status"] == "warn"]


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.parts[-3])
def test_kubesprays_variables_are_read_through_its_groups(tmp_path, program):
    groups = {"control_plane": "kube_control_plane", "worker": "kube_node", "etcd": "etcd"}
    cluster, warned_of = planned(tmp_path, program, KUBESPRAY, "kubeadm", **groups)
    assert (cluster["cni"], cluster["networks"]["pod"]) == ("cilium", [{"cidr": "10.1.0.0/16", "host_prefix": 25}])
    assert warned_of == []


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.parts[-3])
def test_k3s_ansibles_variables_are_read(tmp_path, program):
    cluster, warned_of = planned(tmp_path, program, {"hosts.yml": K3S}, "k3s", control_plane="server", worker="agent")
    assert (cluster["networks"]["pod"][0]["cidr"], warned_of) == ("10.1.0.0/16", [])


LOCKED = VaultLib().encrypt("kube_network_plugin: cilium", VaultSecret(b"unknown")).decode()
BROKEN = "token: CANARY\nkube_network_plugin: [cilium\n"


def errors_with(folder, files, *options, program=PROGRAMS[-1]):
    """Return the printed errors of a plan for kubespray's inventory with these files added."""
    for name, text in {"hosts.ini": KUBESPRAY["hosts.ini"], **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    description = {"name": "k", "base_domain": "example.com", "distribution": "kubeadm"}
    description["networks"] = {"machine": "192.0.2.0/24"}
    description["nodes"] = {"groups": {"control_plane": "kube_control_plane", "worker": "kube_node"}}
    played = play("plan", folder, "-i", "hosts.ini", *options, description=description, succeeds=False, program=program)
    assert "CANARY" not in played.output
    (report,) = played.folder.rglob("report.json")
    errors = [finding for finding in json.loads(report.read_text())["findings"] if finding["status"] == "fail"]
    return "\n".join(f"{error['message']} {error['fix']}" for error in errors)


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.parts[-3])
def test_one_run_names_a_broken_group_vars_file_and_each_skipped_inventory(tmp_path, program):
    files = {"group_vars/k8s_cluster/net.yml": BROKEN, "more.ini": "[kube_node\nnode5\n"}
    text = errors_with(tmp_path, files, "-i", "more.ini", "-i", "gone.ini", program=program)
    assert "group_vars/k8s_cluster/net.yml, which holds variables of" in text
    assert "could not read the inventory" in text
    assert [name for name in ("hosts.ini", "more.ini", "gone.ini") if name in text] == ["more.ini", "gone.ini"]


def test_a_broken_host_vars_file_is_an_error_that_names_it(tmp_path):
    assert "host_vars/node4.yml, which holds variables of" in errors_with(tmp_path, {"host_vars/node4.yml": BROKEN})


def test_encrypted_variables_and_an_address_from_facts_are_errors(tmp_path):
    hosts = KUBESPRAY["hosts.ini"].replace("192.0.2.14", "'{{ a_fact }}'")
    text = errors_with(tmp_path, {"group_vars/k8s_cluster/locked.yml": LOCKED, "hosts.ini": hosts})
    assert "--ask-vault-pass" in text
    assert "inventory host node4" in text
