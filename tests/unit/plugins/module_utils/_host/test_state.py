"""The state files on a host, and their move from the folder of earlier releases."""

import json
from itertools import count

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.findings import FindingError
from ansible_collections.day0.network.plugins.module_utils._host import files, state
from ansible_collections.day0.network.plugins.module_utils._host.lost_state import LostState
from ansible_collections.day0.network.plugins.module_utils._host.state import StateKey, StateStore

OWN, OTHER = StateKey("okd.example.com", "dns"), StateKey("other.example.com", "dns")
PLACEMENT = {"section": "dns", "provider": "bind", "host": "services"}
OWN_STATE = {"cluster": OWN.owner, "section": "dns", "roles": {}, "placements": [PLACEMENT]}
OTHER_STATE = {"cluster": OTHER.owner, "section": "dns", "roles": {}}
HOST_STATE = {"units": {"named": {"active": False, "enabled": False}}, "opened": [["port", "public", "53/udp"]]}


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.setattr(state, "FOLDER", tmp_path / "etc/day0/state")
    monkeypatch.setattr(state, "FORMER_FOLDER", tmp_path / "var/lib/day0")


def put(folder, name, content):
    text = content if isinstance(content, str) else json.dumps({"format": 1, **content})
    files.write(folder / "bind" / name, text)


def put_as_an_earlier_release():
    put(state.FORMER_FOLDER, f"{OWN}.json", OWN_STATE)
    put(state.FORMER_FOLDER, f"{OTHER}.json", OTHER_STATE)
    put(state.FORMER_FOLDER, "host.json", HOST_STATE)
    put(state.FORMER_FOLDER, f"{OWN}.unfinished", "")


def assert_everything_is_read():
    store = StateStore("bind", OWN)
    assert (store.own, store.others, store.host) == (OWN_STATE, {OTHER: OTHER_STATE}, HOST_STATE)
    assert store.is_unfinished
    assert state.is_any_change_unfinished()
    assert state.stored_on_this_host() == [(*OWN, "bind"), (*OTHER, "bind")]
    assert state.placements_on_this_host(OWN.owner) == [PLACEMENT]


def test_former_folder_is_read_whole():
    put_as_an_earlier_release()
    assert_everything_is_read()
    assert StateStore("bind", OWN).needs_moving


def test_move_loses_nothing_wherever_it_is_interrupted(monkeypatch):
    put_as_an_earlier_release()
    write = files.write
    for allowed_writes in count():
        writes = count()

        def write_until_killed(path, text, writes=writes, allowed_writes=allowed_writes):
            if next(writes) == allowed_writes:
                raise KeyboardInterrupt
            write(path, text)

        monkeypatch.setattr(files, "write", write_until_killed)
        try:
            StateStore("bind", OWN).begin()
        except KeyboardInterrupt:
            assert_everything_is_read()
        else:
            break
    assert allowed_writes > 2
    assert_everything_is_read()
    assert [path.name for path in state.FORMER_FOLDER.glob("*/*")] == [f"{OTHER}.json"]


def test_last_cluster_to_leave_removes_both_folders(tmp_path):
    put_as_an_earlier_release()
    for key in (OWN, OTHER):
        store = StateStore("bind", key)
        store.begin()
        store.save(None)
        store.finish()
    assert list(tmp_path.rglob("*day0*")) == []


def test_saved_state_has_the_ownership_marker():
    store = StateStore("bind", OWN)
    store.save(OWN_STATE)
    assert json.loads(store.path.read_text())["marker"] == "day0:1:okd.example.com"
    assert StateStore("bind", OWN).own == OWN_STATE


def test_state_that_an_earlier_release_wrote_after_the_move_counts():
    put(state.FOLDER, f"{OWN}.json", OWN_STATE)
    put(state.FORMER_FOLDER, f"{OWN}.json", OWN_STATE | {"ttl": 60})
    assert StateStore("bind", OWN).own["ttl"] == 60


def test_damaged_former_file_does_not_replace_a_good_one():
    put(state.FOLDER, f"{OWN}.json", OWN_STATE)
    put(state.FORMER_FOLDER, f"{OWN}.json", "")
    StateStore("bind", OWN).begin()
    assert StateStore("bind", OWN).own == OWN_STATE


def test_newer_format_is_refused():
    put(state.FOLDER, f"{OWN}.json", '{"format": 2}')
    with pytest.raises(FindingError) as raised:
        StateStore("bind", OWN)
    assert raised.value.finding.code == "platform.format"


@pytest.mark.parametrize("text", ["", '{"form', "[]", "\0\0\0", '{"format": "one"}'])
def test_damaged_file_counts_as_lost(text):
    put(state.FORMER_FOLDER, f"{OWN}.json", text)
    store = StateStore("bind", OWN)
    assert (store.own, store.damaged) == (None, {OWN})


@pytest.mark.parametrize(
    ("stored", "served", "wanted", "status"),
    [
        pytest.param(None, [OWN, OTHER], OWN_STATE, "skipped", id="lost cluster stores its state"),
        pytest.param(OWN_STATE, [OWN, OTHER], OWN_STATE, "skipped", id="unchanged cluster"),
        pytest.param(OWN_STATE, [OWN, OTHER], OWN_STATE | {"ttl": 60}, "fail", id="changed cluster"),
        pytest.param(None, [OTHER], OWN_STATE, "fail", id="new cluster"),
        pytest.param(OWN_STATE, [OWN, OTHER], None, "fail", id="teardown"),
        pytest.param(None, [OWN, OTHER], None, "fail", id="teardown of a lost cluster"),
        pytest.param(None, [OTHER], None, "skipped", id="teardown of a cluster that is not there"),
    ],
)
def test_files_are_blocked_while_they_serve_another_cluster_without_state(stored, served, wanted, status):
    if stored:
        put(state.FORMER_FOLDER, f"{OWN}.json", stored)
    lost = LostState(StateStore("bind", OWN), served)
    (finding,) = lost.findings("services", wanted)
    assert lost.blocks_files
    assert (finding.under_force(True).status, finding.fields["clusters"]) == (status, (OTHER.owner,))


def test_only_cluster_without_state_may_rewrite_the_files():
    put(state.FOLDER, f"{OTHER}.json", OTHER_STATE)
    lost = LostState(StateStore("bind", OWN), [OWN, OTHER])
    assert (lost.is_own_lost, lost.blocks_files, lost.findings("services", OWN_STATE)) == (True, False, [])


def test_damaged_state_of_a_cluster_that_shares_no_files_is_a_warning():
    put(state.FOLDER, f"{OTHER}.json", "")
    lost = LostState(StateStore("bind", OWN), [])
    assert not lost.blocks_files
    assert [finding.status for finding in lost.findings("services", OWN_STATE)] == ["warn"]
