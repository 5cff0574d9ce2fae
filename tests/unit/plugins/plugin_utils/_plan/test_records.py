"""The DNS records of the plan."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import extras

from support.clusters import cluster, dual_stack
from support.planning import plan


def test_dual_stack_has_records_of_both_families():
    planned = plan(dual_stack(cluster(endpoints={"api": ["10.0.0.2", "fd00:10::2"], "ingress": "10.0.0.3"})))
    assert planned.records("api-int.okd.example.com") == [("A", "10.0.0.2"), ("AAAA", "fd00:10::2")]
    assert planned.records("worker0.okd.example.com") == [("A", "10.0.0.20"), ("AAAA", "fd00:10::20")]
    assert planned.records("0.2" + ".0" * 22 + ".0.1.0.0.0.0.d.f.ip6.arpa") == [("PTR", "worker0.okd.example.com")]
    assert planned.records("2.0.0.10.in-addr.arpa") == [("PTR", "api.okd.example.com")]
    assert planned.records("3.0.0.10.in-addr.arpa") == []


def test_ptr_records_reach_beyond_the_first_slash_24():
    description = cluster(networks={"machine": "10.0.0.0/22"})
    description["nodes"][-1]["ip"] = "10.0.3.0"
    assert plan(description).records("0.3.0.10.in-addr.arpa") == [("PTR", "worker0.okd.example.com")]


@pytest.mark.parametrize(("version", "count"), [("4.3", 3), ("4.4", 0), (None, 0)])
def test_only_early_releases_get_etcd_records(version, count):
    assert len(plan(cluster(version=version)).records("_etcd-server-ssl._tcp.okd.example.com")) == count


@pytest.mark.parametrize(
    ("kind", "value", "planned_value"),
    [("cname", "Api.okd.example.com.", "api.okd.example.com"), ("SRV", "01  2 3 A.example.", "1 2 3 a.example")],
)
def test_an_extra_record_is_planned_in_its_usual_spelling(kind, value, planned_value):
    planned = plan(cluster(extra_records=[{"name": "registry", "type": kind, "value": value}]))
    assert planned.records("registry.okd.example.com") == [(kind.upper(), planned_value)]


@pytest.mark.parametrize(
    ("name", "kind", "value", "check"),
    [
        ("api", "A", "10.0.0.9", extras.RECORD_ALREADY_PLANNED),
        ("x", "TXT", 'a" b', extras.RECORD_TXT_INVALID),
        ("x", "AAAA", "10.0.0.9", extras.RECORD_OF_OTHER_FAMILY),
        ("x", "SRV", "0 0 65536 a.example", extras.RECORD_SRV_INVALID),
    ],
)
def test_an_unusable_extra_record_is_an_error(name, kind, value, check):
    (error,) = plan(cluster(extra_records={"name": name, "type": kind, "value": value})).errors
    assert error.check is check
