"""YAML is read as text within limits, and an error gives its file, line and key without quoting the file."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks import input_files, input_values

from support.input_findings import failed_checks, only, printed
from support.input_samples import DESCRIPTION, HEAD
from support.planning import INSTALL_CONFIG, plan_text

ALIAS_BOMB = "a: &a [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{', '.join([f'*{a}'] * 10)}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


def test_scalars_stay_text(tmp_path):
    read = plan_text(tmp_path, DESCRIPTION.replace("okd", "no")).cluster
    assert (read["name"], read["version"], read["nodes"][0]["mac"]) == ("no", "4.20", "52:54:00:12:34:56")


def test_anchors_and_merges_work(tmp_path):
    text = HEAD + "nodes:\n  - &m {name: m0, role: master, ip: 10.0.0.10}\n  - {<<: *m, name: m1, ip: 10.0.0.11}\n"
    assert [(n["name"], n["role"]) for n in plan_text(tmp_path, text).cluster["nodes"]] == [
        ("m0", "control_plane"),
        ("m1", "control_plane"),
    ]


def test_an_anchors_name_may_be_used_again(tmp_path):
    text = "name: &a okd\nbase_domain: &a example.com\nnetworks: {search: *a}\n"
    assert plan_text(tmp_path, text).model.cluster.networks.search == ("example.com",)


@pytest.mark.parametrize(
    ("old", "new", "check", "place"),
    [
        ("okd", "{{ name }}", input_values.TEMPLATE, "line 4 (metadata.name)"),
        ("okd", '"{{ lookup(CANARY) }}"', input_values.TEMPLATE, "line 4 (metadata.name)"),
        ("okd", "{{ CANARY }}-x", input_files.YAML_WITH_JINJA, "line 4"),
        ("okd", "<CANARY>", input_values.PLACEHOLDER, "line 4 (metadata.name)"),
        ("okd", "CANARY secret", input_values.NOT_A_DNS_NAME, "line 4 (metadata.name)"),
        ("okd", "*CANARY", input_files.YAML_UNKNOWN_ALIAS, "line 4 (metadata.name)"),
        ("10.0.0.0/24", "CANARY", input_values.NOT_A_RANGE, "line 11 (networking.machineNetwork[0].cidr)"),
        ("platform:", "baseDomain: CANARY x\nplatform:", input_files.YAML_DUPLICATE_KEY, "line 15 (baseDomain)"),
        ("pullSecret", " pullSecret", input_files.YAML_SYNTAX_IN_CONTEXT, "line 17"),
        ("pullSecret: '", "pullSecret: @", input_files.YAML_SYNTAX_IN_CONTEXT, "line 17"),
        (
            "platform:",
            "proxy: {httpProxy: 'http://u:CANARY@:x'}\nplatform:",
            input_values.NOT_A_SERVER,
            "line 15 (proxy.httpProxy)",
        ),
    ],
)
def test_an_error_gives_its_place_and_quotes_nothing(tmp_path, old, new, check, place):
    planned = plan_text(tmp_path, INSTALL_CONFIG.replace(old, new))
    assert f" {tmp_path}/cluster.yml {place} " in only(planned, check).message
    assert "canary" not in printed(planned).lower()


@pytest.mark.parametrize(
    ("typed", "line", "opening_line", "problem"),
    [
        ("nodes: [a, b\nname: okd\n", 2, 1, "expected ',' or ']'"),
        ("networks: {machine: x\nname: okd\n", 2, 1, "expected ',' or '}'"),
        ('name: okd\nversion: "4.18\nphase: install\n', 4, 2, "unexpected end of stream"),
        ("name: okd\nversion\nphase: install\n", 3, 2, "expected ':'"),
        ("name: okd\n  phase: install\n", 2, None, "mapping values are not allowed"),
        ("networks:\n    mtu: 1\n  ntp: a\n", 3, 1, "expected key"),
        ("networks:\n\tmtu: 1\n", 2, 2, "cannot start any token"),
        ('manifests: "C:\\install"\n', 1, 1, "unknown escape"),
        ("name: okd\nphase: \x07\n", 2, None, "characters are not allowed"),
    ],
)
def test_a_syntax_error_gives_its_line_and_where_the_construct_opens(tmp_path, typed, line, opening_line, problem):
    (error,) = plan_text(tmp_path, typed).errors
    assert (error.code, error.subject) == ("input.syntax", f"{tmp_path}/cluster.yml line {line}")
    assert error.fields.get("context_line") == opening_line
    assert problem in error.message


@pytest.mark.parametrize(
    ("text", "check"),
    [
        pytest.param(ALIAS_BOMB, input_files.TOO_MANY_VALUES, id="aliases"),
        pytest.param("a: &a [*a]", input_files.YAML_UNKNOWN_ALIAS, id="an alias inside its anchor"),
        pytest.param("a: " + "[" * 51 + "]" * 51, input_files.TOO_DEEP, id="nesting"),
        pytest.param("- " * 200_000, input_files.TOO_DEEP, id="nesting that would overflow the stack"),
        pytest.param(HEAD + "nodes: [" + "a, " * 10_001 + "]", input_values.LIST_TOO_LONG, id="nodes"),
        pytest.param("", input_files.YAML_NO_MAPPING, id="empty"),
        pytest.param(HEAD + "---\n" + HEAD, input_files.YAML_SEVERAL_DOCUMENTS, id="two documents"),
    ],
)
def test_a_file_beyond_the_limits_is_an_error(tmp_path, text, check):
    assert failed_checks(plan_text(tmp_path, text)) == [check]
