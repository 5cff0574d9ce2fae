"""The docs agree with the code."""

import json
import re

import jsonschema
import pytest
import yaml

import generated
from lab.shell import CHECKOUT
from support.clusters import cluster
from support.planning import plan_text

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md")), *sorted(CHECKOUT.glob("roles/*/README.md"))]
SCHEMA = json.loads(generated.pages()["docs/description.schema.json"])
DESCRIPTIONS = {
    f"{page.name}-{index}": block
    for page in PAGES
    for index, block in enumerate(re.findall(r"(?s)```yaml\n(# cluster\.yml\n.*?)```", page.read_text()))
}


def test_generated_pages_are_current():
    assert {path: (CHECKOUT / path).read_text() for path in generated.pages()} == generated.pages(), "run `make docs`"


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_a_guides_description_plans(tmp_path, name):
    (tmp_path / "install").mkdir()
    assert plan_text(tmp_path, DESCRIPTIONS[name]).faults == []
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
