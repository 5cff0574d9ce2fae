"""The generic code knows a provider through its spec alone."""

import ast
import re

import pytest
from ansible_collections.day0.network.plugins.module_utils._batch.shipped import SHIPPED
from ansible_collections.day0.network.plugins.module_utils._core.checks import input_keys
from ansible_collections.day0.network.plugins.plugin_utils._description.schema import DESCRIPTION
from ansible_collections.day0.network.plugins.plugin_utils._engine.calls import provider_class
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs import registry

from lab.shell import CHECKOUT
from support.clusters import cluster
from support.planning import plan

# The specs; the two catalogues; and readers of other tools' files, which have those tools' words.
MAY_NAME_ONE = ("_provider_specs/builtin", "_catalog", "_core/checks", "_description/readers")
ORDINARY_WORDS = {"host", "static", "bind"}  # these count only where a provider is compared with them
NAMES = {provider.name for provider in registry.PROVIDERS} | registry.PLATFORMS.keys() | registry.MODULES.keys()
NAMED = re.compile(rf"(?<![a-zA-Z])({'|'.join(NAMES - ORDINARY_WORDS - {'none'})})(?![a-z])")


def providers_named_in(source):
    """Return the providers in a file's names, imports and strings. Prose may say OpenStack or BIND."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        for field in ("id", "attr", "name", "module", "arg", "value"):
            text = getattr(node, field, None)
            if isinstance(text, str):
                found.update(NAMED.findall(text))
        if isinstance(node, ast.Compare) and "provider" in ast.unparse(node):
            found |= {inner.value for inner in ast.walk(node) if isinstance(inner, ast.Constant)} & ORDINARY_WORDS
    return found


def generic_files():
    """Return the Python files that must work the same for every provider."""
    paths = []
    for folder in ("plugin_utils", "action", "lookup", "inventory", "module_utils/_core"):
        paths += (CHECKOUT / "plugins" / folder).rglob("*.py")
    return [path for path in paths if not str(path.parent).endswith(MAY_NAME_ONE)]


def test_no_generic_file_names_a_provider():
    named = {str(path.relative_to(CHECKOUT)): providers_named_in(path.read_text()) for path in generic_files()}
    assert len(named) > 50
    assert {path: names for path, names in named.items() if names} == {}


def test_no_task_or_playbook_names_a_provider():
    paths = [*CHECKOUT.glob("roles/*/tasks/*"), *CHECKOUT.glob("playbooks/*")]
    assert paths
    assert [path.name for path in paths if NAMED.search(path.read_text())] == []


@pytest.mark.parametrize(
    "line",
    ["x = {'kea': 1}", "from a.proxmox import b", "def nsx_rules(): ...", "y = s.provider in ('none', 'static')"],
)
def test_a_providers_name_is_found_in_each_kind_of_code(line):
    assert providers_named_in(line)


def test_every_module_has_a_spec():
    assert {path.stem for path in CHECKOUT.glob("plugins/modules/[a-z]*.py")} == set(registry.MODULES)


def test_every_provider_has_a_summary_for_its_roles_readme():
    assert [provider.name for provider in registry.PROVIDERS if not provider.summary] == []


def test_every_host_provider_is_sent_to_hosts():
    assert set(SHIPPED) == {provider_class(name) for name, m in registry.MODULES.items() if m.runs_on != "controller"}


@pytest.mark.parametrize("section", registry.SECTIONS)
def test_every_key_is_taken_by_some_provider(section):
    taken = set().union(*(provider.takes for provider in registry.providers_of(section)))
    assert taken == DESCRIPTION.keys[section].shape.keys.keys() - {"provider"}


@pytest.mark.parametrize(
    ("keys", "check", "fields"),
    [
        (
            {"dns": {"provider": "dnsmasq", "host": "h", "url": "https://h"}},
            input_keys.UNUSED_BY_PROVIDER,
            {"provider": "dnsmasq", "key": "url"},
        ),
        (
            {"dns": {"provider": "rfc2136", "address": "h", "host": "h"}},
            input_keys.UNUSED_BY_PROVIDER,
            {"provider": "rfc2136", "key": "host"},
        ),
        ({"dns": {"host": "services"}}, input_keys.UNUSED_BY_DEFAULT_PROVIDER, {"provider": "external", "key": "host"}),
        (
            {"dhcp": {"provider": "pfsense", "url": "https://h", "boot_file": "x"}},
            input_keys.UNUSED_BY_PROVIDER,
            {"key": "boot_file"},
        ),
        (
            {"platform": {"type": "vsphere", "bridge": "vmbr0"}},
            input_keys.UNUSED_BY_PLATFORM,
            {"platform": "vsphere", "key": "bridge"},
        ),
        ({"platform": {"cloud": "c"}}, input_keys.UNUSED_BY_PLATFORM, {"platform": "none", "key": "cloud"}),
        (
            {"nodes": [node | {"vm": "x"} for node in cluster()["nodes"]]},
            input_keys.UNUSED_BY_PLATFORM,
            {"platform": "none", "key": "vm"},
        ),
        (
            {"distribution": "k3s", "manifests": "."},
            input_keys.UNUSED_BY_DISTRIBUTION,
            {"distribution": "k3s", "key": "manifests"},
        ),
    ],
)
def test_a_key_that_no_chosen_spec_takes_is_reported(keys, check, fields):
    planned = plan(cluster(**keys))
    (warning,) = planned.find("input.unused_key", status="warn")
    assert planned.find(check, **fields) == [warning]


@pytest.mark.parametrize(
    "keys",
    [
        {"nodes": [node | {"vm": node["name"]} for node in cluster()["nodes"]], "platform": "proxmox"},
        {"platform": {"cloud": "c"}, "dns": "designate"},
        {"dns": {"provider": "bind", "host": "h", "ttl": 60, "forwarders": "10.0.0.1"}},
        {"load_balancer": {"host": "h"}},
    ],
)
def test_a_key_that_a_chosen_spec_takes_is_not_reported(keys):
    assert plan(cluster(**keys)).find("input.unused_key") == []
