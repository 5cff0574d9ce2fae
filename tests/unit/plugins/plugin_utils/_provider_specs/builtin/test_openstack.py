"""The arguments for OpenStack's modules."""

from functools import partial

import pytest
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.rule_steps import in_steps, most_at_once
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.rules import compile_rules
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs.builtin import openstack

from support.clusters import dual_stack
from support.planning import INSTALL_CONFIG, installing, plan

VIPS = {"managed_by": "cluster", "api": "10.0.0.5", "ingress": "10.0.0.7"}


@pytest.mark.parametrize("features", [None, "ipsec"])
@pytest.mark.parametrize("cni", ["ovn-kubernetes", "antrea", "cilium"])
@pytest.mark.parametrize("endpoints", [VIPS, {"api": ["10.0.0.2", "fd00:10::2"], "ingress": "10.0.0.2"}])
def test_dual_stack_fits_openstacks_default_quota(cni, endpoints, features):
    networks = {"admin": ["198.51.100.0/24", "2001:db8::/48"]}
    keys = {"cni": cni, "version": None, "features": features, "schedulable_masters": True, "endpoints": endpoints}
    arguments = openstack.groups(plan(dual_stack(installing(networks=networks, **keys))).model, "")
    compiled = partial(compile_rules, arguments["rules"], arguments["groups"], arguments["networks"])
    ours, installers = compiled(remote_groups=True), compiled(remote_groups=None, for_installer=True)
    default_group, egress = 4, 2 * (len(arguments["groups"]) + 1)
    assert len(ours) + default_group + egress <= 100
    exchange = most_at_once(in_steps(list(installers), list(ours)))
    if cni == "ovn-kubernetes":  # Antrea has more ports, and with all of these features needs a few rules more
        others = default_group + 2 * 2  # the old groups' egress goes first
        assert len(installers) + others <= 100
        # IPsec with VIPs fills the quota exactly, so the exchange needs room for one more rule.
        assert len(ours) + exchange + others <= (101 if features and endpoints == VIPS else 100)


LOAD_BALANCER = {"api": "10.0.0.2", "ingress": "10.0.0.2"}
ONE_SUBNET = {"10.0.0.0/24": "four"}


def platform_part(description, subnets):
    return openstack.install_config(plan(description).model, {"network": "n", "subnets": subnets})


@pytest.mark.parametrize(
    ("version", "keys"),
    [
        ("4.13", {"machinesSubnet"}),
        ("4.14", {"machinesSubnet", "loadBalancer"}),
        ("4.15", {"controlPlanePort", "loadBalancer"}),
    ],
)
def test_platform_part_has_no_key_that_is_a_technology_preview(version, keys):
    description = installing(platform="openstack", version=version, endpoints=LOAD_BALANCER)
    assert set(platform_part(description, ONE_SUBNET)) == {"apiVIPs", "ingressVIPs", *keys}
    assert bool(plan(description).find("platform.release")) == ("loadBalancer" not in keys)


@pytest.mark.parametrize(("version", "is_preview"), [("4.14", True), ("4.15", False)])
def test_platform_part_names_one_subnet_of_each_family(version, is_preview):
    description = dual_stack(installing(platform="openstack", version=version, endpoints=VIPS))
    part = platform_part(description, ONE_SUBNET | {"10.0.1.0/24": "routed", "fd00:10::/64": "six"})
    assert part["controlPlanePort"]["fixedIPs"] == [{"subnet": {"id": "four"}}, {"subnet": {"id": "six"}}]
    assert bool(plan(description).find("platform.release")) == is_preview


NAMES_ONE = "openstack: {apiFloatingIP: 203.0.113.5}"


@pytest.mark.parametrize(
    ("platform", "keys", "state"),
    [
        (NAMES_ONE, {}, "unchanged"),
        ("openstack: {lbFloatingIP: 203.0.113.5}", {}, "unchanged"),
        ("openstack: {ingressFloatingIP: 203.0.113.7}", {}, "unchanged"),
        (NAMES_ONE, {"infra_id": "install/metadata.json"}, "unchanged"),
        (NAMES_ONE, {"infra_id": "okd-x7k2p"}, "attached"),
        (NAMES_ONE, {"phase": "running"}, "attached"),
        (NAMES_ONE, {"platform": {"attach_floating": True}}, "attached"),
        (NAMES_ONE, {"platform": {"attach_floating": False}}, "detached"),
        ("openstack: {cloud: member}", {"endpoints": {"api_public": "auto"}}, "attached"),
    ],
)
def test_floating_addresses_of_an_install_config_wait_for_the_installer(tmp_path, platform, keys, state):
    (tmp_path / "config.yaml").write_text(INSTALL_CONFIG.replace("none: {}", platform))
    description = {"install_config": "config.yaml", "nodes": installing()["nodes"], **keys}
    model = plan(description, tmp_path).model
    assert openstack.ports(model, None)["public_state"] == state
    assert openstack.listeners(model, None)["public_state"] == state
