"""Each row and each IP or MAC column of a node list is read correctly, or is an error that names its line."""

import pytest

from support.planning import plan_text

DESCRIPTION = "{name: okd, base_domain: example.com, networks: {machine: 10.0.0.0/24}, nodes: nodes.csv}"
NODES = [
    ("m0", "master", "10.0.0.10", "52:54:00:00:00:10"),
    ("w0", "worker", "10.0.0.20", "52:54:00:00:00:20"),
    ("w1", "worker", "10.0.0.21", "52:54:00:00:00:21"),
]
M0, W0, W1 = (",".join(node) for node in NODES)
HEADER = "name,role,ip,mac"
OTHER_MAC = "d0:94:66:00:00:10"


def with_columns(header, row="{0},{1},{2},{3}"):
    return "\n".join([header, *(row.format(*node) for node in NODES)])


@pytest.mark.parametrize(
    "content",
    [
        with_columns("Name,Role,Primary IP,Primary MAC"),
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
    planned = plan_text(tmp_path, DESCRIPTION, nodes_csv=content)
    assert planned.faults == []
    found = [(node["name"], node["ip"], node["mac"]) for node in planned.cluster["nodes"]]
    assert found == [(name, [ip], mac) for name, __, ip, mac in NODES]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (f'{HEADER},notes\n{M0},\n{W0},"big box\n{W1},\n', "line 3: a quote opens in this row and is never closed"),
        ('name,role,notes,ip\nm0,master,"big,10.0.0.10', "line 2: a quote opens in this row and is never closed"),
        (f'{HEADER},notes\n{M0},a\n{W0},"\n{W1},"\n', "line 3: a quote opens in this row and closes on a later line"),
        (f'notes,{HEADER}\na,{M0}\n",{W0}\n",{W1}\n', "line 3: a quote opens in this row and closes on a later line"),
        (f'{HEADER}\n{M0}\n# a,"b\n{W0}\n# c"\n{W1}', "line 3: a quote opens in this row and closes on a later line"),
        (f'{HEADER},nic\n{M0},net1\n{W0},""""\n', "line 3 (nic): this cell holds a ditto mark"),
        (f"{HEADER},nic\n{M0},net1\n{W0},''\n", "line 3 (nic): this cell holds a ditto mark"),
        (f"ticket,{HEADER}\n,{M0}\n#4711,{W0}\n", "line 3: this row starts with `#`"),
        (f"{HEADER}\n{M0}\n#REF!,worker,10.0.0.20,\n", "line 3 (name): this cell holds the spreadsheet error #REF!"),
        (f"{W0}\n{HEADER}\n{M0}\n", "line 1: this row looks like a node, but it is above the header"),
        (f'rack,{HEADER}\n1,{M0}\n"2,{W0}"\n', "line 3: this row looks like a node, but it is all in one cell"),
        (
            with_columns("name,role,ip,MAC (iDRAC),NIC1 MAC", "{0},{1},{2}," + OTHER_MAC + ",{3}"),
            "line 1: column 5 (`NIC1 MAC`) may hold each node's MAC address",
        ),
        (with_columns("name,role,IP (storage),mac"), "line 1: column 3 (`IP (storage)`) may hold each node's IP"),
        (with_columns("name,role,ip,eth0"), "line 1: column 4 (`eth0`) may hold each node's MAC address"),
        (with_columns("name,role,,mac"), "line 1: column 3 may hold each node's IP address"),
    ],
)
def test_what_cannot_be_read_for_sure_is_an_error(tmp_path, content, said):
    assert f"nodes.csv {said}" in "\n".join(plan_text(tmp_path, DESCRIPTION, nodes_csv=content).faults)


@pytest.mark.parametrize("header", ["name,role,ip,MAC (iDRAC)", "name,role,ip,Storage MAC,mac"])
def test_the_mac_of_another_nic_is_not_the_nodes(tmp_path, header):
    planned = plan_text(tmp_path, DESCRIPTION, nodes_csv=with_columns(header))
    assert planned.faults == []
    assert [node["mac"] for node in planned.cluster["nodes"]] == [None] * len(NODES)
