"""Records in pfSense's DNS Resolver."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._core import dependencies
from ..._core.arguments import RECORDS, RecordArgument, RecordsArguments, texts
from ..._core.changes import AnyItem, Change, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import format_list
from ..._dns.rrsets import Key, plain_name, zone_text
from .._router import records
from .._router.records import OVERRIDE, Host, full_name
from . import custom_options, staging
from .custom_options import names_in
from .provider import CONNECTION, METHODS, PfSense, SessionOptions
from .staging import Entry

BLOCK = "resolver options"
UNKNOWN_TO_THE_API = re.compile(r"_vip.*|_lloc(?!wan$|lan$).*")  # interfaces that only the web form can store


class DnsOptions(SessionOptions, RecordsArguments):
    addresses: list[str]


def _name_of(entry: Entry) -> str:
    return full_name(entry["host"], entry["domain"])


def _aliases_of(entry: Entry) -> list[str]:
    return [_name_of(alias) for alias in entry.get("aliases") or ()]


class PfSenseDns(PfSense):
    """An override always claims its address's PTR, and cannot be a wildcard. So names that are not to answer in
    reverse go into a marked block of the resolver's custom options."""

    params: DnsOptions
    section, service = "dns", "dns_resolver"
    daemons = ("unbound",)
    more_writes = (("PATCH", "/dns_resolver/settings"),)
    arguments = {**CONNECTION, **RECORDS, "addresses": texts()}

    def current_items(self) -> Iterator[AnyItem]:
        stored = self.get("/dns_resolver/host_overrides")
        yield from self.leftover_marker(stored)
        self.overrides = [entry for entry in stored if not staging.is_marker(entry, self.marker)]
        self.settings = self.get("/dns_resolver/settings")
        if self.present and not self.settings["enable"]:
            self.fault("resolver", self.params["url"], "its DNS Resolver is off", "turn it on")
        options = self.settings["custom_options"] or ""
        block = custom_options.block_in(options, self.marker)
        self.others_options = custom_options.with_block(options, self.marker, "")
        self.aliases = [alias for entry in self.overrides for alias in _aliases_of(entry)]
        self.others_names = [*self.aliases, *names_in(self.others_options)]
        self.served = {*map(_name_of, self.overrides), *self.aliases, *names_in(options)}
        self.with_our_pointer: set[str] = set()
        for entry in self.overrides:
            name, addresses = _name_of(entry), entry["ip"] or []
            is_ours = self.note_in(entry["descr"], name) is not None
            if is_ours:
                self.with_our_pointer.update(addresses)
            else:
                self.others_names.append(name)
            yield UntypedItem(
                OVERRIDE, name, sorted(addresses), _aliases_of(entry), owned=is_ours, marker=entry["descr"]
            )
        if block:
            yield UntypedItem(BLOCK, "custom_options", custom_options.tidied(block))

    def others_questions(self) -> list[Key]:
        return records.sample_of(self.others_names, self.cluster)

    def _registered(self) -> dict[str, str]:
        """The names that the resolver takes from others' static mappings, by address."""
        if not self.settings.get("regdhcpstatic"):
            return {}
        answer = self.read_if_allowed("/services/dhcp_servers", "which names its static mappings have")
        return {
            entry["ipaddr"]: full_name(entry["hostname"], entry["domain"] or server.get("domain"))
            for server in (answer["data"] if answer else ())
            for entry in server["staticmap"] or ()
            if server["enable"] and entry["ipaddr"] and entry["hostname"] and not self.marker.owns(entry["descr"])
        }

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        wanted, registered = self.params["records"], self._registered()
        foreign = {
            _name_of(entry): entry["ip"] or [] for entry in self.overrides if not self.marker.owns(entry["descr"])
        }
        in_reverse = [(name, address) for name, addresses in foreign.items() for address in addresses]
        for entry in self.overrides:
            records.remember_owner_of(self, wanted, entry["ip"] or [], entry["descr"])
        hosts = records.hosts_in(
            self, wanted, in_reverse + records.pointers_elsewhere(self, wanted, self.with_our_pointer)
        )
        names = [host.name for host in hosts] + [plain_name(record["name"]) for record in records.other_types(wanted)]
        records.require_safe_names(self, names, [*self.others_names, *registered.values()])
        records.require_nothing_hidden(self, wanted, self.served)
        records.report_registered(self, hosts, registered)
        if taken := sorted(set(names) & set(self.aliases)):
            self.fault("conflict", format_list(taken), "someone else's alias has this name", "remove that alias")
        as_overrides = {host.name for host in hosts if host.has_pointer} | set(foreign)
        overridden = dict.fromkeys(host.name for host in hosts if host.name in as_overrides)
        for name in overridden:
            yield UntypedItem(OVERRIDE, name, sorted(host.address for host in hosts if host.name == name))
        if overridden:
            records.report_ttl(
                self, records.UNBOUND_TTL, format_list(overridden, 3), "accept that, or remove `dns.ttl`"
            )
        rest = [host for host in hosts if host.name not in as_overrides]
        for name in {host.name.removeprefix("*.") for host in rest}:
            if custom_options.defines(self.others_options, name):
                self.fault("conflict", name, "the resolver's custom options already define it", "remove those lines")
        if lines := list(self._lines(rest, records.other_types(wanted))):
            yield UntypedItem(BLOCK, "custom_options", custom_options.block_of(self.marker, lines))

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if item.kind == OVERRIDE:
            for address in item.value:
                yield from dependencies.of_host(item.name, address, has_pointer=True)
        elif item.kind == BLOCK:
            for name, record_type, value in custom_options.records_in(item.value):
                yield from dependencies.of_record(name, record_type, [value])

    def _lines(self, hosts: list[Host], others: list[RecordArgument]) -> Iterator[str]:
        data = [(host.name, "AAAA" if ":" in host.address else "A", host.address) for host in hosts]
        data += [(plain_name(record["name"]), record["type"], record["value"] or "") for record in others]
        for name in dict.fromkeys(name for name, __, __ in data):
            if name.startswith("*"):
                yield f'local-zone: "{name[2:]}." redirect'
        for name, kind, value in data:
            if not re.fullmatch(r"[\w.*-]+", name) or not re.fullmatch(r"[ !#-&(-\[\]-~]+", value):
                raise self.refusal(
                    "value", name, "this record holds characters that Unbound's options cannot take", "remove them"
                )
            yield f"local-data: '{name.removeprefix('*.')}. {self.params['ttl']} IN {kind} {zone_text(kind, value)}'"

    def review(self, changes: Changes) -> None:
        super().review(changes)
        records.require_no_alias_lost(
            self, (name for change in changes.of(OVERRIDE, "delete") for name in change.found)
        )
        for change in changes.of(BLOCK):
            self._require_writable_settings(change)

    def _require_writable_settings(self, change: Change) -> None:
        """A PATCH validates every field, also those that it does not send."""
        interfaces = [name for key in ("active_interface", "outgoing_interface") for name in self.settings[key] or ()]
        if not (unknown := dict.fromkeys(filter(UNKNOWN_TO_THE_API.fullmatch, interfaces))):
            return
        message = f"the API cannot change the resolver's settings while {format_list(unknown)} is among its interfaces"
        fix = "under Services > DNS Resolver > Custom options, "
        if change.before:
            fix += f"remove the lines from `# {self.marker} begin` to `# {self.marker} end`, and "
        if change.after:
            fix += f"add these lines:{change.after.value}Then "
        raise self.refusal("custom_options", self.params["url"], message, fix + "save, apply, and run again")

    def in_order(self, changes: Changes) -> list[Change]:
        """The settings are the likeliest to be refused, so they go before any override."""
        return sorted(super().in_order(changes), key=lambda change: change.item.kind != BLOCK)

    def request_for(self, change: Change) -> tuple[str, str, Entry]:
        if change.item.kind == BLOCK:
            options = self.get("/dns_resolver/settings")["custom_options"] or ""
            options = custom_options.with_block(options, self.marker, change.after.value if change.after else "")
            return "PATCH", "/dns_resolver/settings", {"custom_options": options}
        host, __, domain = change.item.name.partition(".")
        values: Entry = {}
        if change.after:
            mark = self.marker_for(change.item.name, "")
            values = {"host": host, "domain": domain, "ip": change.after.value, "descr": mark}
        if change.before:
            ours = (entry for entry in self.get("/dns_resolver/host_overrides") if self.marker.owns(entry["descr"]))
            values["id"] = next(entry["id"] for entry in ours if _name_of(entry) == change.item.name)
        return METHODS[change.action], "/dns_resolver/host_override", values
