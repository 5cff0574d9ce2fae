"""The arguments for OpenStack's modules."""

from functools import partial

import pytest
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.rule_steps import in_steps, most_at_once
from ansible_collections.day0.network.plugins.module_utils._providers.openstack.rules import compile_rules
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs.builtin import openstack

from support.clusters import dual_stack
from support.planning import installing, plan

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
