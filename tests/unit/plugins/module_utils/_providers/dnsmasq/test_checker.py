"""Which lines dnsmasq's checker gets."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._host import packages
from ansible_collections.day0.network.plugins.module_utils._providers.dnsmasq import checker


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(checker, "FOLDER", str(tmp_path))
    for name in ("a.conf", "b.bak", "c.conf~", ".d.conf", "#e#", "f.dpkg-old"):
        (tmp_path / name).write_text(f"# a comment\ndomain={name}\n")
    return tmp_path


@pytest.mark.parametrize(
    ("is_debian", "main", "read"),
    [
        (True, "", ["a.conf", "b.bak"]),
        (True, "conf-file={folder}/b.bak\nconf-dir={folder}/,*.conf", ["b.bak", "a.conf"]),
        (False, "", []),
        (False, "conf-dir={folder},*.conf", ["a.conf"]),
        (False, "conf-dir={folder},.bak", ["a.conf", "f.dpkg-old"]),
    ],
)
def test_each_file_that_dnsmasq_would_read_is_given_once(folder, monkeypatch, is_debian, main, read):
    monkeypatch.setattr(packages, "is_debian", lambda: is_debian)
    lines = checker.DnsmasqInput({checker.MAIN: main.format(folder=folder)}).lines()
    assert list(lines) == [(f"{folder}/{name}", 2, f"domain={name}") for name in read]


def test_edits_replace_the_files_and_a_missing_file_is_left_to_dnsmasq(folder):
    edits = {
        checker.MAIN: f"conf-file={folder}/missing\nconf-dir={folder},*.conf",
        f"{folder}/a.conf": None,
        f"{folder}/day0.conf": "port=0",
        f"{folder}/b.bak": "no-ping",
    }
    texts = [line.text for line in checker.DnsmasqInput(edits).lines()]
    assert texts[:2] == [f"conf-file={folder}/missing", "port=0"]
    assert "domain=a.conf" not in texts
