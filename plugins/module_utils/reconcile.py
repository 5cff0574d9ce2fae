"""The one reconciler: read, compare, refuse or write the difference. Providers only translate."""

from __future__ import annotations

import json
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar

from . import tls
from .findings import Finding, Refusal, Transient, any_fault, fault, fault_if, listed, skipped, warning
from .marks import Mark

RETRY_PAUSES = (0.5, 1, 2, 4)
UNKNOWN = "(known once the platform assigns it)"  # as a wanted value: keep whatever is there


@dataclass(frozen=True)
class Item:
    """One object, as it is or as it should be. `kind` and `name` identify it and `value` is compared."""

    kind: str
    name: str
    value: Any = ""
    handle: Any = field(default=None, compare=False)  # whatever the provider needs to write it
    owned: bool = True
    optional: bool = False  # wanted, but gives way to a foreign object
    is_bookkeeping: bool = False  # shown only when nothing else changes, since it repeats the rest


@dataclass(frozen=True)
class Change:
    before: Item | None
    after: Item | None

    @property
    def item(self) -> Item:
        return next(item for item in (self.after, self.before) if item)

    @property
    def action(self) -> str:
        return "update" if self.before and self.after else "create" if self.after else "delete"

    @property
    def found(self) -> Any:
        """The handle of the object that exists."""
        return self.before.handle if self.before else None


class Changes(list[Change]):
    def of(self, kind: str, *actions: str) -> list[Change]:
        return [change for change in self if change.item.kind == kind and (not actions or change.action in actions)]


class Provider:
    """Serves one section of one cluster. `observe`, `want` and `review` must not write."""

    section: ClassVar[str]
    arguments: ClassVar[Mapping[str, Any]]
    allows_twins: ClassVar[bool] = False  # the platform would store an object twice, if two runs made it at once

    def __init__(self, params: Mapping[str, Any]) -> None:
        self.params = params
        self.cluster: str = params["cluster"].lower().rstrip(".")
        self.present: bool = params["state"] == "present"
        self.force: bool = params["force"]
        self.mark = Mark(self.cluster)
        self.findings: list[Finding] = []
        self.facts: dict[str, Any] = {}
        self.waiting_for: Callable[[str], None] = lambda what: None  # shown if it takes long

    def session(self) -> AbstractContextManager[object]:
        """Held from the first read to the last write."""
        return nullcontext()

    def observe(self) -> Iterable[Item]:
        """Everything of ours, and whatever else may be in the way."""
        raise NotImplementedError

    def want(self) -> Iterable[Item]:
        raise NotImplementedError

    def review(self, changes: Changes) -> None:
        """Add a fault for each reason why these changes must not start: quota, privileges, neighbours."""

    def apply(self, changes: Changes) -> None:
        """Write in an order that can be cut short at any point: marks first, new before old."""
        raise NotImplementedError

    def fault(self, topic: str, subject: object, message: str, fix: str) -> None:
        self.findings.append(fault(f"{self.section}.{topic}", subject, message, fix))

    def warn(self, topic: str, subject: object, message: str, fix: str) -> None:
        self.findings.append(warning(f"{self.section}.{topic}", subject, message, fix))

    def refusal(self, topic: str, subject: object, message: str, fix: str) -> Refusal:
        return Refusal(f"{self.section}.{topic}", subject, message, fix)

    def mark_for(self, node: str, note: str) -> str:
        """Our mark with a note, and then the node's role if it is one that a running cluster must keep."""
        roles = self.params["roles"]
        return self.mark.noting(f"{note} {roles.get(node) or roles.get(f'{node}.{self.cluster}', '')}".strip())

    def note_in(self, text: str | None, node: str | None = None) -> str | None:
        """Reads what `mark_for` wrote, and remembers the role. Without `node`, the note starts with its name."""
        if (note := self.mark.note_in(text)) is None:
            return None
        rest, __, last = note.rpartition(" ")
        if last not in ("bootstrap", "control_plane") or not (rest or node):
            return note
        self.remember_role(last, [node or rest.split()[0]])
        return rest

    def remember_role(self, role: str, nodes: Iterable[str]) -> None:
        """As the platform has it, by name or address, so that a dropped master is noticed."""
        self.facts.setdefault("roles", {}).update(dict.fromkeys(nodes, role))

    def pending_vms(self, names: Iterable[str]) -> Finding:
        return warning("platform.vm", listed(names), "no such VM exists yet", "create it, and run again")

    def not_looked_at(self, platform: str) -> Finding:
        message = "there are no credentials for it, so the VMs were not looked at"
        return skipped("platform.vm", platform, message, "give them in day0_credentials")


def reconcile(provider: Provider, check_mode: bool) -> dict[str, Any]:
    attempts: list[Changes] = []
    for pause in (*RETRY_PAUSES, None):
        try:
            tls.require_readable(provider.params)
            with provider.session():
                _attempt(provider, check_mode, attempts)
        except Refusal as refusal:
            if isinstance(refusal, Transient) and pause:
                provider.findings.clear()
                time.sleep(pause)
                continue
            provider.findings.append(refusal.finding)
        break
    changes = attempts[0] if attempts else Changes()
    failed = any_fault(provider.findings)
    shown = Changes([] if failed else [change for change in changes if not change.item.is_bookkeeping] or changes)
    return {
        "changed": bool(changes),
        "changes": [{"action": c.action, "kind": c.item.kind, "name": c.item.name} for c in shown],
        "diff": _diff(shown),
        "findings": [asdict(finding) for finding in dict.fromkeys(provider.findings)],
        "facts": provider.facts,
    }


def _attempt(provider: Provider, check_mode: bool, attempts: list[Changes]) -> None:
    """Adds the changes to `attempts` once nothing stands in their way."""
    changes = Changes(_differences(list(provider.observe()), provider))
    if not any_fault(provider.findings):
        provider.review(changes)
    if not any_fault(provider.findings):
        attempts.append(changes)
        if changes and not check_mode:
            provider.apply(changes)
            if provider.allows_twins:
                _require_settled(provider)


def _require_settled(provider: Provider) -> None:
    """Of two runs at once, the one that ends last sees what both wrote."""
    again = type(provider)(provider.params)
    if left := [change.item.name for change in _differences(list(again.observe()), again)]:
        message = f"something else changed it during this run: {listed(left, 3)}"
        raise provider.refusal("concurrent", provider.cluster, message, "let any other run end, then run again")


def _told_apart(observed: Iterable[Item]) -> Iterator[Item]:
    """A twin gets a name that nothing wants, so it is removed."""
    seen = Counter[tuple[str, str]]()
    for item in observed:
        seen[item.kind, item.name] += item.owned
        is_twin = item.owned and seen[item.kind, item.name] > 1
        yield replace(item, name=f"{item.name} (copy {seen[item.kind, item.name]})") if is_twin else item


def _differences(observed: list[Item], provider: Provider) -> Iterator[Change]:
    observed = list(_told_apart(observed)) if provider.allows_twins else observed
    # Where ours and a foreign object share a name, ours counts.
    found = {(item.kind, item.name): item for item in sorted(observed, key=lambda item: item.owned)}
    for wanted in {(item.kind, item.name): item for item in provider.want()}.values():
        existing = found.pop((wanted.kind, wanted.name), None)
        if existing is None:
            yield Change(None, wanted)
        elif wanted.value in (existing.value, UNKNOWN):
            continue
        elif existing.owned:
            yield Change(existing, wanted)
        else:
            what = f"someone else's {existing.kind} is in the way"
            detail = "" if _is_file(existing) or not existing.value else f" ({_line(existing.value)})"
            fix = (
                "nothing: it is left as it is" if wanted.optional else "remove or correct it, or change the description"
            )
            check = f"{provider.section}.conflict"
            provider.findings.append(fault_if(not wanted.optional, check, existing.name, what + detail, fix))
    yield from (Change(item, None) for item in found.values() if item.owned)


def _is_file(item: Item) -> bool:
    return isinstance(item.value, str) and "\n" in item.value


def _line(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{key} {_line(inner)}" for key, inner in value.items() if inner not in (None, [], ""))
    return listed(value, 50) if isinstance(value, list) else value if isinstance(value, str) else json.dumps(value)


def _diff(changes: Changes) -> list[dict[str, str]]:
    """Each file on its own, then one line for each other object."""

    def lines(items: Iterable[Item | None]) -> str:
        shown = ((item, "" if item.is_bookkeeping else _line(item.value)) for item in items if item)
        return "".join(f"{item.kind} {item.name}{': ' * bool(value)}{value}\n" for item, value in shown)

    files = [change for change in changes if _is_file(change.item)]
    others = [change for change in changes if not _is_file(change.item)]
    diffs = [
        {
            "before_header": change.item.name,
            "after_header": change.item.name,
            "before": change.before.value if change.before else "",
            "after": change.after.value if change.after else "",
        }
        for change in files
    ]
    if others:
        diffs.append({"before": lines(c.before for c in others), "after": lines(c.after for c in others)})
    return diffs
