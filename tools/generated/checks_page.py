"""Writes docs/checks.md from the catalogue of checks."""

from __future__ import annotations

from collections import defaultdict
from string import Formatter

from ansible_collections.day0.network.plugins.module_utils._core.checks.catalog import all_checks
from ansible_collections.day0.network.plugins.module_utils._core.findings import Check

INTRODUCTION = """\
# Checks

<!-- `make docs` writes this page from plugins/module_utils/_core/checks/. -->

Every finding has a code, which is its `check` in `report.json` and in a module's `findings`. This page lists each code
with the messages that it can have. A word in angle brackets stands for a value. The finding holds those values as data,
in `subjects` and `fields`, so a program never needs to parse a message. In a code, `<section>` is the section of the
description that the provider serves, such as `dns` or `dhcp`.

| Class | Status | Meaning |
| --- | --- | --- |
| error | `fail` | The work cannot be done, because of the input, the credentials, a conflict or the platform |
| unsafe | `fail` | The write would harm someone, expose something or lose data. `day0_force` overrides it |
| not ready | `fail` | The install would fail |
| not ready at end | `warn`, then `fail` | Likewise, but the run does what it can first |
| not provisioned | `warn` or `fail` | `provision` fixes it. It is an error in a verification |
| unproven | `skipped` | Something that the install needs was not checked |
| pending | `warn` | Work waits by design, or an input was not understood. The verdict stays `unproven` |
| advice | `warn` | The run goes on |
| passed | `pass` | The check was made, and found nothing wrong |

The step is the one of [the install's path](verify.md) that the check decides.
"""


def page() -> str:
    """Return the whole page, with one table for each code."""
    by_code: dict[str, list[Check]] = defaultdict(list)
    for check in all_checks().values():
        by_code[_with_placeholders(check.code)].append(check)
    lines = [INTRODUCTION.rstrip()]
    for code, checks in sorted(by_code.items()):
        lines += ["", f"## `{code}`", "", "| Class | Step | Message | Fix |", "| --- | --- | --- | --- |"]
        for check in checks:
            class_name = check.check_class.value.replace("_", " ")
            step = f"`{check.step}`" if check.step else ""
            lines.append(f"| {class_name} | {step} | {_cell(check.message)} | {_cell(check.fix)} |")
    return "\n".join(lines) + "\n"


def _with_placeholders(template: str) -> str:
    """Show each field as `<name>`, and each choice between singular and plural as the singular."""
    text = ""
    for literal, name, specification, _ in Formatter().parse(template):
        text += literal
        if specification and "|" in specification:
            text += specification.partition("|")[0]
        elif specification == "count":
            text += "<number>"
        elif name:
            text += f"<{name}>"
    return text


def _cell(template: str) -> str:
    """Return a template as the text of a table cell. Outside code spans, Markdown would take `<name>` for HTML."""
    parts = " ".join(_with_placeholders(template).split()).split("`")
    for index in range(0, len(parts), 2):
        parts[index] = parts[index].replace("<", "&lt;").replace("*", r"\*")
    return "`".join(parts).replace("|", r"\|")
