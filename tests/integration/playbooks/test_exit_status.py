"""The exit status, report.json and junit.xml agree, and a run that did not do its job does not pass."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import engine

from lab import hosts
from support.clusters import cluster
from support.playbooks import play

pytestmark = pytest.mark.ansible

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

    description["networks"]["gateway"] = "10.0.0.254"
    broken = run("provision", succeeds=False)
    assert (broken.report["verdict"], has_failure(broken)) == ("not_ready", True)


@pytest.mark.parametrize(
    ("option", "check"),
    [("--skip-tags=verify", engine.STRICT_WITHOUT_VERIFY), ("--check", engine.STRICT_IN_PREVIEW)],
    ids=["tags", "preview"],
)
def test_strict_run_without_verification_fails(lab, tmp_path, option, check):
    played = play("provision", tmp_path, option, "-e", "day0_strict=true", description=cluster(), succeeds=False)
    assert played.one(check)
    assert has_failure(played)
    assert "FAILED. provision of" in played.output


def test_provision_refuses_each_option_that_it_would_have_to_ignore(lab, tmp_path):
    options = ("--tags=dns,dhpc", "-eday0_state=absent", "-eday0_strict=true")
    played = play("provision", tmp_path, *options, description=cluster(), succeeds=False)
    assert played.one(engine.UNKNOWN_TAG, subjects="dhpc", command="provision", option="--tags")
    assert played.one(engine.STATE_IN_PLAYBOOK)
    assert played.one(engine.STRICT_WITHOUT_VERIFY)


def test_teardown_refuses_unknown_tags(lab, tmp_path):
    played = play("teardown", tmp_path, "--tags=dhpc", "--skip-tags=dsn", description=cluster(), succeeds=False)
    assert "Use one of security_groups, dhcp" in played.one(engine.UNKNOWN_TAG, subjects="dhpc", option="--tags")["fix"]
    assert played.one(engine.UNKNOWN_TAG, subjects="dsn", option="--skip-tags")


def test_tag_of_an_importing_playbook_is_no_error(lab, tmp_path):
    (tmp_path / "site.yml").write_text("- import_playbook: day0.network.teardown\n  tags: network\n")
    assert play("site.yml", tmp_path, "--tags=network,storage", description=cluster()).errors == []
