"""Writes the tables of keys, ports and steps in docs/, and the description's JSON schema."""

from __future__ import annotations

import json
from collections.abc import Iterator

from ansible_collections.day0.network.plugins.plugin_utils._catalog.flows import TABLES, CatalogFlow
from ansible_collections.day0.network.plugins.plugin_utils._catalog.path import STAGES
from ansible_collections.day0.network.plugins.plugin_utils._description import schema
from ansible_collections.day0.network.plugins.plugin_utils._description.shapes import (
    ListOf,
    MappingOf,
    OneOrByKey,
    RecordShape,
    Shape,
)
from ansible_collections.day0.network.plugins.plugin_utils._model.capabilities import UNMANAGED_PROVIDERS
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs import registry

from lab.shell import CHECKOUT

from .formats import table, with_generated_end


def files() -> dict[str, str]:
    ends = {"docs/description.md": _keys(schema.DESCRIPTION), "docs/ports.md": _ports(), "docs/verify.md": _steps()}
    pages = {path: with_generated_end((CHECKOUT / path).read_text(), lines) for path, lines in ends.items()}
    return {**pages, "docs/description.schema.json": json.dumps(json_schema(), indent=1) + "\n"}


def json_schema() -> dict[str, object]:
    """Return the schema with which an editor checks a description."""
    document = schema.DESCRIPTION.json_schema()
    document["properties"]["nodes"]["anyOf"] += [{"type": "string"}, schema.NODE_GROUPS.json_schema()]
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A cluster, for day0.network"}
    return head | document


def _keys(record: RecordShape, path: str = "") -> Iterator[str]:
    """Yield the table of one mapping's keys, followed by those of the mappings inside it."""
    yield from ("", f"### `{path}`" if path else "### Top level", "")
    if record.shorthand:
        yield from (f"A single value stands for `{record.shorthand}`.", "")
    rows = []
    for name, key in record.keys.items():
        label = f"`{name}` (required)" if name in record.required else f"`{name}`"
        rows.append((label, _form(key.shape), key.meaning + _who_takes(path, name)))
    yield from table(("Key", "Form", "Meaning"), rows)

    for name, key in record.keys.items():
        inner, inner_path = key.shape, f"{path}.{name}".lstrip(".")
        if isinstance(inner, ListOf):
            inner, inner_path = inner.item, f"{inner_path}[]"
        if isinstance(inner, OneOrByKey):
            inner = inner.by_key
        if isinstance(inner, RecordShape):
            yield from _keys(inner, inner_path)


def _form(shape: Shape) -> str:
    """Return the words for the values that a key takes."""
    if isinstance(shape, ListOf):
        item_form = _form(shape.item)
        return f"list of {item_form}" if item_form.startswith("`") else "list"
    if isinstance(shape, OneOrByKey):
        return "text or mapping"
    if isinstance(shape, (RecordShape, MappingOf)):
        return "mapping"
    described = shape.json_schema()
    if "minimum" in described:
        return f"{described['minimum']} to {described['maximum']}"
    if described.get("enum"):
        return ", ".join(f"`{choice}`" for choice in described["enum"])
    return "boolean" if described.get("type") == "boolean" else "text"


def _who_takes(path: str, key: str) -> str:
    """Return a sentence that names the providers or platforms which act on a key of a section or of `platform`."""
    if path == "platform":
        takes = {name: platform.takes for name, platform in registry.PLATFORMS.items()}
        takes |= {f"{provider.section}: {provider.name}": provider.platform_takes for provider in registry.PROVIDERS}
    elif path in registry.SECTIONS:
        names = [*(provider.name for provider in registry.providers_of(path)), *UNMANAGED_PROVIDERS]
        takes = {name: registry.spec_of(path, name).takes for name in names}
    else:
        return ""
    takers = ", ".join(f"`{name}`" for name, keys in takes.items() if key in keys)
    return f" For {takers}." if takers else ""


def _ports() -> Iterator[str]:
    for flows in TABLES:
        yield from ("", f"## {flows.trait}", "", f"Source: {flows.source}.", "")
        rows = [(row.service, row.senders, row.receivers, _conditions(row), row.reason) for row in flows.flows]
        yield from table(("Service", "From", "To", "When", "Why"), rows)


def _conditions(row: CatalogFlow) -> str:
    conditions = _traits(row.when)
    if row.until:
        conditions.append("up to {}.{}".format(*row.until))
    if row.is_optional:
        conditions.append("optional")
    conditions += [f"needed: {part.service} to {part.receivers}" for part in row.in_use]
    return ", ".join(conditions)


def _traits(when: str) -> list[str]:
    return [word.replace("!", "not ") for word in when.split()]


def _steps() -> list[str]:
    rows = [
        (stage.participant, f"`{stage.step}`", ", ".join(_traits(stage.when)), stage.needs, stage.source)
        for stage in STAGES
    ]
    return ["", *table(("Who", "Step", "When", "Needs", "Source"), rows)]
