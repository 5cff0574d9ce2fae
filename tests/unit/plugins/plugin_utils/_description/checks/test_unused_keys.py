"""A key that nothing acts on gets a warning."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import input_keys

from support.clusters import cluster
from support.input_findings import only
from support.planning import plan


@pytest.mark.parametrize(
    ("keys", "codes"),
    [
        ({"distribution": "rke2", "sysctls": None}, []),
        ({"distribution": "rke2", "sysctls": "external"}, ["input.unused_key"]),
        ({"sysctls": None}, ["platform.offload"]),
    ],
)
def test_the_offload_workaround_gets_a_warning_where_it_does_nothing(keys, codes):
    planned = plan(cluster(platform={"type": "vsphere", "offload_workaround": True}, **keys))
    assert [(finding.status, finding.code) for finding in planned.findings] == [("warn", code) for code in codes]


def test_the_warning_names_the_provider_that_does_not_use_a_key_of_the_platform():
    description = cluster(
        platform={"type": "vsphere", "offload_workaround": True}, distribution="rke2", sysctls="external"
    )
    fields = only(plan(description), input_keys.UNUSED_BY_PROVIDER).fields
    assert (fields["section"], fields["provider"], fields["key"]) == ("sysctls", "external", "offload_workaround")
