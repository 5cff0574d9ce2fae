"""Static mappings in pfSense's DHCP server, which is ISC's or Kea."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..._core.addresses import as_mac, of_family, within
from ..._core.arguments import DHCP, LEASE_SECONDS, DhcpArguments
from ..._core.changes import AnyItem, Change, Changes, UntypedItem
from ..._core.dependencies import Dependency
from ..._core.findings import format_list
from ..._core.rest import Json
from .._router import records, reservations
from .._router.reservations import RESERVATION, Lease, not_sent
from . import custom_options, staging
from .provider import CONNECTION, DHCP_DAEMONS, KEA, METHODS, PfSense, SessionOptions
from .staging import Entry

MOST_RESOLVERS, MOST_TIME_SERVERS = 4, 3
USUAL_LEASE_SECONDS = 7200
SETTINGS = (
    "hostname",
    "domain",
    "gateway",
    "dnsserver",
    "ntpserver",
    "domainsearchlist",
    "defaultleasetime",
    "maxleasetime",
)


class DhcpOptions(SessionOptions, DhcpArguments):
    pass


def _settings_in(entry: Mapping[str, Json]) -> Entry:
    return {key: entry.get(key) or None for key in SETTINGS}


class PfSenseDhcp(PfSense):
    params: DhcpOptions
    section, service = "dhcp", "dhcp_server"
    daemons = DHCP_DAEMONS
    arguments = {**CONNECTION, **DHCP}

    def _leases(self) -> list[Lease]:
        self.servers: list[Entry] = self.get("/dhcp_servers")
        return [
            Lease(
                as_mac(entry["mac"] or "") or "",
                entry["ipaddr"] or "",
                entry["descr"] or "",
                {**entry, "parent_id": server["id"]},
            )
            for server in self.servers
            for entry in server["staticmap"] or ()
            if not staging.is_marker(entry, self.marker)
        ]

    def current_items(self) -> Iterator[AnyItem]:
        self.leases = self._leases()
        yield from self.leftover_marker(entry for server in self.servers for entry in server["staticmap"] or ())
        reservations.require_no_conflict(self, self.params["reservations"], self.leases)
        for lease in self.leases:
            if (name := self.note_in(lease.description)) is not None:
                value = {"address": lease.address, **_settings_in(lease.entry)}
                yield UntypedItem(RESERVATION, lease.mac, value, (name, lease.entry["parent_id"]))

    def desired_items(self) -> Iterator[AnyItem]:
        ranges = (entry for server in self.servers for entry in (server, *(server.get("pool") or ())))
        pools = [(entry["range_from"], entry["range_to"]) for entry in ranges if entry["range_from"]]
        self.lists = self._lists() if self.present else {}
        self.used: dict[str, Entry] = {}
        for name, mac, address in reservations.wanted(self, self.params["reservations"], self.leases, pools):
            subnet = reservations.subnet_for(self, address)
            settings = {
                "hostname": name.partition(".")[0],
                "domain": self.cluster,
                "gateway": subnet["gateway"],
                "defaultleasetime": LEASE_SECONDS,
                "maxleasetime": LEASE_SECONDS + 1,
                **self.lists,
            }
            server = self._server_for(subnet["cidr"])
            self.used[server["id"]] = server
            value = {"address": address, **_settings_in(settings)}
            yield UntypedItem(RESERVATION, mac, value, (name, server["id"]))

    def dependencies(self, item: AnyItem) -> Iterator[Dependency]:
        if item.kind == RESERVATION:
            name, value = item.handle[0], item.value
            yield from reservations.dependencies_of(name, item.name, value["address"], value["gateway"])

    def _lists(self) -> dict[str, list[str]]:
        """As much of the description as a mapping has room for. The rest is reported."""
        params = self.params
        resolvers, time_servers = of_family(params["nameservers"], 4), of_family(params["ntp"], 4)
        if left := resolvers[MOST_RESOLVERS:]:
            not_sent(
                self, f"networks.nameservers {format_list(left)}", f"a mapping holds {MOST_RESOLVERS}", "list fewer"
            )
        if left := time_servers[MOST_TIME_SERVERS:]:
            not_sent(self, f"networks.ntp {format_list(left)}", f"a mapping holds {MOST_TIME_SERVERS}", "list fewer")
        if left := [domain for domain in params["search"] if "." not in domain]:
            not_sent(self, f"networks.search {format_list(left)}", "the API takes only domains with a dot", "remove it")
        if params["mtu"]:
            fix = f"add option 26 with {params['mtu']} to the interface's DHCP server, if all its clients can take that"
            not_sent(self, "networks.mtu", "a mapping has no place for it", fix)
        reservations.report_unused(self, "pool", "next_server", "boot_file")
        return {
            "dnsserver": resolvers[:MOST_RESOLVERS],
            "ntpserver": time_servers[:MOST_TIME_SERVERS],
            "domainsearchlist": [domain for domain in params["search"] if "." in domain],
        }

    def _server_for(self, cidr: str) -> Entry:
        chosen = self.params["interface"]
        for server in self.servers:
            is_inside = server["range_from"] and within(server["range_from"], cidr)
            if server["id"] == chosen or (not chosen and is_inside):
                if not server["enable"]:
                    self.fault("interface", server["id"], "DHCP is off on this interface", "turn it on")
                elif server["range_from"] and not is_inside:
                    message = f"its range starts at {server['range_from']}, so it does not serve {cidr}"
                    self.fault("interface", server["id"], message, "correct `dhcp.interface`")
                return server
        message = f"none of the router's DHCP servers ({format_list(server['id'] for server in self.servers)}) has a range in it"
        raise self.refusal("interface", cidr, message, "set one up, or name it in `dhcp.interface`")

    def review(self, changes: Changes) -> None:
        super().review(changes)
        if KEA in self.at_review:
            for server in self.used.values():
                self._report_what_kea_ignores(server)
        if written := [change.after for change in changes if change.after]:
            self._require_no_virtual_address(written)
            self._require_safe_names(written)

    def _report_what_kea_ignores(self, server: Entry) -> None:
        seconds = server.get("defaultleasetime") or USUAL_LEASE_SECONDS
        reservations.report_short_lease(self, f"interface {server['id']}", seconds)
        for field, key in (("dnsserver", "networks.nameservers"), ("ntpserver", "networks.ntp")):
            ours, theirs = self.lists[field], server.get(field) or []
            if ours and ours != theirs and ours[:1] == theirs[:1]:
                why = f"with Kea, a list that starts as the interface's does gives way to it ({format_list(theirs)})"
                not_sent(self, key, why, "make the two lists the same, or start yours with another server")

    def _require_no_virtual_address(self, written: list[AnyItem]) -> None:
        answer = self.read_if_allowed("/firewall/virtual_ips", "whether a node's address is a virtual IP")
        virtual = {entry["subnet"] for entry in answer["data"]} if answer else set()
        for item in written:
            if item.value["address"] in virtual:
                message = f"{item.value['address']} is one of the router's virtual IPs"
                self.fault("conflict", item.handle[0], message, "give the node another address")

    def _require_safe_names(self, written: list[AnyItem]) -> None:
        answer = self.read_if_allowed("/services/dns_resolver/settings", "whether the resolver takes the nodes' names")
        if answer and answer["data"]["enable"] and answer["data"].get("regdhcpstatic"):
            names = [f"{item.value['hostname']}.{self.cluster}" for item in written]
            records.require_safe_names(self, names, custom_options.names_in(answer["data"]["custom_options"] or ""))

    def in_order(self, changes: Changes) -> list[Change]:
        """A mapping cannot move to another interface, so it is made anew there."""
        steps = Changes()
        for change in changes:
            if change.before and change.after and change.found[1] != change.after.handle[1]:
                steps += [Change(change.before, None), Change(None, change.after)]
            else:
                steps.append(change)
        return super().in_order(steps)

    def place_for_marker(self, change: Change) -> Entry:
        return {"parent_id": change.item.handle[1]}

    def request_for(self, change: Change) -> tuple[str, str, Entry]:
        values: Entry = {}
        if change.after:
            (name, interface), settings = change.after.handle, dict(change.after.value)
            blank = {"gateway": "", "dnsserver": [], "ntpserver": [], "domainsearchlist": []}
            values = {
                "parent_id": interface,
                "mac": change.item.name,
                "ipaddr": settings.pop("address"),
                "descr": self.marker_for(name, name),
            }
            values |= blank | {key: value for key, value in settings.items() if value}
        if change.before:
            ours = (lease for lease in self._leases() if self.marker.owns(lease.description))
            entry = next(lease.entry for lease in ours if lease.mac == change.item.name)
            values |= {"parent_id": entry["parent_id"], "id": entry["id"]}
        return METHODS[change.action], "/dhcp_server/static_mapping", values
