"""An install-config is refused where the installer would refuse it, and only there."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    input_addresses,
    input_keys,
    input_ranges,
    installer_files,
)

from support.input_findings import failed_checks, only, printed
from support.install_configs import bare_metal, config, with_config

PROXY = "http://198.51.100.8:3128"

MIRROR = {"source": "quay.io/openshift-release-dev/ocp-release", "mirrors": ["mirror.example.com:5000/ocp/release"]}


def bypassing(text):
    return {"proxy": {"httpProxy": PROXY, "noProxy": text}}


def joining(cidr):
    return {"networking": {"ovnKubernetesConfig": {"ipv4": {"internalJoinSubnet": cidr}}}}


@pytest.mark.parametrize(
    ("accepted", "refused", "check", "fields"),
    [
        (
            bypassing(".example.com,10.0.0.9/24,fd00::1"),
            bypassing("*.example.com"),
            installer_files.NO_PROXY_ITEM_WILDCARD,
            {"number": 1},
        ),
        (bypassing("*"), bypassing("a.example,*"), installer_files.NO_PROXY_ITEM_WILDCARD, {"number": 2}),
        (
            bypassing("a.example.,b.example\n"),
            bypassing("a.example, b.example"),
            installer_files.NO_PROXY_HAS_A_SPACE,
            {},
        ),
        (bypassing(""), bypassing("a.example,"), installer_files.NO_PROXY_ITEM_EMPTY, {"number": 2}),
        (bypassing("10.0.0.0/32"), bypassing("10.0.0.0/33"), installer_files.NO_PROXY_ITEM_INVALID, {"number": 1}),
        (bypassing("a.example"), bypassing("A.example"), installer_files.NO_PROXY_ITEM_INVALID, {}),
        (bypassing("a.example"), bypassing("a.example:5000"), installer_files.NO_PROXY_ITEM_INVALID, {}),
        (bypassing("a.example"), bypassing(["a.example"]), installer_files.NO_PROXY_IS_A_LIST, {}),
        ({"proxy": None}, {"proxy": {"noProxy": "a.example"}}, installer_files.PROXY_WITHOUT_URL, {}),
        (
            {"proxy": {"httpsProxy": "https://p.example"}},
            {"proxy": {"httpProxy": "https://p.example"}},
            installer_files.PROXY_SCHEME,
            {"schemes": ("http",)},
        ),
        (
            {"proxy": {"httpsProxy": "HTTP://p.example"}},
            {"proxy": {"httpsProxy": "p.example:3128"}},
            installer_files.PROXY_SCHEME,
            {},
        ),
        (
            {"proxy": {"httpProxy": "http://u:CANARY%23@x@p.example"}},
            {"proxy": {"httpProxy": "http://u:CANARY#@p.example"}},
            installer_files.PROXY_LOGIN,
            {},
        ),
        (
            {"imageDigestSources": [MIRROR | {"source": "quay.io"}]},
            {"imageDigestSources": [MIRROR | {"source": "ocp/release"}]},
            installer_files.INVALID_REPOSITORY,
            {},
        ),
        (
            {"imageDigestSources": [MIRROR]},
            {"imageDigestSources": [MIRROR | {"mirrors": ["mirror.example.com/ocp:4"]}]},
            installer_files.INVALID_REPOSITORY,
            {},
        ),
        (
            {"imageContentSources": [MIRROR]},
            {"imageContentSources": [MIRROR], "imageDigestSources": [MIRROR]},
            installer_files.BOTH_MIRROR_KEYS,
            {},
        ),
        (
            {"imageDigestSources": [MIRROR | {"sourcePolicy": "NeverContactSource"}]},
            {"imageDigestSources": [MIRROR | {"sourcePolicy": "Never"}]},
            installer_files.INVALID_CHOICE,
            {"key": "sourcePolicy"},
        ),
        (
            {"imageDigestSources": [{"source": "quay.io"}]},
            {"imageDigestSources": [{"source": "quay.io", "sourcePolicy": "NeverContactSource"}]},
            installer_files.POLICY_WITHOUT_MIRROR,
            {},
        ),
        (
            joining("100.70.0.0/21"),
            joining("100.70.0.0/22"),
            input_ranges.JOIN_SUBNET_TOO_SMALL,
            {"room": 1024, "prefix": 21},
        ),
        (
            {"networking": {"clusterNetworkMTU": 0}},
            {"networking": {"clusterNetworkMTU": 1300}},
            installer_files.MTU_OUTSIDE_AWS,
            {},
        ),
        (
            {"networking": {"networkType": "Calico", "clusterNetwork": [{"cidr": "10.128.0.0/14"}]}},
            {"networking": {"clusterNetwork": [{"cidr": "10.128.0.0/14"}]}},
            installer_files.NO_HOST_PREFIX,
            {},
        ),
        (
            {"networking": {"networkType": "Calico"}},
            {"networking": {"networkType": "Calico", **joining("100.70.0.0/16")["networking"]}},
            installer_files.OVN_CONFIG_WITHOUT_OVN,
            {},
        ),
        ({"publish": "External"}, {"publish": "Internal"}, installer_files.PUBLISH_NOT_SUPPORTED, {}),
        (
            {"platform": {"vsphere": {"vcenters": [{"server": "vc.example.com"}]}}},
            {"platform": {"vsphere": {"vcenters": [{"server": ""}]}}},
            input_keys.MISSING,
            {"key": "server"},
        ),
        (
            {"platform": bare_metal(loadBalancer={"type": "UserManaged"})},
            {"platform": bare_metal(loadBalancer={"type": "usermanaged"})},
            installer_files.INVALID_CHOICE,
            {"key": "type"},
        ),
        (
            {"platform": {"openstack": {"apiVIPs": [], "ingressVIPs": ["10.0.0.7"]}}},
            {"platform": bare_metal(apiVIPs=["192.0.2.5"]), "networking": {"machineNetwork": None}},
            input_addresses.DEFAULT_MACHINE_NETWORK,
            {"default": "10.0.0.0/16", "outside": ("192.0.2.5",)},
        ),
    ],
)
def test_each_rule_accepts_the_valid_form_and_refuses_the_other(tmp_path, accepted, refused, check, fields):
    assert with_config(tmp_path, config(**accepted)).errors == []
    planned = with_config(tmp_path, config(**refused))
    assert check in failed_checks(planned)
    assert fields.items() <= only(planned, check).fields.items()
    assert "CANARY" not in printed(planned)
