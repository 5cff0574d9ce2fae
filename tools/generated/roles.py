"""Writes what the public roles have in common: the tables in each README, and meta/argument_specs.yml.

A README is written by hand down to its table of providers, and that text is also the description in the role's
argument spec. The providers come from their specs. The variables and the results are defined here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs import registry
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs.spec import ProviderSpec

from lab.shell import CHECKOUT

from .formats import REST_OF_PAGE, as_yaml, table, with_generated_end


@dataclass(frozen=True)
class Role:
    """How one public role differs from the others."""

    name: str
    resources: str = "Ids and addresses that were read from the platform, if any"
    force_also_allows: str = ""
    is_strict: bool | None = None  # the default of day0_strict, for a role that gives a verdict

    @property
    def writes(self) -> bool:
        return self.name in registry.SECTIONS

    @property
    def gives_verdict(self) -> bool:
        return self.is_strict is not None


@dataclass(frozen=True)
class Variable:
    """One variable of a role. Its texts are Markdown."""

    name: str
    meaning: str
    spec: dict[str, object]  # its argument spec, without the description
    default: str = ""  # where the spec has none


READ_FROM_PLATFORM = "What the platform knows of the nodes, where it was read"
ROLES = (
    Role("plan", resources="Empty"),
    Role(
        "security_groups",
        resources="On OpenStack, `security_groups` with the id of each role's group",
        force_also_allows="deleting a group that someone else's rule names",
    ),
    Role(
        "dhcp",
        resources="What the platform knows of the nodes: `nodes` with their MACs, and on OpenStack their addresses,"
        " the `ports` to boot from and the `public` addresses",
        force_also_allows="taking a port from a server",
    ),
    Role("dns", force_also_allows="hiding names that resolve upstream"),
    Role("load_balancer"),
    Role("sysctls"),
    Role("verify", resources=READ_FROM_PLATFORM, is_strict=False),
    Role("rehearse", resources=READ_FROM_PLATFORM, is_strict=True),
)
CLUSTER = Variable(
    "day0_cluster",
    "The cluster's description, as a mapping or as the path of a YAML file such as `cluster.yml`. A relative path"
    " starts from the folder where the command was typed, or else from the playbook's.",
    {"type": "raw", "required": True},
)
OUTPUT = Variable(
    "day0_output",
    "The folder on the controller for `plan.json`, `report.json` and the other results.",
    {"type": "str"},
    default="day0-out/<name>.<base_domain>",
)
STATE = Variable(
    "day0_state",
    "With `present`, the role makes what the description asks for, and removes what it made earlier and is no longer"
    " asked for. With `absent`, it removes all that it made for this cluster, and nothing else.",
    {"type": "str", "choices": ["present", "absent"], "default": "present"},
)
UNMANAGED_ROWS = (
    ("`external`", "A request in `requests/` of the output folder, for the team that does this work", "Nothing"),
    ("`none`", "Nothing", "Nothing"),
)


def files() -> dict[str, str]:
    generated = {}
    for role in ROLES:
        readme = (CHECKOUT / "roles" / role.name / "README.md").read_text()
        generated[f"roles/{role.name}/README.md"] = with_generated_end(readme, _readme_end(role))
        generated[f"roles/{role.name}/meta/argument_specs.yml"] = _argument_specs(role, readme)
    return generated


def _variables(role: Role) -> Iterator[Variable]:
    yield from (CLUSTER, OUTPUT)
    if role.writes:
        yield from (STATE, _credentials(role), _force(role))
    if role.gives_verdict:
        meaning = "Whether the verdict `unproven` fails the role too."
        yield Variable("day0_strict", meaning, {"type": "bool"}, default=str(role.is_strict).lower())
        yield _credentials(role)


def _credentials(role: Role) -> Variable:
    meaning = (
        "The secrets for each API, as [a mapping by provider](../../docs/running.md#credentials) such as"
        " `{nsx: {username: ..., password: ...}}`. Keep them in Ansible Vault. OpenStack also reads `clouds.yaml` and"
        " the `OS_*` variables."
    )
    if role.gives_verdict:
        meaning += " Without credentials, the checks that read the platform are skipped."
    return Variable("day0_credentials", meaning, {"type": "raw"})


def _force(role: Role) -> Variable:
    meaning = (
        "While the cluster is up, the role refuses to remove or repoint anything that the API, ingress, a master or an"
        " etcd member depends on. Set this to `true` to do so anyway."
    )
    if role.name != "sysctls":
        meaning += " It also allows removing what was made for nodes when their list or inventory group is empty"
        meaning += f", and {role.force_also_allows}." if role.force_also_allows else "."
    return Variable("day0_force", meaning, {"type": "bool", "default": False})


def _results(role: Role) -> Iterator[tuple[str, str]]:
    """Yield each field of `day0_result.outcome`, with what it holds."""
    yield "command", "`provision`, or `teardown` with `day0_state: absent`" if role.writes else f"`{role.name}`"
    yield "ok", "Whether the role passed"
    if role.gives_verdict:
        yield (
            "verdict",
            "`ready`: every step works. `not_ready`: an error. `unproven`: no error, but a step was not checked",
        )
    yield "summary", "The result in one line"
    yield "faults", "The findings that failed, each with `check`, `subject`, `message` and `fix`"
    if role.writes:
        yield "changes", "How many changes were made, or would be in check mode"
        yield "not_written", "How many changes a failure left undone"
    else:
        yield "changes", "Always 0"
    yield "resources", role.resources
    yield "output", "The output folder"


def _readme_end(role: Role) -> Iterator[str]:
    if role.writes:
        providers = registry.providers_of(role.name)
        rows = [(f"`{provider.name}`", provider.summary, _needs(provider)) for provider in providers]
        yield ""
        yield from table(("Provider", "Makes", "Needs"), [*rows, *UNMANAGED_ROWS])
    yield from ("", "## Variables", "")
    rows = [(f"`{variable.name}`", _shown_default(variable), variable.meaning) for variable in _variables(role)]
    yield from table(("Variable", "Default", "Meaning"), rows)
    yield from ("", "## What it returns", "")
    yield "Any error fails the role. It leaves these fields in `day0_result.outcome`, and in the run's stats under"
    yield from ("`day0_results`, by the cluster's full name.", "")
    yield from table(("Field", "Holds"), [(f"`{field}`", holds) for field, holds in _results(role)])
    contents = "the path and every finding" if role.gives_verdict else "every finding"
    yield from ("", f"The output folder has {contents} in `report.json`, `report.html` and `junit.xml`.")
    yield "[Playbooks and roles](../../docs/running.md) describes those files."


def _needs(provider: ProviderSpec) -> str:
    """Return what the description, the inventory and the credentials must have for a provider."""
    needs = [f"`{provider.section}.{key}`" for key in provider.needs]
    if provider.platform:
        needs.append(f"`platform.type: {provider.platform}`")
    if provider.runs_on_nodes:
        needs.append("The nodes in the inventory")
    module = provider.module
    if module and module.credentials:
        needs.append(f"[credentials](../../docs/running.md#credentials) for `{module.credentials}`")
    return ", ".join(needs) or "Nothing"


def _shown_default(variable: Variable) -> str:
    if variable.spec.get("required"):
        return "Required"
    default = variable.default or str(variable.spec.get("default", "")).lower()
    return f"`{default}`" if default else "None"


def _argument_specs(role: Role, readme: str) -> str:
    title = yaml.safe_load((CHECKOUT / "roles" / role.name / "meta/main.yml").read_text())["galaxy_info"]["description"]
    options = {}
    for variable in _variables(role):
        meaning = variable.meaning
        if variable.default:
            meaning += f" The default is `{variable.default}`."
        options[variable.name] = {"description": _as_ansible_markup(meaning), **variable.spec}
    include = {"name": f"day0.network.{role.name}"}
    example = {"name": title, "ansible.builtin.include_role": include, "vars": {"day0_cluster": "cluster.yml"}}
    main = {
        "short_description": title,
        "description": [_as_ansible_markup(paragraph) for paragraph in _description(role, readme)],
        "author": "The day0.network authors",
        "options": options,
        "examples": as_yaml([example]),
    }
    comment = "# `make docs` writes this file from the role's README and tools/generated/roles.py."
    return f"---\n{comment}\n{as_yaml({'argument_specs': {'main': main}})}"


def _description(role: Role, readme: str) -> Iterator[str]:
    """Yield the README's handwritten paragraphs without its example, and then the providers and the results."""
    handwritten = readme.partition(REST_OF_PAGE)[0]
    without_example = re.sub(r"(?s)## Example\n.*?\n## ", "## ", handwritten)
    for paragraph in without_example.strip().split("\n\n"):
        if not paragraph.startswith("#"):
            yield " ".join(paragraph.split())
    if role.writes:
        names = ", ".join(f"`{provider.name}`" for provider in registry.providers_of(role.name))
        yield f"The providers are {names}, `external` to leave the work to another team, and `none`."
    fields = ", ".join(f"`{field}`" for field, _ in _results(role))
    yield f"Any error fails the role. Afterwards `day0_result.outcome` holds {fields}."


def _as_ansible_markup(markdown: str) -> str:
    """Turn code into C(), and a link into its text. A link to a page in docs/ also gives that page's path."""
    with_paths = re.sub(r"\[([^]]+)\]\(\.\./\.\./(docs/[^#)]+)[^)]*\)", r"\1 (`\2`)", markdown)
    without_links = re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", with_paths)
    return re.sub("`([^`]+)`", r"C(\1)", without_links)
