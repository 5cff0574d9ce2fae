"""Simulated nodes prove the pools and the filters on the way, before any node exists."""

import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks import (
    verify_addresses,
    verify_endpoints,
    verify_nodes,
)
from ansible_collections.day0.network.plugins.module_utils._probes.arguments import DEFAULT_TIMEOUTS

from lab import hosts
from support.clusters import node
from support.handmade import DNSMASQ, HAPROXY, NODES, described, names_and_leases, pools
from support.paths import assert_ready, failed_steps
from support.planning import INSTALL_CONFIG
from support.playbooks import play
from support.recordings import run_and_record

pytestmark = pytest.mark.rehearse


def test_recorded_rehearsal_from_a_host_that_serves_nothing_is_ready_and_leaves_nothing(site, driver):
    before = site.traces()
    assert_ready(run_and_record("rehearsal", driver.rehearse, described(probe="services2")))
    assert_leases_were_returned(site, before)


def assert_leases_were_returned(site, traces_before):
    assert site.traces() == traces_before
    journal = site.services.sh("journalctl --unit dnsmasq --since -1min")
    assert all(f"{kind}(eth0) 10.0.0.11 {NODES[2]['mac']}" in journal for kind in ("DHCPACK", "DHCPRELEASE"))


@pytest.mark.parametrize("probe", ["services", None])
def test_a_healthy_network_is_ready_and_nothing_is_left(site, driver, probe):
    before = site.traces()
    run = driver.rehearse(described(probe=probe))
    assert_ready(run)
    assert_leases_were_returned(site, before)


@pytest.mark.parametrize(
    ("old", "new", "step", "check", "fields"),
    [
        (
            r"(\d):22623 check",
            r"\1:22624 check",
            "configuration",
            verify_endpoints.POOL_WRONG_PORT,
            {"subjects": "tcp/22623", "found": "22624"},
        ),
        (
            "  server master1 .*:6443.*",
            "",
            "api",
            verify_endpoints.POOL_LACKS_NODES,
            {"subjects": "tcp/6443", "nodes": ["master1"]},
        ),
        (
            "(:22623) check",
            r"\1",
            "configuration",
            verify_endpoints.NO_HEALTH_CHECK,
            {"subjects": "tcp/22623", "nodes": ["bootstrap", "master0", "master1", "master2"]},
        ),
        (
            "(:443 check)",
            r"\1 send-proxy",
            "ingress",
            verify_endpoints.POOL_SENDS_BAD_REQUESTS["proxy_header"],
            {"subjects": "tcp/443"},
        ),
    ],
    ids=["wrong port", "missing member", "no health check", "PROXY"],
)
def test_broken_pool_is_found_without_a_login_on_the_load_balancer(site, driver, old, new, step, check, fields):
    site.edit(HAPROXY, old, new)
    run = driver.rehearse(described(probe="services2"), inventory=["services2"])
    assert (run.verdict, run.first_broken) == ("not_ready", {step})
    run.one(check, **fields)


@pytest.mark.parametrize("speed", [4, pytest.param(1, marks=pytest.mark.slow)])
def test_load_balancer_of_openshifts_documentation_is_ready(site, driver, short_timeouts, speed):
    """That one checks every ten seconds, and has bootstrap as a backup. It and our waits run faster by one factor."""
    for name in ("health_check", "pool_change", "pool_total"):
        short_timeouts[name] = DEFAULT_TIMEOUTS[name] / speed
    site.serve(
        haproxy=pools(timing=f"inter {10_000 // speed}ms fall 2 rise 3").replace(
            "retries 1", "retries 3\n  option redispatch"
        )
    )
    site.edit(HAPROXY, "(server bootstrap .*)", r"\1 backup")
    assert_ready(driver.rehearse(described()))


def test_simulated_nodes_cross_the_firewall_of_their_own_host(site, driver):
    site.services.install("ufw")
    site.services.sh("ufw default allow incoming; ufw deny from 10.0.0.8/29 to any port 53; ufw --force enable")
    try:
        verified, rehearsed = driver.verify(described()), driver.rehearse(described())
    finally:
        site.services.sh("ufw --force reset")
    assert any(line.startswith("master0 resolvers") and "did not cross" in line for line in verified.steps("not_seen"))
    broken = {step for step in failed_steps(rehearsed) if step.endswith(" resolvers")}
    assert broken == {f"{name} resolvers" for name in ("bootstrap", "master0", "master1", "master2")}


@pytest.mark.parametrize(
    ("rule", "lost"),
    [("tcp dport 10250", "tcp/10250"), ("udp dport 67", "udp/67"), ("udp length > 1400", None)],
)
def test_a_switch_that_filters_what_stays_inside_the_probe_host_is_never_ready(site, driver, rule, lost):
    site.filter("switch", "forward", f"{rule} drop")
    run = driver.rehearse(described())
    assert run.verdict == "unproven"
    if lost:
        assert any(lost in finding["fields"]["services"] for finding in run.find(verify_nodes.BLOCKED_VIA_GATEWAY))
    else:
        run.one(verify_nodes.SMALL_MTU_VIA_GATEWAY)


@pytest.mark.parametrize(("last", "lacking"), [(None, 6), (153, 2), (170, 0)], ids=["missing", "full", "roomy"])
def test_machines_without_reservations_need_a_pool(site, driver, tmp_path, last, lacking):
    """The description is only an install-config, in which the nodes hold the VIPs."""
    platform = {"vsphere": {"apiVIPs": ["10.0.0.5"], "ingressVIPs": ["10.0.0.7"]}}
    (tmp_path / "config.bak").write_text(yaml.safe_dump(yaml.safe_load(INSTALL_CONFIG) | {"platform": platform}))
    pool = f"dhcp-range=10.0.0.150,10.0.0.{last},86400\nno-ping\n" if last else ""
    site.serve(names_and_leases([]) + pool)
    site.edit(DNSMASQ, "(api.*),10.0.0.2", r"\1,10.0.0.5")
    site.edit(DNSMASQ, "(apps.*)/10.0.0.2", r"\1/10.0.0.7")
    before, run = site.traces(), driver.rehearse({"install_config": "config.bak"})
    assert sum("the pool is full, or there is none" in line for line in run.steps("failed")) == lacking
    assert site.traces() == before
    if not lacking:
        assert run.errors == []
        run.one(verify_endpoints.REACHES_BACKEND, subjects="10.0.0.5", port=22623)
        run.one(verify_endpoints.REACHES_BACKEND, subjects="10.0.0.7", port=443)


@pytest.mark.slow
def test_large_cluster_is_simulated_in_batches(site, driver, short_timeouts):
    short_timeouts.update(connect=3, dns=5, http=6, packet=1, dhcp_offer=4.5)  # so many nodes keep the lab busy
    nodes = [*NODES, *(node(f"more{index}", "worker", 100 + index) for index in range(24))]
    site.serve(names_and_leases(nodes), pools(nodes).replace("balance source", "balance roundrobin"))
    site.edit(HAPROXY, "  server more23 .*:443.*", "")
    before, run = site.traces(), driver.rehearse(described(nodes=nodes))
    assert run.one(status="fail") == run.one(verify_endpoints.POOL_LACKS_NODES, subjects="tcp/443", nodes=["more23"])
    assert (run.steps("not_seen"), site.traces()) == ([], before)


def test_static_addresses_of_both_families_are_ready(site, driver):
    description = described(dhcp="static", networks={"machine": ["10.0.0.0/24", "fd00:10::/64"]})
    description["networks"] |= {"pod": ["10.128.0.0/14", "fd01::/48"], "service": ["172.30.0.0/16", "fd02::/112"]}
    description["networks"]["ntp"] = hosts.GATEWAY
    description["nodes"] = [entry | {"ip": [entry["ip"], f"fd00:10::{entry['ip'][7:]}"]} for entry in NODES]
    site.edit(DNSMASQ, r"(host-record=(?:boot|master|worker).*,10.0.0.(\d+))", r"\1,fd00:10::\2")
    assert_ready(driver.rehearse(description))


def test_playbook_prints_its_verdict_first_and_strict_needs_ready(site, tmp_path):
    def run_playbook(playbook, *options, **more):
        return play(playbook, tmp_path, "-i", hosts.INVENTORY, *options, description=described(), **more)

    unproven = run_playbook("verify", "-e", "day0_strict=true", succeeds=False)
    assert (unproven.report["verdict"], len(unproven.errors)) == ("unproven", 1)
    assert "passes only with `ready`" in unproven.errors[0]
    assert "UNPROVEN. verify of okd.example.com: " in unproven.output
    assert "Not checked" not in unproven.output.partition("The install")[0]
    preview = run_playbook("rehearse", "--check", succeeds=False)
    assert preview.report["verdict"] == "unproven"
    ready = run_playbook("rehearse")
    assert "READY. rehearse of okd.example.com: 71 of 71 steps working" in ready.output
    assert ready.changed == 0


def test_a_rehearsal_does_not_advise_a_rehearsal(site, driver, tmp_path):
    (tmp_path / "config.bak").write_text(INSTALL_CONFIG)
    site.serve(names_and_leases([]) + "dhcp-range=10.0.0.150,10.0.0.170,86400\nno-ping\n")
    run = driver.rehearse({"install_config": "config.bak"})
    assert "List `nodes`" in run.one(verify_endpoints.NO_BACKEND_YET["unlisted"])["fix"]
    mistyped = driver.rehearse(described(probe="servces2"))
    mistyped.one(verify_nodes.HOST_MISSPELLED, host="servces2", suggestion="services2")
    assert "network.rehearse" not in str(run.findings("skipped") + mistyped.findings("skipped"))


def test_an_offer_must_reach_the_node_at_its_own_address(site, driver):
    site.services.sh("ip route add 10.0.0.16/28 via 10.0.0.123")
    run = driver.rehearse(described(probe="services2"))
    assert run.subjects(verify_addresses.NO_OFFER) == ["worker0", "worker1"]


PXE = """enable-tftp
tftp-root=/srv/tftp
dhcp-match=set:efi,option:client-arch,7
dhcp-userclass=set:ipxe,iPXE
dhcp-boot=tag:!efi,tag:!ipxe,undionly.kpxe
dhcp-boot=tag:efi,tag:!ipxe,ipxe.efi
dhcp-boot=tag:ipxe,boot.ipxe
"""


def test_each_firmware_is_asked_for_and_its_file_fetched(site, driver):
    by_firmware = {"bios": "undionly.kpxe", "uefi": "ipxe.efi", "ipxe": "boot.ipxe"}
    description = described(dhcp={"provider": "external", "boot_file": by_firmware})
    for file in by_firmware.values():
        site.services.write(f"/srv/tftp/{file}", "boot")
    site.serve(dnsmasq=names_and_leases() + PXE)
    assert_ready(driver.rehearse(description))

    site.services.run("rm", "/srv/tftp/ipxe.efi")
    driver.rehearse(description).one(verify_addresses.BOOT_FILE_NOT_SERVED, subjects="ipxe.efi")
    site.edit(DNSMASQ, "dhcp-userclass.*", "")
    driver.verify(description).one(
        verify_addresses.WRONG_FIRMWARE_BOOT_FILE, firmware="ipxe", offered="ipxe.efi", described="boot.ipxe"
    )
