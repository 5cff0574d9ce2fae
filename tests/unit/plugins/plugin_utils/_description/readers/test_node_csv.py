"""Each row and each IP or MAC column of a node list is read correctly, or is an error that names its line."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import input_files, input_nodes, input_values

from support.input_findings import only
from support.input_samples import DESCRIPTION, ENCODINGS, HEAD, NODES_CSV
from support.planning import plan_text

NODES = [
    ("m0", "master", "10.0.0.10", "52:54:00:00:00:10"),
    ("w0", "worker", "10.0.0.20", "52:54:00:00:00:20"),
    ("w1", "worker", "10.0.0.21", "52:54:00:00:00:21"),
]

M0, W0, W1 = (",".join(cells) for cells in NODES)
HEADER = "name,role,ip,mac"

OTHER_MAC = "d0:94:66:00:00:10"


def plan_csv(folder, content):
    return plan_text(folder, HEAD + "nodes: nodes.csv", nodes_csv=content)


def with_columns(header, row="{0},{1},{2},{3}"):
    return "\n".join([header, *(row.format(*cells) for cells in NODES)])


@pytest.mark.parametrize(
    "content",
    [
        NODES_CSV,
        *(save(NODES_CSV) for save in ENCODINGS.values()),
        NODES_CSV.replace(",", ";"),
        NODES_CSV.replace(",", "\t"),
        "sep=;\n" + NODES_CSV.replace(",", ";"),
        "Nodes of okd, December,,\n,,,\n\n" + NODES_CSV + ",,,\n\n",
        " Host Name , ROLE, IP Address , MAC address,Rack\n M0. , Control Plane , 10.0.0.10/24 , 5254.0012.3456 ,7\n",
        'mac,ip,role,hostname\n="52-54-00-12-34-56","10.0.0.10",master,m0\n',
    ],
)
def test_csv_gives_the_same_plan_however_it_was_saved(tmp_path, content):
    planned = plan_csv(tmp_path, content)
    assert not planned.errors
    assert planned.json == plan_text(tmp_path, DESCRIPTION).json


@pytest.mark.parametrize(
    "content",
    [
        with_columns("Name,Role,Primary IP,Primary MAC"),
        with_columns("name;role;ip;mac;rack, slot", "{0};{1};{2};{3};1, 2"),
        with_columns("name,role,ip,mac,rack; slot"),
        with_columns("name|role|ip|mac", "{0}|{1}|{2}|{3}"),
        with_columns("Name (short),Role,IP (v4),MAC address (optional)"),
        with_columns("name,role,Primary IP,Primary IPv4,mac", "{0},{1},{2},{2},{3}"),
        with_columns("name,role,ip,MAC (iDRAC),mac", "{0},{1},{2}," + OTHER_MAC + ",{3}"),
        with_columns("Name (iLO),name,role,IP (storage),ip,mac", "ilo-{0},{0},{1},10.9.0.1,{2},{3}"),
        with_columns("name,role,ip,mac,ticket", "{0},{1},{2},{3},#4711"),
        f'{HEADER},notes\n{M0},"rack 1, slot 2\nwas a worker, once"\n{W0},19" rack\n{W1},""""',
        f"# the nodes\n{HEADER}\n{M0}\n#w9,worker,10.0.0.29,\n{W0}\n# spare, for now\n{HEADER}\n{W1}",
        f"ticket,{HEADER}\n1,{M0}\n# workers\n2,{W0}\n#3,#w9,worker,,\n4,{W1}\nthree in all",
    ],
)
def test_every_node_is_read(tmp_path, content):
    planned = plan_csv(tmp_path, content)
    assert planned.errors == []
    found = [(read["name"], read["ip"], read["mac"]) for read in planned.cluster["nodes"]]
    assert found == [(name, [ip], mac) for name, __, ip, mac in NODES]


@pytest.mark.parametrize(
    ("content", "check", "place"),
    [
        ("a,b\n1,2\n", input_files.CSV_NO_HEADER, ""),
        (f"{HEADER}\n,,,\n", input_files.CSV_NO_NODES, ""),
        (NODES_CSV + "m1,master,10.0.0.300,\n", input_values.MALFORMED_ADDRESS, " line 3 (ip)"),
        (NODES_CSV + "m1,master,10.0.0.11,,surplus\n", input_files.CSV_TOO_MANY_CELLS, " line 3"),
        (NODES_CSV.replace("mac", "name"), input_files.CSV_DUPLICATE_COLUMN, " line 1"),
        (f'{HEADER},notes\n{M0},\n{W0},"big box\n{W1},\n', input_files.CSV_UNCLOSED_QUOTE, " line 3"),
        ('name,role,notes,ip\nm0,master,"big,10.0.0.10', input_files.CSV_UNCLOSED_QUOTE, " line 2"),
        (f'{HEADER},notes\n{M0},a\n{W0},"\n{W1},"\n', input_files.CSV_QUOTE_JOINS_ROWS, " line 3"),
        (f'notes,{HEADER}\na,{M0}\n",{W0}\n",{W1}\n', input_files.CSV_QUOTE_JOINS_ROWS, " line 3"),
        (f'{HEADER}\n{M0}\n# a,"b\n{W0}\n# c"\n{W1}', input_files.CSV_QUOTE_JOINS_ROWS, " line 3"),
        (f'{HEADER},nic\n{M0},net1\n{W0},""""\n', input_files.CSV_DITTO_MARK, " line 3 (nic)"),
        (f"{HEADER},nic\n{M0},net1\n{W0},''\n", input_files.CSV_DITTO_MARK, " line 3 (nic)"),
        (f"ticket,{HEADER}\n,{M0}\n#4711,{W0}\n", input_files.CSV_UNCLEAR_COMMENT, " line 3"),
        (f"{HEADER}\n{M0}\n#REF!,worker,10.0.0.20,\n", input_files.CSV_FORMULA_ERROR, " line 3 (name)"),
        (f"{W0}\n{HEADER}\n{M0}\n", input_files.CSV_NODE_ABOVE_HEADER, " line 1"),
        (f'rack,{HEADER}\n1,{M0}\n"2,{W0}"\n', input_files.CSV_ROW_IN_ONE_CELL, " line 3"),
    ],
)
def test_what_cannot_be_read_for_sure_is_an_error(tmp_path, content, check, place):
    assert f" {tmp_path}/nodes.csv{place}" in only(plan_csv(tmp_path, content), check).message


def test_a_row_without_a_role_is_an_error(tmp_path):
    assert only(plan_csv(tmp_path, NODES_CSV + "m1,,10.0.0.11,\n"), input_nodes.NO_ROLE).subjects == ("m1",)


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        (
            with_columns("name,role,ip,MAC (iDRAC),NIC1 MAC", "{0},{1},{2}," + OTHER_MAC + ",{3}"),
            {"column": 5, "heading": "NIC1 MAC", "key": "mac"},
        ),
        (with_columns("name,role,IP (storage),mac"), {"column": 3, "heading": "IP (storage)", "key": "ip"}),
        (with_columns("name,role,ip,eth0"), {"column": 4, "heading": "eth0", "key": "mac"}),
        (with_columns("name,role,,mac"), {"column": 3, "key": "ip"}),
    ],
)
def test_a_column_that_may_hold_the_only_addresses_is_an_error(tmp_path, content, fields):
    (error,) = plan_csv(tmp_path, content).errors
    assert (error.code, error.subject, error.fields) == ("input.column", f"{tmp_path}/nodes.csv line 1", fields)


@pytest.mark.parametrize("header", ["name,role,ip,MAC (iDRAC)", "name,role,ip,Storage MAC,mac"])
def test_the_mac_of_another_nic_is_not_the_nodes(tmp_path, header):
    planned = plan_csv(tmp_path, with_columns(header))
    assert planned.errors == []
    assert [read["mac"] for read in planned.cluster["nodes"]] == [None] * len(NODES)
