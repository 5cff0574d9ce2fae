"""Unknown keys, and values that are still templates."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import input_keys, input_values
from ansible_collections.day0.network.plugins.module_utils._core.findings import group_findings

from support.clusters import cluster
from support.input_findings import failed_checks, only, printed
from support.input_samples import HEAD
from support.planning import plan, plan_text


def test_a_misspelt_key_of_the_description_is_an_error(tmp_path):
    error = only(plan_text(tmp_path, "basedomain: a\n" + HEAD), input_keys.MISSPELT)
    assert (error.subject, error.fields) == (
        f"{tmp_path}/cluster.yml line 1 (basedomain)",
        {"suggestion": "base_domain"},
    )


def test_a_secret_in_the_description_is_an_error_that_does_not_quote_it():
    planned = plan(cluster(platform={"type": "vsphere", "password": "CANARY"}))
    assert failed_checks(planned) == [input_keys.SECRET]
    assert "CANARY" not in printed(planned)


@pytest.mark.parametrize(
    ("key", "fix"),
    [
        ("workers", "List the machines under `nodes`"),
        ("Masters", "List the machines under `nodes`"),
        ("gateway", "Move the key under the section networks"),
        ("domain", "Write `base_domain`"),
        ("netwroks", "Write `networks`"),
        ("monitoring", "Use one of these keys"),
    ],
)
def test_the_fix_for_an_unknown_key_says_what_was_probably_meant(key, fix):
    (error,) = plan(cluster() | {key: "x"}).errors
    assert (error.code, error.key) == ("input.unknown_key", key)
    assert error.fix.startswith(fix)


def with_reason(reason):
    return cluster(extra_flows={"protocol": "icmp", "sources": "admin", "destinations": "nodes", "reason": reason})


def test_a_flows_reason_may_look_like_a_placeholder():
    planned = plan(with_reason("for <b>ops</b>, ${5} a month"))
    assert (planned.errors, planned.json["flows"][-1]["reason"]) == ([], "for <b>ops</b>, ${5} a month")
    assert failed_checks(plan(with_reason("{{ why }}"))) == [input_values.TEMPLATE]


@pytest.mark.parametrize(
    ("file", "checks"),
    [
        ("http://10.0.0.2/boot.ipxe?mac=${net0/mac}&id=${uuid:hexhyp}", []),
        ("${BOOT_FILE}", [input_values.TEMPLATE]),
        ('a",b', [input_values.NOT_A_BOOT_FILE]),
    ],
)
def test_a_boot_file_may_hold_only_ipxes_own_settings(file, checks):
    assert failed_checks(plan(cluster(dhcp={"provider": "dnsmasq", "host": "services", "boot_file": file}))) == checks


@pytest.mark.parametrize(
    "keys",
    [{"mac": "zz:{0}"}, {"ip": "10.0.0.256"}, {"name": "bad_{0}"}, {"mac": "01:00:00:00:00:{0:02}"}, {"mca": ""}],
)
def test_one_mistake_in_many_nodes_is_printed_once_with_every_subject(keys):
    workers = []
    for number in range(50):
        wrong = {key: value.format(number) for key, value in keys.items()}
        workers.append({"name": f"w{number}", "role": "worker", **wrong})
    (error,) = group_findings(plan(cluster(nodes=[*cluster(workers=0)["nodes"], *workers])).errors)
    assert len(error.subjects) == 50
