"""The collection as users get it: installed outside the checkout, by a normal user, with no network."""

import json
import os
import shutil
import tarfile
import tempfile
from pathlib import Path

import ansible_runner
import pytest
import yaml

from lab.shell import CHECKOUT, run
from support.clusters import cluster

pytestmark = pytest.mark.ansible

NOBODY = 65534
# The one capability lets that user read the tools, wherever this checkout lies. It allows no write.
AS_NOBODY = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
AS_NOBODY += ("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search")


@pytest.fixture(scope="module")
def tarball(lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    run("ansible-galaxy", "collection", "build", "--output-path", folder, CHECKOUT)
    return next(folder.iterdir())


@pytest.fixture
def home(lab):
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, NOBODY, NOBODY)
        yield Path(folder)


def as_user(home, *command):
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
    return run(*AS_NOBODY, *command, cwd=home, env=environment).stdout


def from_git(home):
    unlisted = shutil.ignore_patterns(".*", "day0-out", "__pycache__")
    shutil.copytree(CHECKOUT, home / "source", ignore=unlisted)
    run("chown", "-R", f"{NOBODY}:{NOBODY}", home)
    git = ("git", "-C", "source", "-c", "user.name=test", "-c", "user.email=test@example.com")
    for command in (("init", "--initial-branch=main"), ("add", "."), ("commit", "--message=test")):
        as_user(home, *git, *command)
    return f"git+file://{home}/source,main"


def test_tarball_holds_only_what_users_need(tarball):
    with tarfile.open(tarball) as archive:
        names = archive.getnames()
    assert {name.partition("/")[0] for name in names} == {
        *("FILES.json", "MANIFEST.json", "CHANGELOG.md", "LICENSE", "README.md", "bindep.txt", "requirements.txt"),
        *("changelogs", "docs", "examples", "meta", "playbooks", "plugins", "roles"),
    }
    assert not [name for name in names if "__pycache__" in name]


@pytest.mark.parametrize("source", ["tarball", "git"])
def test_normal_user_installs_it_and_plans_an_example(tarball, home, source):
    given = shutil.copy(tarball, home) if source == "tarball" else from_git(home)
    as_user(home, "ansible-galaxy", "collection", "install", given)
    example = home / ".ansible/collections/ansible_collections/day0/network/examples/plain-hosts.yml"
    assert "plan of okd.example.com: " in as_user(
        home, "ansible-playbook", "day0.network.plan", f"-eday0_cluster={example}"
    )
    assert (home / "day0-out/okd.example.com/plan.json").stat().st_uid == NOBODY


@pytest.fixture(scope="module")
def installed(tarball):
    run("ansible-galaxy", "collection", "install", "--force", "-p", tarball.parent / "collections", tarball)
    return tarball.parent / "collections"


def test_ansible_builder_finds_the_dependencies(installed):
    found = yaml.safe_load(run("ansible-builder", "introspect", installed).stdout)
    assert all(name in str(found["python"]) for name in ("dnspython", "openstacksdk", "proxmoxer", "pyvmomi"))
    assert "iproute [platform:rpm]" in str(found["system"])


@pytest.mark.parametrize("is_sound", [True, False])
def test_ansible_runner_gets_the_result_as_awx_would(installed, tmp_path, is_sound):
    project = tmp_path / "project"
    project.mkdir()
    (project / "site.yml").write_text("- import_playbook: day0.network.plan\n")
    (project / "cluster.yml").write_text(json.dumps(cluster(phase="running" if is_sound else "runing")))
    job = ansible_runner.run(
        private_data_dir=str(tmp_path),
        playbook="site.yml",
        extravars={"day0_cluster": "cluster.yml"},
        envvars={"ANSIBLE_COLLECTIONS_PATH": str(installed), "PYTHONPATH": ""},
        quiet=True,
    )
    (stats,) = (event["event_data"] for event in job.events if event["event"] == "playbook_on_stats")
    result = stats["artifact_data"]["day0_results"]["okd.example.com"]
    assert (job.rc == 0, result["ok"], result["command"]) == (is_sound, is_sound, "plan")
    assert [error["check"] for error in result["faults"]] == ([] if is_sound else ["input.value"])
    assert (Path(result["output"]) / "report.json").exists()


def test_ansible_doc_has_every_module_and_role():
    for kind, names in (("module", "plugins/modules/[a-z]*.py"), ("role", "roles/[a-z]*")):
        wanted = [f"day0.network.{path.stem}" for path in CHECKOUT.glob(names)]
        shown = json.loads(run("ansible-doc", "--json", "--type", kind, *wanted).stdout)
        for name in wanted:
            documentation = shown[name]["entry_points"]["main"] if kind == "role" else shown[name]
            assert documentation["examples"], name
