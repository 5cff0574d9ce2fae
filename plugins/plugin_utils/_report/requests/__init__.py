"""The files in requests/, for the teams that do the rest. Each function gives all its names, with "" for no file."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from ....module_utils._core.findings import Finding
from ....module_utils._dns.rrsets import zone_text
from ..._plan.model import Plan
from ..._provider_specs.registry import SECTIONS, providers_of
from . import windows
from .after_bootstrap import after_bootstrap
from .outstanding import outstanding
from .perimeter import perimeter
from .tables import Table, as_csv, as_markdown, tables


def requests_for(plan: Plan) -> dict[str, str]:
    cluster, whole, leftovers = plan.cluster, tables(plan), after_bootstrap(plan)
    is_filtered = cluster.sections["security_groups"].provider != "none"
    found = _both_forms("perimeter", _with_rows(perimeter(plan)) if is_filtered else None, plan)
    for section in SECTIONS:
        table = whole[section] if _is_theirs(plan, section) else None
        writers = windows.SCRIPTS.get(section, {}).copy()
        for provider in providers_of(section):
            writers |= provider.snippets
        scripts = {name: _text(write(plan)) if _with_rows(table) else "" for name, write in writers.items()}
        appendix = [*_pointing_to(scripts), *(_zone_snippet(plan) if section == "dns" and _with_rows(table) else ())]
        found |= scripts | _both_forms(section, table, plan, appendix)
        found |= _both_forms(f"after-bootstrap/{section}", _with_rows(leftovers.get(section)) if table else None, plan)
    return found


def outstanding_requests(plan: Plan, findings: Sequence[Finding], earlier: Collection[str] = ()) -> dict[str, str]:
    """`findings` are all those of a verification. `earlier` are the sections in which the one before found any."""
    found: dict[str, str] = {}
    for section in SECTIONS:
        table = outstanding(plan, section, findings, was_outstanding=section in earlier)
        found |= _both_forms(f"outstanding/{section}", _with_rows(table) if _is_theirs(plan, section) else None, plan)
    return found


def _with_rows(table: Table | None) -> Table | None:
    return table if table and table.rows else None


def _pointing_to(scripts: Mapping[str, str]) -> Iterator[str]:
    if names := [name for name, text in scripts.items() if text]:
        yield from ("", f"Beside this page, ready to use: {', '.join(names)}.")


def _is_theirs(plan: Plan, section: str) -> bool:
    return plan.cluster.needs_from_others(section) or (section == "dns" and plan.cluster.requests_pointers)


def _both_forms(name: str, table: Table | None, plan: Plan, appendix: Iterable[str] = ()) -> dict[str, str]:
    if not table:
        return {f"{name}.md": "", f"{name}.csv": ""}
    return {f"{name}.md": _text([*as_markdown(table, plan.cluster.domain), *appendix]), f"{name}.csv": as_csv(table)}


def _text(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _zone_snippet(plan: Plan) -> Iterator[str]:
    yield from ("", "As a zone file has them. Each PTR belongs in its reverse zone.", "")
    for record in (record for record in plan.requested_records if record.value):
        view = f" ; {record.view} view" if record.view else ""
        value = zone_text(record.type, record.value or "")
        yield f"    {record.name}. {plan.cluster.ttl} IN {record.type} {value}{view}"
