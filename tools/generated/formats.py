"""Formats YAML and Markdown for the generated files."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import yaml

REST_OF_PAGE = "<!-- `make docs` writes the rest of this page. -->\n"
YAML_WIDTH = 88  # PyYAML breaks a line at the first space after this, and the linters allow 120


class _Dumper(yaml.SafeDumper):
    """Writes YAML as yamllint wants it, and as a person would."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.Node:
        style = None
        if "\n" in text:
            style = "|"
        elif len(text) > YAML_WIDTH:
            style = ">"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def as_yaml(document: object) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=YAML_WIDTH)


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Return the lines of a Markdown table."""
    return [f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *rows)]


def with_generated_end(page: str, lines: Iterable[str]) -> str:
    """Keep the handwritten text above the page's `REST_OF_PAGE` comment, and put these lines below it."""
    handwritten = page.partition(REST_OF_PAGE)[0]
    return handwritten + REST_OF_PAGE + "\n".join(lines) + "\n"
