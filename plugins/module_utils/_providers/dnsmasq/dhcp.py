"""DHCP reservations in dnsmasq."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from ipaddress import ip_network

from ..._core.addresses import as_address, as_mac, family, of_family
from ..._core.arguments import LEASE_SECONDS
from ..._core.ownership import short_hash
from ..._dhcp import firmware
from ..._host import files, system
from ..._host.dhcp.server import DhcpServer, ForeignReservation
from ..._host.dhcp.subnets import gateway_for, subnets_of
from ..._host.entries import DhcpEntry
from .config import FOLDER, SHARED_FILE, options_in, subnet_tag
from .daemon import Dnsmasq


class DnsmasqDhcp(Dnsmasq[DhcpEntry], DhcpServer):
    def request(self) -> DhcpEntry:
        self.require_usable()
        entry = self.leave_to_others(super().request(), self._foreign_reservations())
        for cidr, pool in subnets_of([entry]).items():
            if pool and self.is_declared(cidr):
                self.fault("conflict", cidr, "dnsmasq already has a range in this subnet", "remove `dhcp.pool`")
            elif not self.is_declared(cidr) and family(cidr) == 4:
                self._require_no_naks(cidr, pool)
        if nameless := self._nodes_whose_name_is_taken(entry):
            entry["nameless"] = nameless
        return entry

    def _require_no_naks(self, cidr: str, pool: list[str]) -> None:
        """Refuse to give an authoritative dnsmasq a new network. It cannot be authoritative for only some."""
        if not (options := self.named("dhcp-authoritative")):
            return
        message = (
            f"{options[0].path} makes dnsmasq authoritative, so with our range for {cidr}"
            " it sends a NAK to the clients of any other DHCP server there"
        )
        fix = "remove `dhcp-authoritative`"
        if not pool:
            network = ip_network(cidr)
            fix += f"; if there is no such server, add `dhcp-range={network[0]},static,{network.netmask}` instead"
        has_our_range = any(option.fields[0] == f"set:{subnet_tag(cidr)}" for option in options_in(SHARED_FILE))
        if self.force or has_our_range:
            self.warn("authoritative", self.host, message, fix)
        else:
            self.fault("authoritative", self.host, message, f"{fix}, or set day0_force to add our range anyway")

    def _nodes_whose_name_is_taken(self, entry: DhcpEntry) -> list[str]:
        """Return the MACs of the nodes whose leases get no name, since dnsmasq would take it from another client.

        A node stays nameless once it is, so that an expired lease does not give it the name.
        """
        stored = self.ledger.entry
        reserved_before = stored["reservations"] if stored else []
        ours = [*entry["reservations"], *reserved_before]
        our_ids = {host["mac"] for host in ours} | {address for host in ours for address in host["addresses"]}
        leased = {
            fields[3].lower() for fields in self._lease_lines() if len(fields) > 4 and our_ids.isdisjoint(fields[1:3])
        }
        reserved = {_short_name(field) for fields, __ in self._foreign_hosts() for field in fields}
        for other in self.other_tenants:
            named = (host for host in other["reservations"] if host["mac"] not in other.get("nameless", ()))
            reserved |= {_short_name(host["name"]) for host in named}
        known_macs = {host["mac"] for host in reserved_before}
        nameless = []
        for host in entry["reservations"]:
            name, mac = _short_name(host["name"]), host["mac"]
            was_nameless = stored is not None and mac in stored.get("nameless", ())
            if was_nameless or name in leased or (mac not in known_macs and name in reserved):
                nameless.append(mac)
        return nameless

    def _foreign_hosts(self) -> list[tuple[list[str], str]]:
        """Return the fields and the file of each `dhcp-host` that is not ours."""
        entries = [(option.fields, option.path) for option in self.named("dhcp-host")]
        for listing in self.named("dhcp-hostsfile"):
            entries += [(option.name.split(","), option.path) for option in options_in(listing.fields[0])]
        return entries

    def _foreign_reservations(self) -> Iterator[ForeignReservation]:
        for fields, path in self._foreign_hosts():
            spellings = [re.sub("^0?1-", "", field) for field in fields if ":" in field]  # 1 stands for Ethernet
            macs = list(filter(None, map(as_mac, spellings)))
            addresses = list(filter(None, map(as_address, fields)))
            for mac in macs or [""]:
                for address in addresses or [""]:
                    yield ForeignReservation(mac, address, path)

    @property
    def _boot_path(self) -> str:
        """Of two `dhcp-boot` lines that match, the later wins, so ours come after the site's."""
        return f"{FOLDER}/zz-day0-{self.marker.owner}-boot.conf"

    def patterns(self) -> Sequence[str]:
        return (*super().patterns(), self._boot_path)

    def render(self) -> Mapping[str, str]:
        if not (entry := self.entry) or not (entry["boot_file"] or "boot_files" in entry):
            return super().render()
        lines = list(_firmware_tags()) if "boot_files" in entry else []
        lines += [line for tag in self._clients(entry) for line in _boot(entry, f"tag:{tag}")]
        return {**super().render(), self._boot_path: files.marked(self.marker, lines)}

    def _clients(self, entry: DhcpEntry) -> dict[str, str | None]:
        """The tags of the reserved machines and of the pool's, each with their gateway."""
        gateways = [subnet["gateway"] if family(subnet["cidr"]) == 4 else None for subnet in entry["subnets"]]
        pools = subnets_of([entry])
        pooled = (subnet for subnet in entry["subnets"] if pools[subnet["cidr"]])
        return {
            **{self._tag(gateway): gateway for gateway in gateways},
            **{f"{subnet_tag(subnet['cidr'])},tag:!known": subnet["gateway"] for subnet in pooled},
        }

    def lines(self, entry: DhcpEntry) -> list[str]:
        lines = [line for tag, gateway in self._clients(entry).items() for line in _options(entry, tag, gateway)]
        for host in entry["reservations"]:
            ipv4 = of_family(host["addresses"], 4)
            ipv6 = [f"[{ip}]" for ip in of_family(host["addresses"], 6)]
            tag = self._tag(gateway_for(entry, ipv4[0]) if ipv4 else None)
            short_name, machine = host["name"].partition(".")[0], [host["mac"], "id:*", f"set:{tag}"]
            if host["mac"] in entry.get("nameless", ()):
                # The node is still told its name, and dnsmasq neither records it nor the one that the node sends.
                own_tag = f"day0-{host['mac'].replace(':', '')}"
                fields = [*machine, f"set:{own_tag}", *ipv4, *ipv6]
                lines += [f"dhcp-ignore-names=tag:{own_tag}", f'dhcp-option=tag:{own_tag},12,"{short_name}"']
            else:
                fields = [*machine, *ipv4, *ipv6, short_name]
            lines.append("dhcp-host=" + ",".join([*fields, str(LEASE_SECONDS)]))
        return lines

    def _tag(self, gateway: str | None) -> str:
        """For this cluster's machines behind one gateway, which all get the same options."""
        return "day0-" + short_hash(f"{self.cluster} {gateway}")

    @property
    def _lease_file(self) -> str:
        usual = "/var/lib/misc/dnsmasq.leases" if system.is_debian() else "/var/lib/dnsmasq/dnsmasq.leases"
        return next((option.fields[0] for option in self.named("dhcp-leasefile")), usual)

    def _lease_lines(self) -> list[list[str]]:
        return [line.split() for line in (files.read(self._lease_file) or "").splitlines()]

    def _ipv6_holders(self) -> dict[str, str]:
        """A DHCPv6 lease names no MAC, so it counts as held by the one that its address was last reserved for."""
        if not (stored := self.ledger.entry):
            return {}
        return {**_ipv6_macs(stored), **stored.get("former_macs", {})}

    def while_changing(self, entry: DhcpEntry) -> DhcpEntry:
        wanted = _ipv6_macs(entry)
        former = {ip: mac for ip, mac in self._ipv6_holders().items() if ip in wanted and wanted[ip] != mac}
        if former:
            return {**entry, "former_macs": former}
        return entry

    def leases(self) -> Iterator[tuple[str, str]]:
        ipv6_holders = self._ipv6_holders()
        for fields in self._lease_lines():
            if len(fields) < 5:
                continue
            mac, address = fields[1:3]
            if family(address) == 4:
                yield address, mac
            elif address in ipv6_holders:
                yield address, ipv6_holders[address]

    def lease_files(self) -> list[str]:
        return [self._lease_file]


def _short_name(name: str) -> str:
    return name.partition(".")[0].strip().lower()


def _ipv6_macs(entry: DhcpEntry) -> dict[str, str]:
    return {ip: host["mac"] for host in entry["reservations"] for ip in of_family(host["addresses"], 6)}


def _options(entry: DhcpEntry, tag: str, gateway: str | None) -> Iterator[str]:
    """An option without a value is withheld: dnsmasq would otherwise offer itself as router and resolver."""
    always = {
        "option:router": of_family([gateway] if gateway else [], 4),
        "option:dns-server": of_family(entry["nameservers"], 4),
    }
    optional = {
        "option:domain-name": [entry["cluster"]],
        "option:domain-search": entry["search"],
        "option:mtu": [str(entry["mtu"])] if entry["mtu"] else [],
        "option:ntp-server": of_family(entry["ntp"], 4),
    }
    if any(family(subnet["cidr"]) == 6 for subnet in entry["subnets"]):
        always["option6:dns-server"] = [f"[{ip}]" for ip in of_family(entry["nameservers"], 6)]
        optional["option6:domain-search"] = entry["search"]
        optional["option6:ntp-server"] = [f"[{ip}]" for ip in of_family(entry["ntp"], 6)]
    given = {name: values for name, values in optional.items() if values}
    for name, values in (always | given).items():
        yield ",".join([f"dhcp-option=tag:{tag}", name, *values])


def _firmware_tags() -> Iterator[str]:
    yield f"dhcp-userclass=set:day0-{firmware.IPXE},{firmware.IPXE_USER_CLASS}"
    for name, codes in firmware.ARCHITECTURES.items():
        yield from (f"dhcp-match=set:day0-{name},option:client-arch,{code}" for code in codes)


def _boot(entry: DhcpEntry, tags: str) -> Iterator[str]:
    server = f",,{entry['next_server']}" if entry["next_server"] else ""
    if entry["boot_file"]:
        yield f"dhcp-boot={tags},{entry['boot_file']}{server}"
        yield f'dhcp-option={tags},option:bootfile-name,"{entry["boot_file"]}"'  # or the site's would win
    by_firmware = entry.get("boot_files", {})
    for name in (name for name in firmware.FIRMWARES if name in by_firmware):
        gives_way = name != firmware.IPXE and firmware.IPXE in by_firmware
        matching = f"{tags},tag:day0-{name}" + (f",tag:!day0-{firmware.IPXE}" if gives_way else "")
        yield f"dhcp-boot={matching},{by_firmware[name]}{server}"
        yield f'dhcp-option={matching},option:bootfile-name,"{by_firmware[name]}"'
        if name == firmware.HTTP:
            yield f"dhcp-option-force={matching},60,{firmware.HTTP_VENDOR_CLASS}"
