"""Stand-ins prove the pools and the filters on the way, before any node exists."""

import pytest
import yaml

from lab import hosts
from support.acceptance import names
from support.clusters import node
from support.handmade import DNSMASQ, HAPROXY, NODES, described, names_and_leases, pools
from support.planning import INSTALL_CONFIG
from support.playbooks import play

pytestmark = pytest.mark.rehearse


def assert_ready(outcome):
    assert (outcome.verdict, outcome.findings("warn")) == ("ready", []), outcome.faults + outcome.steps("not_seen")


@pytest.mark.parametrize("probe", ["services", "services2", None])
def test_a_healthy_network_is_ready_and_nothing_is_left(site, driver, probe):
    before = site.traces()
    outcome = driver.rehearse(described(probe=probe))
    assert_ready(outcome)
    assert site.traces() == before
    journal = site.services.sh("journalctl --unit dnsmasq --since -1min")
    assert all(f"{kind}(eth0) 10.0.0.11 {NODES[2]['mac']}" in journal for kind in ("DHCPACK", "DHCPRELEASE"))


@pytest.mark.parametrize(
    ("old", "new", "step", "said"),
    [
        (r"(\d):22623 check", r"\1:22624 check", "configuration", "tcp/22623: the balancer calls .* on port 22624"),
        ("  server master1 .*:6443.*", "", "api", "tcp/6443: its pool lacks master1"),
        ("(:22623) check", r"\1", "configuration", "tcp/22623: it has no health check for bootstrap"),
        ("(:443 check)", r"\1 send-proxy", "ingress", "it sends a PROXY header"),
    ],
    ids=["wrong port", "missing member", "no health check", "PROXY"],
)
def test_a_broken_pool_is_found_with_no_login_at_the_balancer(site, driver, old, new, step, said):
    site.edit(HAPROXY, old, new)
    outcome = driver.rehearse(described(probe="services2"), inventory=["services2"])
    assert (outcome.verdict, outcome.first_broken) == ("not_ready", {step})
    names(outcome, said)


def test_the_balancer_of_openshifts_documentation_is_ready(site, driver):
    """It checks every ten seconds, and has the bootstrap node as a backup."""
    site.serve(haproxy=pools(timing="inter 10s fall 2 rise 3").replace("retries 1", "retries 3\n  option redispatch"))
    site.edit(HAPROXY, "(server bootstrap .*)", r"\1 backup")
    assert_ready(driver.rehearse(described()))


def test_from_the_services_host_stand_ins_cross_its_own_firewall(site, driver):
    site.services.install("ufw")
    site.services.sh("ufw default allow incoming; ufw deny from 10.0.0.8/29 to any port 53; ufw --force enable")
    try:
        verified, rehearsed = driver.verify(described()), driver.rehearse(described())
    finally:
        site.services.sh("ufw --force reset")
    assert any(line.startswith("master0 resolvers") and "did not cross" in line for line in verified.steps("not_seen"))
    broken = {line.partition(":")[0] for line in rehearsed.steps("failed") if " resolvers" in line}
    assert broken == {f"{name} resolvers" for name in ("bootstrap", "master0", "master1", "master2")}


@pytest.mark.parametrize(
    ("rule", "lost"),
    [("tcp dport 10250", "tcp/10250"), ("udp dport 67", "udp/67"), ("udp length > 1400", "a full-size packet")],
)
def test_a_switch_that_filters_what_stays_inside_the_probe_host_is_never_ready(site, driver, rule, lost):
    site.filter("switch", "forward", f"{rule} drop")
    outcome = driver.rehearse(described())
    assert outcome.verdict == "unproven"
    names(outcome, f"{lost} passes inside the probe host, and not when sent round by the gateway", "skipped")


@pytest.mark.parametrize(("last", "lacking"), [(None, 6), (153, 2), (170, 0)], ids=["missing", "full", "roomy"])
def test_machines_without_reservations_need_a_pool(site, driver, tmp_path, last, lacking):
    """From an install-config alone, in which the nodes hold the VIPs."""
    platform = {"vsphere": {"apiVIPs": ["10.0.0.5"], "ingressVIPs": ["10.0.0.7"]}}
    (tmp_path / "config.bak").write_text(yaml.safe_dump(yaml.safe_load(INSTALL_CONFIG) | {"platform": platform}))
    pool = f"dhcp-range=10.0.0.150,10.0.0.{last},86400\nno-ping\n" if last else ""
    site.serve(names_and_leases([]) + pool)
    site.edit(DNSMASQ, "(api.*),10.0.0.2", r"\1,10.0.0.5")
    site.edit(DNSMASQ, "(apps.*)/10.0.0.2", r"\1/10.0.0.7")
    before, outcome = site.traces(), driver.rehearse({"install_config": "config.bak"})
    assert sum("the pool is full, or there is none" in line for line in outcome.steps("failed")) == lacking
    assert site.traces() == before
    if not lacking:
        assert outcome.faults == []
        names(outcome, "10.0.0.5: tcp/22623 leads to a back end", "pass")
        names(outcome, "10.0.0.7: tcp/443 leads to a back end", "pass")


def test_a_large_cluster_goes_in_batches(site, driver):
    nodes = [*NODES, *(node(f"more{index}", "worker", 100 + index) for index in range(24))]
    site.serve(names_and_leases(nodes), pools(nodes).replace("balance source", "balance roundrobin"))
    site.edit(HAPROXY, "  server more23 .*:443.*", "")
    before, outcome = site.traces(), driver.rehearse(described(nodes=nodes))
    (fault,) = outcome.faults
    assert "tcp/443: its pool lacks more23:" in fault
    assert (outcome.steps("not_seen"), site.traces()) == ([], before)


def test_fixed_addresses_of_both_families(site, driver):
    description = described(dhcp="static", networks={"machine": ["10.0.0.0/24", "fd00:10::/64"]})
    description["networks"] |= {"pod": ["10.128.0.0/14", "fd01::/48"], "service": ["172.30.0.0/16", "fd02::/112"]}
    description["networks"]["ntp"] = hosts.GATEWAY
    description["nodes"] = [entry | {"ip": [entry["ip"], f"fd00:10::{entry['ip'][7:]}"]} for entry in NODES]
    site.edit(DNSMASQ, r"(host-record=(?:boot|master|worker).*,10.0.0.(\d+))", r"\1,fd00:10::\2")
    assert_ready(driver.rehearse(description))


def test_the_playbook_leads_with_its_verdict_and_strict_wants_it_ready(site, tmp_path):
    def run(playbook, *options, **more):
        return play(playbook, tmp_path, "-i", hosts.INVENTORY, *options, description=described(), **more)

    unproven = run("verify", "-e", "day0_strict=true", succeeds=False)
    assert (unproven.report["verdict"], len(unproven.faults)) == ("unproven", 1)
    assert "passes only with `ready`" in unproven.faults[0]
    assert "UNPROVEN. verify of okd.example.com: " in unproven.output
    assert "Not checked" not in unproven.output
    preview = run("rehearse", "--check", succeeds=False)
    assert preview.report["verdict"] == "unproven"
    ready = run("rehearse")
    assert "READY. rehearse of okd.example.com: 71 of 71 steps seen working" in ready.output
    assert ready.changed == 0


def test_a_rehearsal_does_not_advise_a_rehearsal(site, driver, tmp_path):
    (tmp_path / "config.bak").write_text(INSTALL_CONFIG)
    site.serve(names_and_leases([]) + "dhcp-range=10.0.0.150,10.0.0.170,86400\nno-ping\n")
    outcome = driver.rehearse({"install_config": "config.bak"})
    names(outcome, "nothing is behind it yet; list `nodes`", "skipped")
    mistyped = driver.rehearse(described(probe="servces2"))
    names(mistyped, "the inventory has no host `servces2`; .* did you mean `services2`")
    assert "network.rehearse" not in str(outcome.findings("skipped") + mistyped.findings("skipped"))


def test_an_offer_must_reach_the_node_at_its_own_address(site, driver):
    site.services.sh("ip route add 10.0.0.16/28 via 10.0.0.123")
    outcome = driver.rehearse(described(probe="services2"))
    names(outcome, "dhcp.offer worker0, worker1: no DHCP server makes an offer")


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
    names(driver.rehearse(description), "dhcp.boot_file ipxe.efi: it cannot be fetched")
    site.edit(DNSMASQ, "dhcp-userclass.*", "")
    names(driver.verify(description), "as `ipxe` it is offered the boot file ipxe.efi; offer boot.ipxe")
