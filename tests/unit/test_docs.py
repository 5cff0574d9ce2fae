"""The docs agree with the code."""

import json
import re
import shutil
import subprocess
import sys

import jsonschema
import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.checks.catalog import all_checks
from ansible_collections.day0.network.plugins.module_utils._core.results import ProviderFacts, Result
from ansible_collections.day0.network.plugins.plugin_utils._description.readers.inventory import Inventory
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs.registry import MODULES, SECTIONS

import generated
from lab.shell import CHECKOUT
from support.clusters import cluster
from support.planning import plan

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md")), *sorted(CHECKOUT.glob("roles/*/README.md"))]
SCHEMA = json.loads((CHECKOUT / "docs/description.schema.json").read_text())


def descriptions_in_pages():
    """Return each description that a page shows, by the page and its number there."""
    descriptions = {}
    for page in PAGES:
        for index, block in enumerate(re.findall(r"(?s)```yaml\n(# cluster\.yml\n.*?)```", page.read_text())):
            descriptions[f"{page.relative_to(CHECKOUT)}-{index}"] = block
    return descriptions


DESCRIPTIONS = descriptions_in_pages()


def anchors_in(markdown):
    """Return the anchors that GitHub gives to a page's headings. A `#` in a block of code starts no heading."""
    prose = re.sub(r"(?s)```.*?```", "", markdown)
    headings = re.findall(r"(?m)^#+ (.+)$", prose)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    """Return the page's local links whose file or heading does not exist."""
    broken = []
    for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_in(target.read_text())):
            broken.append(link)
    return broken


def check_codes():
    """Return every code that a finding can have."""
    codes = set()
    for check in all_checks().values():
        codes.update(check.code.replace("{section}", section) for section in (*SECTIONS, "platform"))
    return codes


def test_generated_files_are_current():
    outdated = [path for path, text in generated.files().items() if (CHECKOUT / path).read_text() != text]
    assert outdated == [], "run `make docs`"


def test_each_link_leads_to_a_file_and_a_heading():
    broken = {str(page.relative_to(CHECKOUT)): broken_links(page) for page in PAGES}
    assert {page: links for page, links in broken.items() if links} == {}


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    links = "[a](#whats-in-plan) [b](page.md#whats-in-plan) [c](#comment) [d](page.md#gone) [e](gone.md)"
    page.write_text(f"## What's in `plan`\n\n```sh\n# comment\n```\n{links}\n")
    assert broken_links(page) == ["#comment", "page.md#gone", "gone.md"]


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_a_guides_description_plans(tmp_path, name):
    (tmp_path / "install").mkdir()
    (tmp_path / "cluster.yml").write_text(DESCRIPTIONS[name])
    groups = {name: ["10.0.0.10"] for name in ("kube_control_plane", "kube_node", "etcd")}
    assert plan("cluster.yml", tmp_path, Inventory(groups)).errors == []
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(yaml.safe_load(DESCRIPTIONS[name]))


def test_the_json_schema_is_a_valid_schema():
    assert jsonschema.Draft202012Validator(jsonschema.Draft202012Validator.META_SCHEMA).is_valid(SCHEMA)


@pytest.mark.parametrize("nodes", ["nodes.csv", {"groups": {"master": "masters"}}, cluster()["nodes"]])
def test_the_json_schema_takes_each_form_of_nodes(nodes):
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(cluster(nodes=nodes))


@pytest.mark.parametrize("mistake", [{"phaze": "running"}, {"phase": "runing"}, {"nodes": [{"role": "worker"}]}])
def test_the_json_schema_refuses_mistakes(mistake):
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(cluster(**mistake))


def test_each_check_that_the_symptoms_name_is_in_the_catalogue():
    last_column = re.findall(r"\|([^|]*)\|\n", (CHECKOUT / "docs/symptoms.md").read_text())
    named = set(re.findall(r"`(\w+\.\w+)`", "".join(last_column)))
    assert named
    assert named - check_codes() == set()


@pytest.mark.parametrize("module", generated.modules.module_docs(), ids=lambda module: module.name)
def test_a_module_documents_the_results_that_it_can_return(module):
    source = (CHECKOUT / f"plugins/modules/{module.name}.py").read_text()
    returned = yaml.safe_load(source.partition('RETURN = r"""')[2].partition('"""')[0])
    facts = returned.pop("facts", {"contains": {}})
    shared = Result.__annotations__.keys() - {"changed", "diff", "facts"}  # Ansible documents the first two
    assert facts["contains"].keys() <= ProviderFacts.__annotations__.keys()
    assert returned.keys() == ({"findings"} if module.name.endswith("_info") else shared)


def test_every_module_that_a_spec_names_is_documented():
    assert {module.name for module in generated.modules.module_docs()} == set(MODULES)


def test_every_public_role_is_documented():
    assert {role.name for role in generated.roles.ROLES} == {path.name for path in CHECKOUT.glob("roles/[!_]*")}


def test_the_changelog_has_this_version():
    version = yaml.safe_load((CHECKOUT / "galaxy.yml").read_text())["version"]
    assert version in yaml.safe_load((CHECKOUT / "changelogs/changelog.yaml").read_text())["releases"]


def test_the_changelog_page_is_current(tmp_path):
    pytest.importorskip("antsibull_changelog", reason="only the environment with the linters has it")
    shutil.copytree(CHECKOUT / "changelogs", tmp_path / "changelogs")
    shutil.copy(CHECKOUT / "galaxy.yml", tmp_path)
    subprocess.run([sys.executable, "-m", "antsibull_changelog", "generate"], cwd=tmp_path, check=True)
    current = (tmp_path / "CHANGELOG.md").read_text()
    assert (CHECKOUT / "CHANGELOG.md").read_text() == current, "run `antsibull-changelog generate`"
