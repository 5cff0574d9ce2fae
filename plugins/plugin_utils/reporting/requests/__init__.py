"""The files in requests/, for the teams that do the rest. Each function gives all its names, with "" for no file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ....module_utils.findings import Finding
from ....module_utils.rrsets import zone_text
from ...planning.model import Plan
from ...providers.registry import SECTIONS, providers_of
from . import windows
from .extracts import after_bootstrap, outstanding
from .perimeter import perimeter
from .tables import Table, as_csv, as_markdown, tables


def requests_for(plan: Plan) -> dict[str, str]:
    cluster, whole, leftovers = plan.cluster, tables(plan), after_bootstrap(plan)
    is_filtered = cluster.sections["security_groups"].provider != "none"
    found = _both_forms("perimeter", perimeter(plan) if is_filtered else None, plan)
    for section in SECTIONS:
        is_asked = _is_theirs(plan, section) and bool(whole[section].rows)
        appendix = _zone_snippet(plan) if section == "dns" else ()
        found |= _both_forms(section, whole[section] if is_asked else None, plan, appendix)
        found |= _both_forms(f"after-bootstrap/{section}", leftovers.get(section) if is_asked else None, plan)
        for snippets in (windows.SCRIPTS.get(section, {}), *(provider.snippets for provider in providers_of(section))):
            found |= {name: _text(write(plan)) if is_asked else "" for name, write in snippets.items()}
    return found


def outstanding_requests(plan: Plan, findings: Sequence[Finding]) -> dict[str, str]:
    """`findings` are all those of a verification."""
    found: dict[str, str] = {}
    for section in SECTIONS:
        table = outstanding(plan, section, findings) if _is_theirs(plan, section) else None
        found |= _both_forms(f"outstanding/{section}", table, plan)
    return found


def _is_theirs(plan: Plan, section: str) -> bool:
    return plan.cluster.needs_from_others(section) or (section == "dns" and plan.cluster.requests_pointers)


def _both_forms(name: str, table: Table | None, plan: Plan, appendix: Iterable[str] = ()) -> dict[str, str]:
    if not table or not table.rows:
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
