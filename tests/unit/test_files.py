"""Files as people save and type them."""

import textwrap

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret
from ansible_collections.day0.network.plugins.plugin_utils._description.readers.inventory import Inventory

from support.clusters import cluster
from support.planning import INSTALL_CONFIG, plan, plan_text

HEAD = "name: okd\nbase_domain: example.com\nversion: 4.20\nnetworks:\n  machine: 10.0.0.0/24\n"
DESCRIPTION = HEAD + "nodes:\n  - {name: m0, role: master, ip: 10.0.0.10, mac: 52:54:00:12:34:56}\n"
CSV = "name,role,ip,mac\nm0,master,10.0.0.10,52:54:00:12:34:56\n"
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "latin-1 comment": lambda text: ("# caf\xe9\n" + text).encode("latin-1"),
    "no final newline": str.rstrip,
}
TYPED = {
    "leading dashes": lambda text: "---\n" + text,
    "indented": lambda text: textwrap.indent(text, "    "),
    "empty document after": lambda text: text + "---\n",
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "capitals and a final dot": lambda text: text.replace("example.com\n", "Example.COM.\n").replace("okd", "OKD"),
    "dotted netmask": lambda text: text.replace("0/24", "0/255.255.255.0"),
}


@pytest.mark.parametrize("original", [DESCRIPTION, INSTALL_CONFIG], ids=["description", "install-config"])
@pytest.mark.parametrize("way", [*SAVED, *TYPED])
def test_yaml_gives_the_same_plan(tmp_path, original, way):
    changed = plan_text(tmp_path, (SAVED | TYPED)[way](original))
    assert not changed.faults
    assert changed.json == plan_text(tmp_path, original).json


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        *(save(CSV) for save in SAVED.values()),
        CSV.replace(",", ";"),
        CSV.replace(",", "\t"),
        "sep=;\n" + CSV.replace(",", ";"),
        "Nodes of okd, December,,\n,,,\n\n" + CSV + ",,,\n\n",
        " Host Name , ROLE, IP Address , MAC address,Rack\n M0. , Control Plane , 10.0.0.10/24 , 5254.0012.3456 ,7\n",
        'mac,ip,role,hostname\n="52-54-00-12-34-56","10.0.0.10",master,m0\n',
    ],
)
def test_csv_gives_the_same_plan(tmp_path, content):
    planned = plan_text(tmp_path, HEAD + "nodes: nodes.csv", nodes_csv=content)
    assert not planned.faults
    assert planned.json == plan_text(tmp_path, DESCRIPTION).json


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("a,b\n1,2\n", "no header"),
        ("name,role,ip,mac\n,,,\n", "a header and no nodes"),
        (CSV + "m1,master,10.0.0.300,\n", "nodes.csv line 3 (ip): 10.0.0.300 is not an IP address"),
        (CSV + "m1,master,10.0.0.11,,surplus\n", "line 3: this row has more cells"),
        (CSV + "m1,,10.0.0.11,\n", "no role"),
        (CSV.replace("mac", "name"), "two columns give `name`"),
    ],
)
def test_csv_faults(tmp_path, content, said):
    assert said in str(plan_text(tmp_path, HEAD + "nodes: nodes.csv", nodes_csv=content).faults)


@pytest.mark.parametrize(
    "mac", ["52:54:00:AB:0C:56", "52-54-00-ab-0c-56", "5254.00ab.0c56", "525400ab0c56", "52:54:0:ab:c:56"]
)
def test_mac_spellings(tmp_path, mac):
    assert (
        plan_text(tmp_path, DESCRIPTION.replace("52:54:00:12:34:56", mac)).cluster["nodes"][0]["mac"]
        == "52:54:00:ab:0c:56"
    )


def test_yaml_traps_do_not_bite_in_a_file(tmp_path):
    read = plan_text(tmp_path, DESCRIPTION.replace("okd", "no")).cluster
    assert (read["name"], read["version"], read["nodes"][0]["mac"]) == ("no", "4.20", "52:54:00:12:34:56")


def test_a_mapping_that_ansible_parsed_is_recovered_or_called_ambiguous():
    parsed = yaml.safe_load(DESCRIPTION)
    assert ["4.2 or 4.20" in fault for fault in plan(parsed).faults] == [True]
    read = plan(parsed | {"version": 4.18}).cluster
    assert (read["version"], read["nodes"][0]["mac"]) == ("4.18", "52:54:00:12:34:56")
    parsed["nodes"][0]["mac"] = 525400123456
    assert "digits are lost" in str(plan(parsed).faults)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("okd", "{{ name }}", "cluster.yml line 4 (metadata.name): this is an unrendered template"),
        ("okd", '"{{ lookup(CANARY) }}"', "cluster.yml line 4 (metadata.name): this is an unrendered template"),
        ("okd", "{{ CANARY }}-x", "cluster.yml line 4: this is an unrendered template"),
        ("okd", "<CANARY>", "cluster.yml line 4 (metadata.name): this still holds a <placeholder>"),
        ("okd", "CANARY secret", "line 4 (metadata.name): this is not a valid DNS name"),
        ("okd", "*CANARY", "line 4 (metadata.name): an alias names no anchor"),
        ("10.0.0.0/24", "CANARY", "line 11 (networking.machineNetwork[0].cidr): this is not an address range"),
        ("platform:", "baseDomain: CANARY x\nplatform:", "line 15 (baseDomain): this key is set twice"),
        ("pullSecret", " pullSecret", "line 17: this does not line up with the block"),
        ("pullSecret: '", "pullSecret: @", "line 17: there is a tab here, or a value starts with"),
        (
            "platform:",
            "proxy: {httpProxy: 'http://u:CANARY@:x'}\nplatform:",
            "line 15 (proxy.httpProxy): this is not a URL",
        ),
    ],
)
def test_faults_name_file_and_line_and_quote_nothing(tmp_path, old, new, said):
    planned = plan_text(tmp_path, INSTALL_CONFIG.replace(old, new))
    assert said in "\n".join(planned.faults)
    assert "canary" not in str(planned.said()).lower()


def test_a_misspelt_key_is_a_fault_only_in_the_description(tmp_path):
    assert "line 1 (basedomain): unknown key `basedomain`; did you mean `base_domain`?" in str(
        plan_text(tmp_path, "basedomain: a\n" + HEAD).faults
    )
    assert not plan_text(tmp_path, INSTALL_CONFIG + "novelty: 1\n").faults
    assert "did you mean `clusterNetwork`" in str(
        plan_text(tmp_path, INSTALL_CONFIG.replace("clusterNetwork", "clustrNetwork")).said("warn")
    )


def test_a_secret_in_the_description_is_refused_unquoted():
    (fault,) = plan(cluster(platform={"type": "vsphere", "password": "CANARY"})).faults
    assert "day0_credentials" in fault
    assert "CANARY" not in fault


BOMB = "a: &a [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{', '.join([f'*{a}'] * 10)}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (BOMB, "aliases are expanded"),
        ("a: " + "[" * 51 + "]" * 51, "nests deeper"),
        ("#" * (10 * 2**20 + 1), "larger than 10 MB"),
        (HEAD + "nodes: [" + "{name: a}, " * 10_001 + "]", "over 10,000"),
        ("", "no YAML mapping"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
        (HEAD + "---\n" + HEAD, "2 YAML documents"),
        ("$ANSIBLE_VAULT;1.1;AES256\n6162", "Vault"),
        (HEAD + "install_config: absent.yaml", "no such file"),
        (HEAD + "install_config: cluster.yml", "not the kind of file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(tmp_path, text, said):
    assert said in str(plan_text(tmp_path, text).faults)


def test_anchors_and_merges_work(tmp_path):
    text = HEAD + "nodes:\n  - &m {name: m0, role: master, ip: 10.0.0.10}\n  - {<<: *m, name: m1, ip: 10.0.0.11}\n"
    assert [(n["name"], n["role"]) for n in plan_text(tmp_path, text).cluster["nodes"]] == [
        ("m0", "control_plane"),
        ("m1", "control_plane"),
    ]


VAULT = VaultLib([("default", VaultSecret(b"open sesame"))])


@pytest.mark.parametrize("way", sorted(SAVED.keys() - {"latin-1 comment"}))
def test_an_encrypted_file_gives_the_same_plan_however_it_was_saved(tmp_path, way):
    clear = plan_text(tmp_path, DESCRIPTION)
    (tmp_path / "nodes.csv").write_bytes(VAULT.encrypt(CSV))
    locked = plan_text(tmp_path, SAVED[way](VAULT.encrypt(HEAD + "nodes: nodes.csv").decode()))
    assert ["no Vault secret of this run opens it" in fault for fault in locked.faults] == [True]
    assert plan("cluster.yml", tmp_path, vault=VAULT).json == clear.json


def test_a_single_encrypted_value_is_read(tmp_path):
    value = "!vault |\n" + textwrap.indent(VAULT.encrypt("okd").decode(), "  ")
    locked = plan_text(tmp_path, DESCRIPTION.replace("okd", value))
    assert ["(name): this is encrypted" in fault for fault in locked.faults] == [True]
    assert plan("cluster.yml", tmp_path, vault=VAULT).cluster["name"] == "okd"


def test_nodes_from_inventory_groups():
    variables = {
        "m0": {"ansible_host": "10.0.0.10", "mac": "52-54-00-00-00-10"},
        "w0": {"ansible_host": "w0.lan", "ip": "10.0.0.20"},
    }
    inventory = Inventory({"all": ["m0", "w0"], "masters": ["m0"], "workers": ["m0", "w0"]}, variables.get)
    planned = plan(cluster(nodes={"groups": {"compute": "workers", "control_plane": "masters"}}), inventory=inventory)
    assert planned.cluster["nodes"] == [
        {"name": "m0", "role": "control_plane", "ip": ["10.0.0.10"], "mac": "52:54:00:00:00:10"},
        {"name": "w0", "role": "worker", "ip": ["10.0.0.20"], "mac": None},
    ]
    assert planned.json["listeners"][-1]["members"] == ["m0", "w0"]
    assert "no group `absent`" in str(plan(cluster(nodes={"groups": {"worker": "absent"}}), inventory=inventory).faults)


@pytest.mark.parametrize(
    ("key", "fix"),
    [
        ("workers", "list the machines under `nodes`"),
        ("Masters", "list the machines under `nodes`"),
        ("gateway", "move it under `networks`"),
        ("domain", "did you mean `base_domain`"),
        ("netwroks", "did you mean `networks`"),
        ("monitoring", "use one of"),
    ],
)
def test_advice_for_an_unknown_key(key, fix):
    assert plan(cluster() | {key: "x"}).says(f"fail input.unknown_key .*; {fix}")


def test_what_only_looks_unfinished():
    def flow(reason):
        return cluster(extra_flows={"protocol": "icmp", "sources": "admin", "destinations": "nodes", "reason": reason})

    def booting(file):
        return cluster(dhcp={"provider": "dnsmasq", "host": "services", "boot_file": file})

    planned = plan(flow("for <b>ops</b>, ${5} a month"))
    assert (planned.faults, planned.json["flows"][-1]["reason"]) == ([], "for <b>ops</b>, ${5} a month")
    assert plan(flow("{{ why }}")).says("fail input.template")
    assert plan(booting("http://10.0.0.2/boot.ipxe?mac=${net0/mac}&id=${uuid:hexhyp}")).faults == []
    assert plan(booting("${BOOT_FILE}")).says("fail input.template")
    assert plan(booting('a",b')).says("fail input.value")


@pytest.mark.parametrize(
    "fields",
    [{"mac": "zz:{0}"}, {"ip": "10.0.0.256"}, {"name": "bad_{0}"}, {"mac": "01:00:00:00:{1:02}:{2:02}"}, {"mca": ""}],
)
def test_one_cause_is_one_finding(fields):
    def workers(count):
        own = ({key: value.format(n, *divmod(n, 100)) for key, value in fields.items()} for n in range(count))
        listed = [{"name": f"w{n}", "role": "worker", **more} for n, more in enumerate(own)]
        return plan(cluster(nodes=[*cluster()["nodes"][:3], *listed], networks={"pod": "10.128.0.0/9"})).faults

    assert len(workers(2)) == 2
    (fault,) = workers(2000)
    assert "likewise 1,999 times more" in fault


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("nodes: [a, b\nname: okd\n", "the list that `[` opens on line 1 is not closed; add the missing `]`"),
        (
            "networks: {machine: x\nname: okd\n",
            "the mapping that `{` opens on line 1 is not closed; add the missing `}`",
        ),
        ('name: okd\nversion: "4.18\nphase: install\n', "the quote that opens on line 2 is not closed"),
        ("name: okd\nversion\nphase: install\n", "line 2 is not of the form `key: value`"),
        ("name: okd\n  phase: install\n", "line 2: a key stands where a value was expected"),
        ("networks:\n    mtu: 1\n  ntp: a\n", "line 3: this does not line up with the block that starts on line 1"),
        ("networks:\n\tmtu: 1\n", "line 2: there is a tab here"),
        ('manifests: "C:\\install"\n', "a backslash in double quotes starts no known escape; use single quotes"),
        (
            "networks: {machine: 192.0.2.0/}\n",
            "the range 192.0.2.0/ has no prefix length after its slash; add it, as in",
        ),
        ("networks: {machine: 192.0.2.0/33}\n", "no prefix length from 0 to 32; write it as in 192.0.2.0/24"),
    ],
)
def test_a_typing_mistake_is_named_with_its_fix(tmp_path, typed, said):
    assert said in "\n".join(plan_text(tmp_path, typed).faults)
