"""Records in pfSense's DNS Resolver."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._core import dependencies
from ..._core.changes import AnyItem, Change, Changes, Item
from ..._core.checks import pfsense, routers
from ..._core.dependencies import Dependency
from ..._core.findings import FindingError
from ..._dns.options import RecordArgument
from ..._dns.rrsets import Key, address_type, plain_name, zone_text
from .._router import records
from .._router.records import UNBOUND_TTL, ExistingHost, WantedHost, full_name
from . import custom_options, staging
from .api import ApiObject
from .options import PfSenseDnsOptions
from .provider import METHODS, PfSenseProvider, PfSenseWrite

SETTINGS, OVERRIDES = "/dns_resolver/settings", "/dns_resolver/host_overrides"
UNKNOWN_TO_THE_API = re.compile(r"_vip.*|_lloc(?!wan$|lan$).*")  # interfaces that only the web form can store
PLAIN_NAME = re.compile(r"[\w.*-]+")
PLAIN_VALUE = re.compile(r"[ !#-&(-\[\]-~]+")  # printable ASCII without quotes and backslashes


class PfSenseHostOverride(Item[list[str], list[str]]):
    """The addresses of one name. The handle of an existing override lists its aliases."""

    kind = "host override"


class ResolverOptionsBlock(Item[str, None]):
    """This cluster's block in the resolver's custom options."""

    kind = "resolver options"


def _name_of(override: ApiObject) -> str:
    return full_name(override["host"], override["domain"])


def _aliases_of(override: ApiObject) -> list[str]:
    return [_name_of(alias) for alias in override.get("aliases") or ()]


class PfSenseDns(PfSenseProvider):
    """Stores a name with a PTR as a host override, and all other records in the resolver's custom options.

    An override cannot hold those, because it always answers in reverse, and cannot be a wildcard.
    """

    params: PfSenseDnsOptions
    options_class = PfSenseDnsOptions
    section = "dns"
    service = staging.DNS_RESOLVER
    daemons = ("unbound",)
    other_writes = (("PATCH", SETTINGS),)

    def current_items(self) -> Iterator[AnyItem]:
        stored = self.get(OVERRIDES)
        yield from self.interrupted_run(stored)
        self.overrides = [override for override in stored if not staging.is_flag_entry(override, self.marker)]
        self.settings = self.get(SETTINGS)
        if self.present and not self.settings["enable"]:
            self.report(pfsense.RESOLVER_OFF.about(self.url))
        self.options = self.settings["custom_options"] or ""
        self.unmanaged_options = custom_options.with_block(self.options, self.marker, "")
        self.aliases: list[str] = []
        for override in self.overrides:
            name, description = _name_of(override), override["descr"]
            self.aliases += _aliases_of(override)
            is_ours = self.note_in(description, name) is not None
            addresses = sorted(override["ip"] or [])
            yield PfSenseHostOverride(name, addresses, _aliases_of(override), owned=is_ours, marker=description)
        block = custom_options.block_in(self.options, self.marker)
        if block:
            yield ResolverOptionsBlock("custom_options", custom_options.tidied(block))

    def _unmanaged_overrides(self) -> list[ApiObject]:
        return [override for override in self.overrides if not self.marker.owns(override["descr"])]

    def _unmanaged_names(self) -> list[str]:
        overridden = [_name_of(override) for override in self._unmanaged_overrides()]
        return [*self.aliases, *custom_options.names_in(self.unmanaged_options), *overridden]

    def keys_to_watch(self) -> list[Key]:
        return records.sample_keys(self._unmanaged_names(), self.cluster)

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        hosts = self._wanted_hosts()
        other_records = records.of_other_types(self.params["records"])
        self._check_names(hosts, other_records)

        # A name that an unmanaged override has is desired as an override too, so that the reconciler compares the two.
        override_names = {host.name for host in hosts if host.has_pointer}
        override_names.update(map(_name_of, self._unmanaged_overrides()))
        addresses_by_name: dict[str, list[str]] = {}
        hosts_in_block = []
        for host in hosts:
            if host.name in override_names:
                addresses_by_name.setdefault(host.name, []).append(host.address)
            else:
                hosts_in_block.append(host)

        for name, addresses in addresses_by_name.items():
            yield PfSenseHostOverride(name, sorted(addresses))
        ttl = self.params["ttl"]
        if addresses_by_name and records.is_ttl_ignored(ttl, UNBOUND_TTL):
            self.report(pfsense.OVERRIDES_IGNORE_TTL.about(list(addresses_by_name), served=UNBOUND_TTL, wanted=ttl))
        for name in sorted({host.name.removeprefix("*.") for host in hosts_in_block}):
            if custom_options.defines(self.unmanaged_options, name):
                self.report(pfsense.DEFINED_IN_CUSTOM_OPTIONS.about(name))
        lines = list(self._block_lines(hosts_in_block, other_records))
        if lines:
            yield ResolverOptionsBlock("custom_options", custom_options.block_of(self.marker, lines))

    def _wanted_hosts(self) -> list[WantedHost]:
        wanted = self.params["records"]
        with_our_pointer: set[str] = set()
        unmanaged = []
        for override in self.overrides:
            addresses, description = override["ip"] or [], override["descr"] or ""
            if self.marker.owns(description):
                with_our_pointer.update(addresses)
            else:
                unmanaged += [ExistingHost(_name_of(override), address, description, True) for address in addresses]
        records.remember_pointer_owners(self, wanted, unmanaged)
        upstream_pointers = records.upstream_pointers(self, wanted, with_our_pointer)
        return records.wanted_hosts(self, wanted, records.local_pointers(unmanaged), upstream_pointers)

    def _check_names(self, hosts: list[WantedHost], other_records: list[RecordArgument]) -> None:
        registered = self._registered_names()
        names = [host.name for host in hosts] + [plain_name(record["name"]) for record in other_records]
        records.require_names_fit_unbound(self, names, [*self._unmanaged_names(), *registered.values()])
        served = {*map(_name_of, self.overrides), *self.aliases, *custom_options.names_in(self.options)}
        records.require_nothing_hidden(self, self.params["records"], served)
        records.report_registered(self, hosts, registered)
        taken = sorted(set(names) & set(self.aliases))
        if taken:
            self.report(routers.NAME_IS_ALIAS.about(taken))

    def _registered_names(self) -> dict[str, str]:
        """Return, by address, the names that the resolver takes from unmanaged static mappings."""
        if not self.settings.get("regdhcpstatic"):
            return {}
        names = {}
        for server in self.read_if_allowed("/services/dhcp_servers", pfsense.MAPPING_NAMES_NOT_CHECKED) or ():
            if not server["enable"]:
                continue
            for mapping in server["staticmap"] or ():
                if mapping["ipaddr"] and mapping["hostname"] and not self.marker.owns(mapping["descr"]):
                    names[mapping["ipaddr"]] = full_name(mapping["hostname"], mapping["domain"] or server.get("domain"))
        return names

    def _block_lines(self, hosts: list[WantedHost], other_records: list[RecordArgument]) -> Iterator[str]:
        data = [(host.name, address_type(host.address), host.address) for host in hosts]
        data += [(plain_name(record["name"]), record["type"], record["value"] or "") for record in other_records]
        for name in dict.fromkeys(name for name, __, __ in data):
            if name.startswith("*"):
                yield f'local-zone: "{name[2:]}." redirect'
        for name, record_type, value in data:
            if not PLAIN_NAME.fullmatch(name) or not PLAIN_VALUE.fullmatch(value):
                raise FindingError(pfsense.UNSUPPORTED_CHARACTERS.about(name))
            record = f"{name.removeprefix('*.')}. {self.params['ttl']} IN {record_type} {zone_text(record_type, value)}"
            yield f"local-data: '{record}'"

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if isinstance(item, PfSenseHostOverride):
            for address in item.value:
                yield from dependencies.of_host(item.name, address, has_pointer=True)
        elif isinstance(item, ResolverOptionsBlock):
            for name, record_type, value in custom_options.records_in(item.value):
                yield from dependencies.of_record(name, record_type, [value])

    def review(self, changes: Changes) -> None:
        super().review(changes)
        aliases = []
        for change in changes.of(PfSenseHostOverride, "delete"):
            aliases += change.existing.require_handle()
        records.require_no_alias_lost(self, aliases)
        for block_change in changes.of(ResolverOptionsBlock):
            self._require_writable_settings(block_change)

    def _require_writable_settings(self, change: Change[ResolverOptionsBlock]) -> None:
        """Give the lines to paste if the API would reject the settings. A PATCH validates fields that it leaves out."""
        interfaces = [*(self.settings["active_interface"] or ()), *(self.settings["outgoing_interface"] or ())]
        unknown = list(dict.fromkeys(filter(UNKNOWN_TO_THE_API.fullmatch, interfaces)))
        if not unknown:
            return
        url, marker, lines = self.url, str(self.marker), change.item.value
        if change.action == "create":
            finding = pfsense.ADD_CUSTOM_OPTIONS_BY_HAND.about(url, interfaces=unknown, lines=lines)
        elif change.action == "update":
            finding = pfsense.REPLACE_CUSTOM_OPTIONS_BY_HAND.about(url, interfaces=unknown, marker=marker, lines=lines)
        else:
            finding = pfsense.REMOVE_CUSTOM_OPTIONS_BY_HAND.about(url, interfaces=unknown, marker=marker)
        raise FindingError(finding)

    def in_writing_order(self, changes: Changes) -> list[Change[AnyItem]]:
        # The settings are the likeliest to be rejected, so they go before any override.
        ordered = super().in_writing_order(changes)
        return sorted(ordered, key=lambda change: not isinstance(change.item, ResolverOptionsBlock))

    def request_for(self, change: Change[AnyItem]) -> PfSenseWrite:
        item = change.item
        if isinstance(item, ResolverOptionsBlock):
            options = self.get(SETTINGS)["custom_options"] or ""
            options = custom_options.with_block(options, self.marker, item.value if change.after else "")
            return PfSenseWrite("PATCH", SETTINGS, {"custom_options": options})
        values: ApiObject = {}
        if change.after:
            host, __, domain = item.name.partition(".")
            values = {"host": host, "domain": domain, "ip": item.value, "descr": self.marker_for(item.name, "")}
        if change.before:
            ours = (override for override in self.get(OVERRIDES) if self.marker.owns(override["descr"]))
            values["id"] = next(override["id"] for override in ours if _name_of(override) == item.name)
        return PfSenseWrite(METHODS[change.action], staging.ENTRY_PATHS[self.service], values)
