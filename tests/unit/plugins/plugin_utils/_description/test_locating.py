"""A relative path is looked for where the command was typed, and then beside the playbooks."""

from ansible import context
from ansible_collections.day0.network.plugins.plugin_utils._description.locating import OUR_PLAYBOOKS, located


def test_the_first_folder_that_has_the_file_wins(tmp_path, monkeypatch):
    here, running, typed = folders = [tmp_path / name for name in ("here", "running", "typed")]
    for folder in folders:
        folder.mkdir()
        (folder / "cluster.yml").touch()
    (typed / "site.yml").touch()
    monkeypatch.chdir(here)
    monkeypatch.setattr(context, "CLIARGS", {"args": [str(typed / "site.yml")]})
    for folder in folders:
        assert located("cluster.yml", {"playbook_dir": str(running)}) == str(folder / "cluster.yml")
        (folder / "cluster.yml").unlink()
    assert located("cluster.yml", {"playbook_dir": str(running)}) == "cluster.yml"


def test_a_playbook_of_the_collection_is_not_taken_for_a_description(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (OUR_PLAYBOOKS / "plan.yml").is_file()
    assert located("plan.yml", {"playbook_dir": str(OUR_PLAYBOOKS)}) == "plan.yml"
