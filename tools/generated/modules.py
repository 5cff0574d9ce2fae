"""Writes the modules from each provider folder's module_docs.py and options, with the files that list them."""

from __future__ import annotations

import importlib
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from types import ModuleType

import yaml
from ansible_collections.day0.network.plugins.module_utils._core.argument_spec import (
    OptionField,
    field_spec,
    option_fields,
)
from ansible_collections.day0.network.plugins.module_utils._core.module_docs import FactDoc, ModuleDoc
from ansible_collections.day0.network.plugins.module_utils._core.options import CommonOptions
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs import registry

from lab.shell import CHECKOUT

from .formats import as_yaml

MODULE_UTILS = "ansible_collections.day0.network.plugins.module_utils"
HEADER = """\
# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

# `make docs` writes this file from {source}.

from __future__ import annotations
"""
MODULE_FILE = '''\
#!/usr/bin/python
{header}
DOCUMENTATION = r"""
{documentation}"""

EXAMPLES = r"""{examples}"""

RETURN = r"""
{returns}"""

from ..module_utils._core.module import run_module
from ..module_utils.{provider_file} import {provider}

PROVIDER = {provider}


def main() -> None:
    run_module(PROVIDER)


if __name__ == "__main__":
    main()
'''
SHIPPED_FILE = '''\
"""Imports each provider that runs on a host, because Ansible sends a host only the files that it sees imported.

Nothing runs this file. `make docs` writes it from the provider specs.
"""

from __future__ import annotations

{imports}
SHIPPED = (
{names})
'''
ATTRIBUTES = {
    "check_mode": {
        "description": "The module reads and compares as in a real run, reports what it would change, and writes"
        " nothing.",
        "support": "full",
    },
    "diff_mode": {
        "description": "The module shows each object or file that differs, before and after.",
        "support": "full",
    },
}
RESULTS_OF_WRITING = [
    FactDoc(
        "changes",
        "The changes that were made, in a failed run too, or in check mode those that would be. Each has an C(action),"
        " which is V(create), V(update) or V(delete), and the C(kind) and C(name) of the object.",
        returned="always",
        type="list",
        elements="dict",
    ),
    FactDoc(
        "not_written",
        "The changes that a failure left undone, in the same form as RV(changes). The next run tries them again.",
        returned="always",
        type="list",
        elements="dict",
        version_added="0.2.0",
    ),
    FactDoc(
        "confirmed",
        "Whether RV(changes) is certain. It is V(false) if a write failed and nothing could be read afterwards."
        " RV(changes) then lists all that was attempted.",
        returned="always",
        type="bool",
        version_added="0.2.0",
    ),
]
FINDINGS = FactDoc(
    "findings",
    [
        "The errors and warnings. Each has a C(check), which is its code, a C(status) such as V(fail) or V(warn), a"
        " C(subject), a C(message) and a C(fix). The task fails if any has the status V(fail).",
        "For programs, C(subjects) lists every name that the finding is about, and C(fields) holds the other values in"
        " its message. C(id) tells apart the checks that share a code, and may differ between releases.",
    ],
    returned="always",
    type="list",
    elements="dict",
)

Fragments = dict[str, list[OptionField]]  # the options of each doc fragment, by its name


def files() -> dict[str, str]:
    modules = module_docs()
    fragments = _fragments(modules)
    return {
        **{f"plugins/modules/{module.name}.py": _module_file(module, fragments) for module in modules},
        "plugins/doc_fragments/_options.py": _fragments_file(fragments),
        "plugins/module_utils/_batch/shipped.py": _shipped_file(modules),
        "meta/runtime.yml": _runtime_file(),
    }


def module_docs() -> list[ModuleDoc]:
    """Return the documentation of every module, from the folders of the providers."""
    modules = []
    for file in _import_files("_providers/*/module_docs.py"):
        modules += file.MODULES
    return modules


def _import_files(pattern: str) -> list[ModuleType]:
    root = CHECKOUT / "plugins/module_utils"
    paths = [path.relative_to(root).with_suffix("") for path in sorted(root.glob(pattern))]
    return [importlib.import_module(".".join((MODULE_UTILS, *path.parts))) for path in paths]


def _fragments(modules: list[ModuleDoc]) -> Fragments:
    """Return a fragment for each class that defines options, if several modules have all of those options."""
    fragments = {}
    seen: set[OptionField] = set()
    for options_class in _options_classes():
        own_fields = [field for field in option_fields(options_class) if field not in seen]
        seen.update(own_fields)
        users = [module for module in modules if _has_all(module, own_fields)]
        if own_fields and len(users) > 1:
            fragments[_fragment_name(options_class)] = own_fields
    return fragments


def _options_classes() -> list[type]:
    """Return the classes of every options.py, each one after those that it inherits from."""
    classes = []
    for file in _import_files("*/options.py") + _import_files("_providers/*/options.py"):
        classes += [value for value in vars(file).values() if getattr(value, "__module__", None) == file.__name__]
    return classes


def _fragment_name(options_class: type) -> str:
    """Return `node_firewall_arguments` for NodeFirewallArguments. The common options are Ansible's default fragment."""
    if options_class is CommonOptions:
        return "documentation"
    return re.sub("(?<=.)(?=[A-Z])", "_", options_class.__name__).lower()


def _has_all(module: ModuleDoc, fields: list[OptionField]) -> bool:
    return set(fields) <= set(option_fields(module.provider.options_class))


def _options_documentation(fields: Iterable[OptionField]) -> dict[str, object]:
    documented = {}
    for field in fields:
        spec = field_spec(field)
        option = {"description": field.option.description}
        option |= {key: spec[key] for key in ("type", "elements", "choices", "required", "default") if key in spec}
        if field.option.version_added:
            option["version_added"] = field.option.version_added
        if field.suboptions_class:
            option["suboptions"] = _options_documentation(option_fields(field.suboptions_class))
        documented[field.name] = option
    return documented


def _fragments_file(fragments: Fragments) -> str:
    text = HEADER.format(source="the files named options.py in module_utils") + "\n\nclass ModuleDocFragment:"
    for name, fields in fragments.items():
        fragment = {"options": _options_documentation(fields)}
        if name == "documentation":
            fragment["attributes"] = ATTRIBUTES
        text += f'\n    {name.upper()} = r"""\n{as_yaml(fragment)}"""\n'
    return text


def _module_file(module: ModuleDoc, fragments: Fragments) -> str:
    folder = _provider_file(module).rpartition(".")[0].replace(".", "/")
    return MODULE_FILE.format(
        header=HEADER.format(source=f"module_utils/{folder}/module_docs.py"),
        documentation=as_yaml(_documentation(module, fragments)),
        examples=textwrap.dedent(module.examples),
        returns=as_yaml(_returns(module)),
        provider_file=_provider_file(module),
        provider=module.provider.__name__,
    )


def _provider_file(module: ModuleDoc) -> str:
    """Return the dotted name, below module_utils, of the file that defines the module's provider."""
    return module.provider.__module__.removeprefix(f"{MODULE_UTILS}.")


def _documentation(module: ModuleDoc, fragments: Fragments) -> dict[str, object]:
    own_fields, extends = option_fields(module.provider.options_class), []
    for name, fields in fragments.items():
        if _has_all(module, fields):
            extends.append(f"day0.network._options.{name}".removesuffix(".documentation"))
            own_fields = [field for field in own_fields if field not in fields]
    documentation = {
        "module": module.name,
        "short_description": module.short_description,
        "description": module.description,
        "version_added": module.version_added,
        "author": "The day0.network authors (!UNKNOWN)",
        "requirements": module.requirements,
        "extends_documentation_fragment": extends,
        "options": _options_documentation(own_fields),
    }
    return {key: value for key, value in documentation.items() if value}


def _returns(module: ModuleDoc) -> dict[str, object]:
    results = [FINDINGS] if module.name.endswith("_info") else [*RESULTS_OF_WRITING, FINDINGS]
    returns = _results_documentation(results, module)
    if module.facts:
        contains = _results_documentation(module.facts, module)
        description = module.facts_description
        returns["facts"] = {"description": description, "returned": "always", "type": "dict", "contains": contains}
    return returns


def _results_documentation(results: Iterable[FactDoc], module: ModuleDoc) -> dict[str, object]:
    documented = {}
    for result in results:
        fields = {key: value for key, value in asdict(result).items() if value is not None and key != "name"}
        if result.version_added and _version(result.version_added) <= _version(module.version_added):
            del fields["version_added"]  # the module has had this result from its start
        documented[result.name] = fields
    return documented


def _version(text: str) -> list[int]:
    return [int(part) for part in text.split(".")]


def _shipped_file(modules: list[ModuleDoc]) -> str:
    on_hosts = {name for name, spec in registry.MODULES.items() if spec.runs_on != "controller"}
    providers = sorted((_provider_file(doc), doc.provider.__name__) for doc in modules if doc.name in on_hosts)
    return SHIPPED_FILE.format(
        imports="".join(f"from ..{file} import {name}\n" for file, name in providers),
        names="".join(f"    {name},\n" for _, name in providers),
    )


def _runtime_file() -> str:
    """Return meta/runtime.yml with the group `all`, and a group for each set of modules that share credentials."""
    by_credentials = defaultdict(list)
    for name, spec in sorted(registry.MODULES.items()):
        if spec.credentials:
            by_credentials[spec.credentials].append(name)
    groups = {group: names for group, names in sorted(by_credentials.items()) if len(names) > 1}
    runtime = yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())
    runtime["action_groups"] = {**groups, "all": sorted(registry.MODULES)}
    return "---\n# `make docs` writes action_groups from the provider specs.\n" + as_yaml(runtime).replace("'", '"')
