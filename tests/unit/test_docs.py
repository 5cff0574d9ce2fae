"""The docs agree with the code."""

import importlib
import json
import re
import shutil
import subprocess
import sys

import jsonschema
import pytest
import yaml
from ansible_collections.day0.network.plugins.module_utils._core.results import Facts, Result
from ansible_collections.day0.network.plugins.plugin_utils._description.readers.inventory import Inventory

import generated
from lab.shell import CHECKOUT
from support.clusters import cluster
from support.planning import plan

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md")), *sorted(CHECKOUT.glob("roles/*/README.md"))]
SCHEMA = json.loads(generated.pages()["docs/description.schema.json"])
DESCRIPTIONS = {
    f"{page.relative_to(CHECKOUT)}-{index}": block
    for page in PAGES
    for index, block in enumerate(re.findall(r"(?s)```yaml\n(# cluster\.yml\n.*?)```", page.read_text()))
}
MODULES = [
    importlib.import_module(f"ansible_collections.day0.network.plugins.modules.{path.stem}")
    for path in sorted(CHECKOUT.glob("plugins/modules/*.py"))
    if "\nPROVIDER = " in path.read_text()
]


def test_generated_pages_are_current():
    assert {path: (CHECKOUT / path).read_text() for path in generated.pages()} == generated.pages(), "run `make docs`"


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_a_guides_description_plans(tmp_path, name):
    (tmp_path / "install").mkdir()
    (tmp_path / "cluster.yml").write_text(DESCRIPTIONS[name])
    groups = {name: ["10.0.0.10"] for name in ("kube_control_plane", "kube_node", "etcd")}
    assert plan("cluster.yml", tmp_path, Inventory(groups)).faults == []
    jsonschema.validate(yaml.safe_load(DESCRIPTIONS[name]), SCHEMA)


@pytest.mark.parametrize("nodes", ["nodes.csv", {"groups": {"master": "masters"}}, cluster()["nodes"]])
def test_the_json_schema_takes_each_form_of_nodes(nodes):
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(cluster(nodes=nodes))


@pytest.mark.parametrize("mistake", [{"phaze": "running"}, {"phase": "runing"}, {"nodes": [{"role": "worker"}]}])
def test_the_json_schema_refuses_mistakes(mistake):
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(cluster(**mistake))


def test_each_check_that_the_symptoms_name_exists():
    source = "".join(path.read_text() for path in CHECKOUT.glob("plugins/**/*.py"))
    named = re.findall(
        r"`(\w+\.\w+)`", "".join(re.findall(r"\|([^|]*)\|\n", (CHECKOUT / "docs/symptoms.md").read_text()))
    )
    assert named
    assert [
        check for check in named if f'"{check}"' not in source and f'"{check.partition(".")[2]}"' not in source
    ] == []


def test_modules_document_what_they_return_in_the_same_words():
    documented = {module.__name__: yaml.safe_load(module.RETURN) for module in MODULES}
    shared = Result.__annotations__.keys() - {"changed", "diff", "facts"}  # Ansible documents the first two
    wording = {}
    assert documented
    for module, returned in documented.items():
        facts = returned.pop("facts", {"contains": {}})
        assert facts["contains"].keys() <= Facts.__annotations__.keys(), module
        assert returned.keys() == ({"findings"} if module.endswith("_info") else shared), module
        for key, text in returned.items():
            text.pop("version_added", None)  # a later module has had it from its start
            assert text == wording.setdefault(key, text), module


@pytest.mark.parametrize("role", sorted(path.parent.name for path in CHECKOUT.glob("roles/[!_]*/README.md")))
def test_a_roles_readme_names_each_of_its_variables(role):
    folder = CHECKOUT / "roles" / role
    spec = yaml.safe_load((folder / "meta/argument_specs.yml").read_text())
    readme = (folder / "README.md").read_text()
    assert re.findall(r"(?m)^\| `(day0_\w+)` ", readme) == list(spec["argument_specs"]["main"]["options"])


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
