"""DNS zones in BIND.

Each cluster gets a zone, and so does each of its names outside that. A BIND that was running gains one include of our
list of zones, or one in each view that has a cluster. Otherwise the program runs under a service of our own, whose
options we can set. `config.py` renders the text, and `existing_config.py` reads the unmanaged configuration.
"""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ..._core.addresses import ANYWHERE
from ..._core.checks import host_dns
from ..._core.findings import FindingError
from ..._core.ownership import SHARED, OwnershipMarker
from ..._dns.lookup import TYPES
from ..._dns.policy import ExistingRecord
from ..._dns.rrsets import Key, closest_zone, is_under
from ..._host import commands, files, network, packages
from ..._host.dns.server import HostDnsServer
from ..._host.dns.state import DnsState, merged, names_of
from ..._host.files import Edits
from ..._host.includes import Include, lines_in
from ..._host.state import StateKey
from ..._host.systemd import UNITS, unit_lines
from . import config
from .existing_config import BindConfiguration, records_in
from .options import BindOptions

PACKAGED_UNIT, OWN_UNIT = "named", "day0-named"
OWN_UNIT_FILE = f"{UNITS}/{OWN_UNIT}.service"
NO_VIEW = ""


def _view_of(state: DnsState) -> str:
    return state.get("view", NO_VIEW)


class BindDns(HostDnsServer):
    params: BindOptions
    options_class = BindOptions
    tool = "bind"
    restart_verb = "reload-or-restart"

    def __init__(self, params: Mapping[str, Any]) -> None:
        super().__init__(params)
        self.is_debian = packages.is_debian()
        self.our_folder = "/etc/bind/day0" if self.is_debian else "/etc/named/day0"
        self.zone_folder = self.our_folder if self.is_debian else "/var/named/day0"
        self.own_config_path = f"{self.our_folder}/named.conf"
        self.unmanaged = BindConfiguration("/etc/bind/named.conf" if self.is_debian else "/etc/named.conf")

    # Views.

    @property
    def view(self) -> str:
        """Return the view that this cluster is in."""
        if self.present:
            return self.params["view"] or NO_VIEW
        return _view_of(self.stored) if self.stored else NO_VIEW

    @property
    def _views_in_use(self) -> list[str]:
        return sorted({_view_of(state) for state in self.section_states})

    @property
    def other_states(self) -> list[DnsState]:
        """Return only the clusters in our own view, since those of another view answer other clients."""
        return [other for other in super().other_states if _view_of(other) == self.view]

    def _require_view(self) -> None:
        views = list(self.unmanaged.views) if self.has_other_clients else []
        if self.view in (views or [NO_VIEW]):
            return
        if not views:
            raise FindingError(host_dns.BIND_HAS_NO_VIEWS.about(self.host, view=self.view))
        if self.view:
            raise FindingError(host_dns.BIND_VIEW_UNKNOWN.about(self.host, view=self.view, views=views))
        raise FindingError(host_dns.BIND_VIEW_NOT_NAMED.about(self.host, views=views))

    # The unmanaged configuration.

    @property
    def has_other_clients(self) -> bool:
        return self.original_status(PACKAGED_UNIT)["active"]

    @cached_property
    def unmanaged_zones(self) -> dict[str, str | None]:
        """Return the unmanaged zones of our view, each with its file if this server is its primary."""
        zones = self.unmanaged.zones(self.view) if self.has_other_clients else {}
        return {zone: path for zone, path in zones.items() if not (path and path.startswith(self.zone_folder))}

    def unmanaged_forwarders(self) -> list[str]:
        return self.unmanaged.forwarders(self.view)

    def unmanaged_keys(self) -> Iterator[Key]:
        yield from (Key(zone, "SOA") for zone in self.unmanaged_zones)
        yield from (key for key in self._records_in_files([self.cluster]) if key.type in TYPES)

    def _records_in_files(self, names: Iterable[str]) -> dict[Key, ExistingRecord]:
        """Return the other clusters' records, and those of the unmanaged zones that hold any of these names."""
        existing: dict[Key, ExistingRecord] = {}

        def add(key: Key, value: str, source: str) -> None:
            existing.setdefault(key, ExistingRecord(set(), source)).values.add(value)

        for other in self.other_states:
            for name, record_type, value in other["records"]:
                if not is_under(name, self.cluster):
                    add(Key(name, record_type), value, other["cluster"])
        zones = {closest_zone(name, self.unmanaged_zones) for name in names}
        for zone in sorted(filter(None, zones)):
            path = self.unmanaged_zones[zone]
            if path:
                for key, value in records_in(zone, path):
                    add(key, value, path)
        return existing

    # The state.

    def desired_state(self) -> DnsState:
        state = super().desired_state()
        self._require_view()
        if self.view:
            state["view"] = self.view
        if self.has_other_clients:
            self._require_joinable(state)
        else:
            self.require_same_forwarders(state)
        wanted_names = set(names_of(state))
        in_files = self._records_in_files([*wanted_names, self.cluster])
        state = self.without_unmanaged(state, self.upstream_records(state) | in_files)
        own_zones = config.forward_zones(state)
        for other in self.other_states:
            own_zones -= config.forward_zones(other)
        self.require_domains_hide_nothing(self._zones_to_look_up(own_zones), state)

        # A zone of ours answers for every name in it. So it must repeat the equal records that it takes over.
        hidden = set()
        for key, existing in in_files.items():
            if not closest_zone(key.name, own_zones):
                continue
            if key.name in wanted_names:
                state["records"] += [[key.name, key.type, value] for value in sorted(existing.values)]
            else:
                hidden.add(key.name)
        if hidden:
            self.report(host_dns.BIND_ZONE_HIDES_NAMES.about(self.cluster, names=sorted(hidden)))
        return state

    def _zones_to_look_up(self, zones: set[str]) -> list[str]:
        """Return those of our zones that are new, and of which only a query can tell what they would hide."""
        if self.stored:
            new = zones - config.forward_zones(self.stored)
        else:  # the zone files may have outlived the state
            new = {zone for zone in zones if not os.path.exists(self._zone_path(self.view, zone))}
        # Where the names in the cluster's domain are on this server, its files tell more than any query.
        parent_zone_file = self.unmanaged_zones.get(closest_zone(self.cluster, self.unmanaged_zones) or "")
        if parent_zone_file or any(is_under(other["cluster"], self.cluster) for other in self.other_states):
            new.discard(self.cluster)
        return sorted(new)

    def _require_joinable(self, state: DnsState) -> None:
        """Report what would keep the state from working in a BIND that serves others."""
        if self.cluster in self.unmanaged_zones:
            raise FindingError(host_dns.BIND_HAS_ZONE.about(self.cluster))
        self.report_unused_forwarders(state)
        listening_on = {listener.address for listener in network.listening_sockets("udp", 53)}
        if listening_on.isdisjoint(["", *state["addresses"]]):
            self.report(host_dns.BIND_NOT_LISTENING.about(self.host, addresses=state["addresses"]))

    def allowed_clients(self) -> Sequence[str]:
        # If an earlier release left a cluster's DNS open to anyone, only that cluster's own run may end that.
        if self.has_other_clients or not all(state.get("limits_clients") for state in self.section_states):
            return ANYWHERE
        return merged(state["clients"] for state in self.section_states)

    def served_clusters(self) -> Iterator[StateKey]:
        for pattern in self._zone_patterns:
            for path in glob.glob(pattern):
                zone, text = Path(path).stem, files.read(path) or ""
                is_ours = SHARED.owns(files.first_comment(text))
                if is_ours and (zone == self.cluster or config.is_cluster_zone(zone, text)):
                    yield StateKey(OwnershipMarker(zone).owner, self.section)

    # The package and the services.

    def required_packages(self) -> Mapping[str, str]:
        return {"named": "bind9" if self.is_debian else "bind"}

    def packaged_units(self) -> Sequence[str]:
        return (PACKAGED_UNIT,)

    def units(self) -> Sequence[str]:
        return (PACKAGED_UNIT,) if self.has_other_clients else (OWN_UNIT,)

    def units_in_files(self) -> Mapping[str, bool]:
        return {PACKAGED_UNIT: True} if any(map(lines_in, self.unmanaged.files)) else {}

    # The files.

    @property
    def _zone_patterns(self) -> tuple[str, str]:
        return f"{self.zone_folder}/*.zone", f"{self.zone_folder}/*/*.zone"

    def _zone_path(self, view: str, zone: str) -> str:
        return os.path.join(self.zone_folder, view, f"{zone}.zone")

    def _zone_list_path(self, view: str) -> str:
        return f"{self.our_folder}/zones.{view}.conf" if view else f"{self.our_folder}/zones.conf"

    def file_patterns(self) -> Sequence[str]:
        return (f"{self.our_folder}/*.conf", *self._zone_patterns, OWN_UNIT_FILE)

    def unmanaged_files(self) -> Iterable[str]:
        return self.unmanaged.files

    def includes(self) -> Sequence[Include]:
        if not self.has_other_clients:
            return []
        places = {NO_VIEW: (self.unmanaged.main_path, None), **self.unmanaged.views}
        return [
            Include(path, f'include "{self._zone_list_path(view)}"; // {SHARED}', offset)
            for view, (path, offset) in places.items()
            if view in self._views_in_use
        ]

    def render(self) -> Mapping[str, str]:
        rendered: dict[str, str] = {}
        for view in self._views_in_use:
            rendered |= self._render_view(view)
        if not self.has_other_clients:
            rendered[self.own_config_path] = files.marked(SHARED, self._own_config_lines(), "//")
            rendered[OWN_UNIT_FILE] = files.marked(SHARED, self._own_unit_lines())
        return rendered

    def _render_view(self, view: str) -> dict[str, str]:
        """Return the zone files of one view, and their list."""
        states = [state for state in self.section_states if _view_of(state) == view]
        zones = config.lines_by_zone(states, has_upstream=self.has_other_clients or bool(self.forwarders_for(states)))
        paths = {zone: self._zone_path(view, zone) for zone in sorted(zones)}
        rendered = {path: config.zone_file(zones[zone], files.read(path) or "") for zone, path in paths.items()}
        rendered[self._zone_list_path(view)] = files.marked(SHARED, config.zone_declarations(paths), "//")
        return rendered

    def _own_config_lines(self) -> list[str]:
        states = self.section_states
        directory = "/var/cache/bind" if self.is_debian else "/var/named"
        options = config.server_options(states, directory, self.allowed_clients(), self.forwarders_for(states))
        return [*options, f'include "{self._zone_list_path(NO_VIEW)}";']

    def _own_unit_lines(self) -> list[str]:
        user = "bind" if self.is_debian else "named"
        return unit_lines(
            "DNS zones of day0.network",
            f"ExecStart=/usr/sbin/named -f -u {user} -c {self.own_config_path}",
            "ExecReload=/bin/kill -HUP $MAINPID",
            "Restart=on-failure",
        )

    def check_files(self, edits: Edits) -> None:
        if not self.section_states and not self.has_other_clients:
            return
        folders = ("/etc/bind",) if self.is_debian else ("/etc/named/", self.zone_folder)
        roots = (*folders, *(path for path in self.unmanaged.files if not path.startswith(folders)))
        with files.staged(roots, edits) as stage:
            if self.has_other_clients:
                self.require_accepted(commands.attempt("named-checkconf", stage + self.unmanaged.main_path), stage)
            for view in self._views_in_use:  # -z loads the zones too, so it gets only our own
                path = self._zone_list_path(view) if self.has_other_clients else self.own_config_path
                self.require_accepted(commands.attempt("named-checkconf", "-z", stage + path), stage)
