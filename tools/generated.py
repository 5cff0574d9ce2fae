"""`make docs` writes the pages that come from the code. A unit test says when they are out of date."""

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
    Record,
    Shape,
)
from ansible_collections.day0.network.plugins.plugin_utils._provider_specs import registry

from lab.shell import CHECKOUT

START = "<!-- `make docs` writes the rest of this page. -->\n"


def _table(header: str, rows: Iterator[tuple[str, ...]]) -> Iterator[str]:
    yield from (f"| {header} |", "|" + " --- |" * len(header.split("|")))
    yield from (f"| {' | '.join(row)} |" for row in rows)


def _form(shape: Shape) -> str:
    if isinstance(shape, ListOf):
        return "list" + (f" of {inner}" if (inner := _form(shape.item)).startswith("`") else "")
    if isinstance(shape, OneOrByKey):
        return "text or mapping"
    if isinstance(shape, (Record, MappingOf)):
        return "mapping"
    described = shape.json_schema()
    if "minimum" in described:
        return f"{described['minimum']} to {described['maximum']}"
    choices = ", ".join(f"`{choice}`" for choice in described.get("enum", ()))
    return choices or ("boolean" if described.get("type") == "boolean" else "text")


def _takers(table: str, key: str) -> str:
    """Which providers or platforms act on a key of a section or of `platform`."""
    if table == "platform":
        takes = {name: platform.takes for name, platform in registry.PLATFORMS.items()}
        takes |= {f"{p.section}: {p.name}": p.platform_takes for p in registry.PROVIDERS if p.platform_takes}
    elif table in registry.SECTIONS:
        names = [*(provider.name for provider in registry.providers_of(table)), *registry.HANDS_OFF]
        takes = {name: registry.spec_of(table, name).takes for name in names}
    else:
        return ""
    takers = ", ".join(f"`{name}`" for name, keys in takes.items() if key in keys)
    return f" For {takers}." if takers else ""


def _keys(record: Record, path: str = "") -> Iterator[str]:
    yield from ("", f"### `{path.rstrip('.')}`" if path else "### Top level", "")
    if record.shorthand:
        yield from (f"A single value stands for `{record.shorthand}`.", "")
    rows = (
        (
            f"`{name}` (required)" if name in record.required else f"`{name}`",
            _form(key.shape),
            key.meaning + _takers(path.rstrip("."), name),
        )
        for name, key in record.keys.items()
    )
    yield from _table("Key | Form | Meaning", rows)
    for name, key in record.keys.items():
        inner, step = (key.shape.item, f"{name}[].") if isinstance(key.shape, ListOf) else (key.shape, f"{name}.")
        inner = inner.by_key if isinstance(inner, OneOrByKey) else inner
        if isinstance(inner, Record):
            yield from _keys(inner, path + step)


def _words(when: str) -> list[str]:
    return [word.replace("!", "not ") for word in when.split()]


def _condition(need: CatalogFlow) -> str:
    until = ["up to {}.{}".format(*need.until)] if need.until else []
    in_use = [f"needed: {part.service} to {part.receivers}" for part in need.in_use]
    return ", ".join([*_words(need.when), *until, *["optional"] * need.is_optional, *in_use])


def _steps() -> Iterator[str]:
    rows = ((s.walker, f"`{s.step}`", ", ".join(_words(s.when)), s.needs, s.source) for s in STAGES)
    yield from ("", *_table("Walker | Step | When | Needs | Source", rows))


def _ports() -> Iterator[str]:
    for table in TABLES:
        yield from ("", f"## {table.trait}", "", f"Source: {table.source}.", "")
        rows = ((need.service, need.senders, need.receivers, _condition(need), need.reason) for need in table.flows)
        yield from _table("Service | From | To | When | Why", rows)


def _json_schema() -> str:
    document = schema.DESCRIPTION.json_schema()
    document["properties"]["nodes"]["anyOf"] += [{"type": "string"}, schema.NODE_GROUPS.json_schema()]
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A cluster, for day0.network"}
    return json.dumps(head | document, indent=1) + "\n"


def pages() -> dict[str, str]:
    """By path. The text above START is written by hand."""
    parts = {"docs/description.md": _keys(schema.DESCRIPTION), "docs/ports.md": _ports(), "docs/verify.md": _steps()}
    written = {
        path: (CHECKOUT / path).read_text().partition(START)[0] + START + "\n".join(lines) + "\n"
        for path, lines in parts.items()
    }
    return written | {"docs/description.schema.json": _json_schema()}


if __name__ == "__main__":
    for name, text in pages().items():
        (CHECKOUT / name).write_text(text)
