"""The exit status, report.json and junit.xml agree, and a run that did not do its job does not pass."""

import pytest

from lab import hosts
from support.clusters import cluster
from support.playbooks import play

pytestmark = pytest.mark.playbooks

OURS = {"provider": "dnsmasq", "host": "services"}


def has_failure(played):
    return "<failure" in (played.folder / "junit.xml").read_text()


def test_exit_status_follows_the_verdict(boot, tmp_path):
    (services,) = boot("services")
    services.write("/etc/hosts", f"{hosts.OUTSIDE} quay.io\n")
    hosts.use_resolver("10.0.0.2")
    site = {"phase": "install", "features": ["preloaded-images"], "probe": "services", "dhcp": OURS, "dns": OURS}
    description = cluster(networks={"ntp": "10.0.0.1"}, **site) | {"endpoints": None}
    description["nodes"] = description["nodes"][:1]

    def run(playbook, *options, succeeds, description=description):
        return play(playbook, tmp_path, "-i", hosts.INVENTORY, *options, description=description, succeeds=succeeds)

    unproven = run("provision", succeeds=True)
    assert (unproven.report["verdict"], has_failure(unproven)) == ("unproven", False)
    # A preview makes no simulated nodes, so it stays unproven.
    strict = run("rehearse", "--check", succeeds=False)
    assert (strict.report["verdict"], has_failure(strict)) == ("unproven", True)
    assert not has_failure(run("rehearse", "--check", "-e", "day0_strict=false", succeeds=True))

    description["networks"]["gateway"] = "10.0.0.254"
    broken = run("provision", succeeds=False)
    assert (broken.report["verdict"], has_failure(broken)) == ("not_ready", True)


@pytest.mark.parametrize("option", ["--tags=dns", "--skip-tags=verify", "--check"])
def test_strict_run_without_verification_fails(lab, tmp_path, option):
    played = play("provision", tmp_path, option, "-e", "day0_strict=true", description=cluster(), succeeds=False)
    assert "day0_strict asks for the verdict `ready`" in played.faults[0]
    assert has_failure(played)
    assert "FAILED. provision of" in played.output


def test_provision_refuses_the_roles_variable_for_removal(lab, tmp_path):
    played = play("provision", tmp_path, "-e", "day0_state=absent", description=cluster(), succeeds=False)
    assert "run day0.network.teardown instead" in played.faults[0]


@pytest.mark.parametrize(
    ("playbook", "option"),
    [("teardown", "--tags=dhpc"), ("teardown", "--skip-tags=dhpc"), ("provision", "--tags=dns,dhpc")],
)
def test_unknown_tag_is_an_error(lab, tmp_path, playbook, option):
    played = play(playbook, tmp_path, option, description=cluster(), succeeds=False)
    assert f"day0.network.{playbook} has no tag `dhpc`; use one of security_groups, dhcp" in played.faults[0]


def test_tag_of_an_importing_playbook_is_no_error(lab, tmp_path):
    (tmp_path / "site.yml").write_text("- import_playbook: day0.network.teardown\n  tags: network\n")
    assert play("site.yml", tmp_path, "--tags=network,storage", description=cluster()).faults == []
