"""Each module's documented example, run by ansible-playbook. On a host, it runs under the oldest Python we claim."""

import importlib

import pytest
import yaml

from integration.contract.benches.base import HostBench
from integration.contract.topics import Topic, topic
from lab import hosts
from lab.shell import CACHE
from support.playbooks import play

pytestmark = topic(Topic.EXAMPLE)

READERS = {
    "openstack_ports": "openstack_rules_info",
    "proxmox_firewall": "proxmox_rules_info",
    "nsx_firewall": "nsx_rules_info",
}


def example(module):
    (task,) = yaml.safe_load(
        importlib.import_module(f"ansible_collections.day0.network.plugins.modules.{module}").EXAMPLES
    )
    return task


def test_documented_example_changes_once_and_then_nothing(bench, tmp_path):
    if bench.variant == "-fakepve":
        pytest.skip("the examples use an API token, which our double takes")
    variables, options = bench.example_settings()
    tasks = [example(bench.module) | {"register": name} for name in ("first", "second")]
    expected = ["first is changed", "second is not changed"]
    reader = READERS.get(bench.module)
    if reader:
        tasks.append(example(reader) | {"register": "read"})
        expected += ["read is not changed", "'master0' in read.facts.filters"]
    where, inventory = "localhost", ()
    if isinstance(bench, HostBench):
        where, inventory = bench.host.name, ("-i", hosts.INVENTORY)
        variables["ansible_python_interpreter"] = bench.host.add_python(CACHE / "python3.9")
    site = {
        "hosts": where,
        "gather_facts": False,
        "vars": variables,
        "module_defaults": {"group/day0.network.all": options},
        "tasks": [*tasks, {"ansible.builtin.assert": {"that": expected}}],
    }
    (tmp_path / "site.yml").write_text(yaml.safe_dump([site]))
    assert play("site.yml", tmp_path, *inventory).changed == 1
