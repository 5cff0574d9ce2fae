"""Every finding comes from the catalogue, and every entry of the catalogue can be printed."""

import ast
import re
from collections import Counter

import pytest
from ansible_collections.day0.network.plugins.module_utils._core.checks.catalog import all_checks
from ansible_collections.day0.network.plugins.module_utils._core.findings import CheckClass
from ansible_collections.day0.network.plugins.plugin_utils._catalog.path import STAGES

from lab.shell import CHECKOUT

CHECKS = all_checks()
CONSTANTS = {".".join(name.split(".")[:2]) for name in CHECKS}  # each is a check, or a family of checks
CATALOGUE = CHECKOUT / "plugins/module_utils/_core/checks"


@pytest.fixture(scope="module")
def sources():
    """Parse each source file outside the catalogue."""
    paths = [path for path in (CHECKOUT / "plugins").rglob("*.py") if path.parent != CATALOGUE]
    return {str(path.relative_to(CHECKOUT)): ast.parse(path.read_text()) for path in paths}


def references(tree):
    """Return the nodes of a file that name a check, as `area.NAME` or by a direct import, with the check's name."""
    imported = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and "checks" in (node.module or "").split("."):
            area = node.module.rpartition("checks")[2].lstrip(".")
            for alias in node.names:
                imported[alias.asname or alias.name] = f"{area}.{alias.name}".lstrip(".")
    found = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and imported.get(node.id) in CONSTANTS:
            found[node] = imported[node.id]
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            name = f"{imported.get(node.value.id)}.{node.attr}"
            if name in CONSTANTS:
                found[node] = name
    return found


def candidates(expression, function, named):
    """Return the checks that an expression can be, following the local variables that choose between checks."""
    nodes = list(ast.walk(expression))
    if isinstance(expression, ast.Name):
        for assignment in ast.walk(function):
            if isinstance(assignment, ast.Assign) and ast.unparse(assignment.targets[0]) == expression.id:
                nodes += ast.walk(assignment.value)
    return {named[node] for node in nodes if named.get(node) in CHECKS}


def test_each_call_gives_every_field_that_its_check_prints(sources):
    missing, calls_seen = [], 0
    for path, tree in sources.items():
        named = references(tree)
        for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
            for call in ast.walk(function):
                if not isinstance(call, ast.Call) or getattr(call.func, "attr", "") != "about":
                    continue
                given = {keyword.arg for keyword in call.keywords}
                if None in given:  # the fields come from a mapping
                    continue
                for name in candidates(call.func.value, function, named):
                    calls_seen += 1
                    if not CHECKS[name].field_names <= given:
                        missing.append(f"{path}:{call.lineno} {name} {CHECKS[name].field_names - given}")
    assert missing == []
    assert calls_seen > len(CHECKS) / 2


def test_each_check_is_reported_somewhere(sources):
    used = {name for tree in sources.values() for name in references(tree).values()}
    assert sorted(CONSTANTS - used) == []


def test_no_check_is_defined_outside_the_catalogue(sources):
    defined = [
        f"{path}:{node.lineno}"
        for path, tree in sources.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "Check"
    ]
    assert defined == []


def test_no_two_checks_are_the_same():
    counts = Counter(check.id for check in CHECKS.values())
    assert [name for name, check in CHECKS.items() if counts[check.id] > 1] == []


def test_each_message_is_a_sentence_that_does_not_start_with_a_pronoun():
    sentence = re.compile(
        r"(?!(It|They|Its|Their) )([A-Z{`]|[a-z]+[A-Z0-9]|dnsmasq|firewalld|nftables).*[.}]", re.DOTALL
    )
    assert [name for name, check in CHECKS.items() if not sentence.fullmatch(check.message)] == []


def test_each_error_has_a_fix():
    errors = (CheckClass.ERROR, CheckClass.UNSAFE, CheckClass.NOT_READY)
    assert [name for name, check in CHECKS.items() if check.check_class in errors and not check.fix] == []


def test_each_step_is_one_of_the_installs_path():
    assert {check.step for check in CHECKS.values() if check.step} <= {stage.step for stage in STAGES}
