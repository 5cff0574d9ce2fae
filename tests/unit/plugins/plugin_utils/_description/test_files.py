"""A file gives the same plan however it was saved, typed or encrypted."""

import textwrap

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret
from ansible_collections.day0.network.plugins.module_utils._core.checks import input_files, input_values
from ansible_collections.day0.network.plugins.plugin_utils._description import files

from support.input_findings import failed_checks, only
from support.input_samples import DESCRIPTION, ENCODINGS, HEAD, NODES_CSV
from support.planning import INSTALL_CONFIG, plan, plan_text

TYPED = {
    "leading dashes": lambda text: "---\n" + text,
    "indented": lambda text: textwrap.indent(text, "    "),
    "empty document after": lambda text: text + "---\n",
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "capitals and a final dot": lambda text: text.replace("example.com\n", "Example.COM.\n").replace("okd", "OKD"),
    "dotted netmask": lambda text: text.replace("0/24", "0/255.255.255.0"),
}

VAULT = VaultLib([("default", VaultSecret(b"open sesame"))])


@pytest.mark.parametrize("original", [DESCRIPTION, INSTALL_CONFIG], ids=["description", "install-config"])
@pytest.mark.parametrize("way", [*ENCODINGS, *TYPED])
def test_yaml_gives_the_same_plan_however_it_was_saved(tmp_path, original, way):
    changed = plan_text(tmp_path, (ENCODINGS | TYPED)[way](original))
    assert not changed.errors
    assert changed.json == plan_text(tmp_path, original).json


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize("vm", ["Büro-1", "café “m0” 5€", "€5"])
def test_letters_outside_ascii_are_kept(tmp_path, encoding, vm):
    content = f"name,role,ip,vm\nm0,master,10.0.0.10,{vm}\n".encode(encoding)
    planned = plan_text(tmp_path, HEAD + "nodes: nodes.csv", nodes_csv=content)
    assert planned.model.cluster.nodes[0].vm == vm


@pytest.mark.parametrize("character", ["\xa0", "\u202f", "\u200b", "\ufeff"])
def test_an_invisible_character_from_a_web_page_is_ignored(tmp_path, character):
    pasted = plan_text(tmp_path, DESCRIPTION.replace("okd", f"okd{character}") + character)
    assert pasted.json == plan_text(tmp_path, DESCRIPTION).json


def test_a_line_that_names_an_encoding_is_only_data(tmp_path):
    planned = plan_text(tmp_path, "# encoding: cp1252\n" + DESCRIPTION.replace("role:", "vm: Büro, role:"))
    assert planned.model.cluster.nodes[0].vm == "Büro"


@pytest.mark.parametrize(
    ("content", "check"),
    [
        pytest.param("#" * (10 * 2**20 + 1), input_files.TOO_LARGE, id="too large"),
        pytest.param(b"PK\x03\x04\x00\x00", input_files.NOT_TEXT, id="a spreadsheet"),
        pytest.param("$ANSIBLE_VAULT;1.1;AES256\n6162", input_files.ENCRYPTED, id="encrypted"),
        pytest.param(HEAD + "install_config: absent.yaml", input_files.NOT_FOUND, id="absent"),
        pytest.param(HEAD + "install_config: .", input_files.IS_A_FOLDER, id="a folder"),
        pytest.param(HEAD + "install_config: cluster.yml", input_files.WRONG_KIND, id="another kind"),
    ],
)
def test_a_file_that_cannot_be_read_is_an_error_that_names_it(tmp_path, content, check):
    assert only(plan_text(tmp_path, content), check).subject.startswith(str(tmp_path))


@pytest.mark.parametrize("way", sorted(ENCODINGS.keys() - {"latin-1 comment"}))
def test_an_encrypted_file_gives_the_same_plan_however_it_was_saved(tmp_path, way):
    clear = plan_text(tmp_path, DESCRIPTION)
    (tmp_path / "nodes.csv").write_bytes(VAULT.encrypt(NODES_CSV))
    locked = plan_text(tmp_path, ENCODINGS[way](VAULT.encrypt(HEAD + "nodes: nodes.csv").decode()))
    assert failed_checks(locked) == [input_files.ENCRYPTED]
    assert plan("cluster.yml", tmp_path, vault=VAULT).json == clear.json


def test_a_single_encrypted_value_is_read(tmp_path):
    value = "!vault |\n" + textwrap.indent(VAULT.encrypt("okd").decode(), "  ")
    locked = plan_text(tmp_path, DESCRIPTION.replace("okd", value))
    assert [(error.check, error.key) for error in locked.errors] == [(input_values.ENCRYPTED, "name")]
    assert plan("cluster.yml", tmp_path, vault=VAULT).cluster["name"] == "okd"


def test_missing_charset_normalizer_is_named_with_the_command_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "HAS_CHARSET_NORMALIZER", False)
    (error,) = plan_text(tmp_path, DESCRIPTION).errors
    assert (error.code, error.fix.endswith("pip install charset-normalizer`.")) == ("platform.library", True)
