"""Makes the files in requests/, for the teams that do the sections which are not ours.

Each function returns the text of every file that it could make, by its name. An empty text means that the file is not
needed now, so that the caller deletes the one of an earlier run.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from ....module_utils._core.findings import Finding
from ....module_utils._dns.rrsets import zone_text
from ..._model.plan import Plan
from ..._provider_specs.registry import SECTIONS, providers_of
from . import windows
from .after_bootstrap import after_bootstrap
from .formats import as_csv, as_markdown
from .outstanding import outstanding
from .perimeter import perimeter
from .tables import RequestTable, tables


def requests_for(plan: Plan) -> dict[str, str]:
    """Return each section's request with its scripts, what to remove after bootstrap, and the perimeter's flows."""
    whole_tables, removals = tables(plan), after_bootstrap(plan)
    is_filtered = plan.cluster.sections["security_groups"].provider != "none"
    texts = _page_and_csv("perimeter", _if_it_has_rows(perimeter(plan)) if is_filtered else None, plan)
    for section in SECTIONS:
        is_requested = _is_requested(plan, section)
        texts |= _request_of_section(plan, section, whole_tables[section] if is_requested else None)
        removal = _if_it_has_rows(removals.get(section)) if is_requested else None
        texts |= _page_and_csv(f"after-bootstrap/{section}", removal, plan)
    return texts


def outstanding_requests(plan: Plan, findings: Sequence[Finding], earlier: Collection[str] = ()) -> dict[str, str]:
    """Return the open work in a verification's findings. `earlier` names the sections that had some before."""
    texts: dict[str, str] = {}
    for section in SECTIONS:
        table = None
        if _is_requested(plan, section):
            table = _if_it_has_rows(outstanding(plan, section, findings, was_outstanding=section in earlier))
        texts |= _page_and_csv(f"outstanding/{section}", table, plan)
    return texts


def _is_requested(plan: Plan, section: str) -> bool:
    """Return True if another team has to do this section, or a part of it."""
    return plan.cluster.needs_from_others(section) or (section == "dns" and plan.requests_some_records)


def _request_of_section(plan: Plan, section: str, table: RequestTable | None) -> dict[str, str]:
    writers = dict(windows.SCRIPTS.get(section, {}))
    for spec in providers_of(section):
        writers |= spec.snippets
    if not _if_it_has_rows(table):
        return dict.fromkeys(writers, "") | _page_and_csv(section, table, plan)
    scripts = {name: _text(write(plan)) for name, write in writers.items()}
    appendix = []
    script_names = [name for name, text in scripts.items() if text]
    if script_names:
        appendix += ["", f"Beside this page, ready to use: {', '.join(script_names)}."]
    if section == "dns":
        appendix += _zone_file_lines(plan)
    return scripts | _page_and_csv(section, table, plan, appendix)


def _if_it_has_rows(table: RequestTable | None) -> RequestTable | None:
    return table if table and table.rows else None


def _page_and_csv(name: str, table: RequestTable | None, plan: Plan, appendix: Iterable[str] = ()) -> dict[str, str]:
    if not table:
        return {f"{name}.md": "", f"{name}.csv": ""}
    return {f"{name}.md": _text([*as_markdown(table, plan.cluster.domain), *appendix]), f"{name}.csv": as_csv(table)}


def _text(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _zone_file_lines(plan: Plan) -> Iterator[str]:
    yield from ("", "As a zone file has them. Each PTR belongs in its reverse zone.", "")
    for record in plan.requested_records:
        if record.value:
            view = f" ; {record.view} view" if record.view else ""
            yield f"    {record.name}. {plan.cluster.ttl} IN {record.type} {zone_text(record.type, record.value)}{view}"
