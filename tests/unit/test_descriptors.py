"""A provider is known through its descriptor alone."""

import ast
import re

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._batch.shipped import SHIPPED
from ansible_collections.day0.network.plugins.plugin_utils._description.schema import DESCRIPTION
from ansible_collections.day0.network.plugins.plugin_utils._engine.calls import provider_class
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs import registry

from lab.shell import CHECKOUT
from support.clusters import cluster
from support.planning import plan

# Descriptors; facts about distributions; and readers of other tools' files, which have those tools' words.
MAY_NAME_ONE = ("providers/builtin", "catalog", "description/readers")
ORDINARY_WORDS = {"host", "static", "bind"}  # these count only where a provider is compared with them
NAMES = {entry.name for entry in registry.PROVIDERS} | registry.PLATFORMS.keys() | registry.MODULES.keys()
NAMED = re.compile(rf"(?<![a-zA-Z])({'|'.join(NAMES - ORDINARY_WORDS - {'none'})})(?![a-z])")


def providers_named_in(source):
    """In names, imports and strings. Prose may say OpenStack or BIND."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        for field in ("id", "attr", "name", "module", "arg", "value"):
            if isinstance(text := getattr(node, field, None), str):
                found.update(NAMED.findall(text))
        if isinstance(node, ast.Compare) and "provider" in ast.unparse(node):
            found |= {inner.value for inner in ast.walk(node) if isinstance(inner, ast.Constant)} & ORDINARY_WORDS
    return found


def test_no_generic_file_names_a_provider():
    plugins = CHECKOUT / "plugins"
    paths = [
        path
        for folder in ("plugin_utils", "action", "lookup", "inventory")
        for path in (plugins / folder).rglob("*.py")
    ]
    generic = [path for path in paths if not str(path.parent).endswith(MAY_NAME_ONE)] + list(
        plugins.glob("module_utils/*.py")
    )
    assert len(generic) > 50
    assert {path.name: names for path in generic if (names := providers_named_in(path.read_text()))} == {}
    tasks = [*CHECKOUT.glob("roles/*/tasks/*"), *CHECKOUT.glob("playbooks/*")]
    assert [path.name for path in tasks if NAMED.search(path.read_text())] == []


@pytest.mark.parametrize(
    "line",
    ["x = {'kea': 1}", "from a.proxmox import b", "def nsx_rules(): ...", "y = s.provider in ('none', 'static')"],
)
def test_that_test_would_notice(line):
    assert providers_named_in(line)


def test_every_host_provider_is_sent_with_a_visit():
    assert set(SHIPPED) == {provider_class(name) for name, m in registry.MODULES.items() if m.runs_on != "controller"}


def test_every_module_has_a_descriptor_and_is_in_the_group_all():
    groups = yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())["action_groups"]
    assert (
        {path.stem for path in CHECKOUT.glob("plugins/modules/[a-z]*.py")}
        == set(registry.MODULES)
        == set(groups["all"])
    )


@pytest.mark.parametrize("section", registry.SECTIONS)
def test_every_key_is_taken_by_some_provider(section):
    taken = {key for entry in registry.providers_of(section) for key in entry.takes}
    assert taken == DESCRIPTION.keys[section].shape.keys.keys() - {"provider"}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"dns": {"provider": "dnsmasq", "host": "h", "url": "https://h"}}, "`dnsmasq` does not use `url`"),
        ({"dns": {"provider": "rfc2136", "address": "h", "host": "h"}}, "`rfc2136` does not use `host`"),
        (
            {"dns": {"host": "services"}},
            "is not set, so it is `external`, which does not use `host`; remove it, or set",
        ),
        ({"dhcp": {"provider": "pfsense", "url": "https://h", "boot_file": "x"}}, "does not use `boot_file`"),
        ({"platform": {"type": "vsphere", "bridge": "vmbr0"}}, "the platform `vsphere` does not use `bridge`"),
        ({"platform": {"cloud": "c"}}, "the platform `none` does not use `cloud`"),
        ({"nodes": [node | {"vm": "x"} for node in cluster()["nodes"]]}, "the platform `none` does not use `vm`"),
        ({"nodes": [node | {"vm": node["name"]} for node in cluster()["nodes"]], "platform": "proxmox"}, None),
        ({"distribution": "k3s", "manifests": "."}, "`k3s` does not use `manifests`"),
        ({"platform": {"cloud": "c"}, "dns": "designate"}, None),
        ({"dns": {"provider": "bind", "host": "h", "ttl": 60, "forwarders": "10.0.0.1"}}, None),
        ({"load_balancer": {"host": "h"}}, None),
    ],
)
def test_a_key_is_acted_on_or_reported(keys, said):
    warnings = [line for line in plan(cluster(**keys)).said("warn") if "input.unused_key" in line]
    assert [said in line for line in warnings] == ([True] if said else [])
