"""The tags, DHCP options and boot files of one cluster in OPNsense's dnsmasq."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._core.addresses import of_family
from ..._core.arguments import DhcpServerArguments, SubnetArgument
from ..._core.changes import AnyItem, UntypedItem
from ..._core.ownership import short_hash
from ..._dhcp import firmware
from .._router.reservations import not_sent
from .api import Fields, values_in
from .dnsmasq import TAGS, Dnsmasq
from .rows import Row, Table, uuid_for

TAG, OPTION, BOOT = "dnsmasq tag", "dnsmasq option", "dnsmasq boot file"
OPTIONS = Table("dnsmasq", "/dnsmasq/settings/{}_option", "option")
BOOTS = Table("dnsmasq", "/dnsmasq/settings/{}_boot", "boot")
BLANK_OPTION = {"type": "set", "option": "", "value": "", "tag": "", "set_tag": "", "interface": "", "force": "0"}
BOOT_FIELDS = ("filename", "servername", "address", "interface")
DOMAIN_NAME, VENDOR_CLASS, USER_CLASS, ARCHITECTURE = "15", "60", "77", "93"


class Options:
    """Of two rows that match a client, the later wins. A row cannot ask for a tag's absence."""

    def __init__(self, server: Dnsmasq, params: DhcpServerArguments) -> None:
        self.router, self.marker, self.tables = server.router, server.marker, server.tables
        self.params = params
        self.prefix = f"{server.tag_prefix}for"
        self.names = {row["uuid"]: row["tag"] for row in self.tables["dhcp_tags"]}

    def id_of(self, purpose: str) -> str:
        """Of our tag for a firmware, or for the nodes of a network."""
        name = self.prefix + (purpose.replace("_", "") if purpose in firmware.FIRMWARES else short_hash(purpose))
        uuid = next((uuid for uuid, known in self.names.items() if known == name), uuid_for(name))
        self.names[uuid] = name
        return uuid

    def names_of(self, uuids: str) -> str:
        return ",".join(sorted(self.names.get(uuid, uuid) for uuid in values_in(uuids)))

    def _tag(self, uuid: str) -> AnyItem:
        return UntypedItem(TAG, self.names[uuid], handle=Row(TAGS, {"tag": self.names[uuid]}, uuid))

    def _option(self, fields: Fields, uuid: str | None = None) -> AnyItem:
        row = Row(OPTIONS, {**BLANK_OPTION, **fields, "description": str(self.marker)}, uuid)
        value = {key: row.fields[key] for key in ("value", "interface")} | {"force": row.fields["force"] == "1"}
        if row.fields["type"] == "match":
            name = f"{fields['option']} of {fields['value']} sets {self.names_of(fields['set_tag'])}"
            return UntypedItem(OPTION, name, handle=row)
        return UntypedItem(OPTION, f"{fields['option']} for {self.names_of(fields['tag'])}", value, row)

    def _boots(self, rows: list[Row]) -> Iterator[AnyItem]:
        """iPXE matches its firmware's row too, so its own must come later. Its name says which ones it follows, and
        so it is made anew, at the end, when they change."""
        earlier: dict[str, list[str]] = {}  # by the network's tag
        ipxe = self.id_of(firmware.IPXE)
        firmwares = {self.id_of(name): name for name in firmware.ARCHITECTURES}
        for row in rows:
            tags = values_in(row.fields["tag"])
            before = earlier.setdefault(",".join(tag for tag in tags if tag != ipxe and tag not in firmwares), [])
            name = f"for {self.names_of(row.fields['tag'])}"
            if ipxe in tags:
                name += f" after {', '.join(sorted(before)) or 'no other'}"
            else:
                before += [firmwares[tag] for tag in tags if tag in firmwares] or ["any"]
            yield UntypedItem(BOOT, name, {key: row.fields.get(key, "") for key in BOOT_FIELDS}, row)

    def current_items(self) -> Iterator[AnyItem]:
        theirs = (row for rows in self.tables.values() for row in rows if not self._is_ours(row))
        in_use = {tag for row in theirs for key in ("tag", "set_tag") for tag in values_in(row.get(key, ""))}
        for row in self.tables["dhcp_tags"]:
            if row["tag"].startswith(self.prefix):
                yield replace(self._tag(row["uuid"]), stays=row["uuid"] in in_use)
        yield from (self._option(row, row["uuid"]) for row in self.tables["dhcp_options"] if self._is_ours(row))
        yield from self._boots([Row(BOOTS, row, row["uuid"]) for row in self.tables["dhcp_boot"] if self._is_ours(row)])

    def _is_ours(self, row: Fields) -> bool:
        return self.marker.owns(row.get("description") or row.get("descr"))

    def desired_items(self, subnet: SubnetArgument, ranges: list[Fields]) -> Iterator[AnyItem]:
        """What the description leaves out stays the router's own."""
        params, tag = self.params, self.id_of(subnet["cidr"])
        stated = {
            "3": ("networks.gateway", subnet["gateway"]),
            "6": ("networks.nameservers", ",".join(of_family(params["nameservers"], 4))),
            DOMAIN_NAME: ("the cluster's domain", self.router.cluster),
            "26": ("networks.mtu", params["mtu"]),
            "42": ("networks.ntp", ",".join(of_family(params["ntp"], 4))),
            "119": ("networks.search", ",".join(params["search"])),
        }
        yield self._tag(tag)
        for number, (key, value) in stated.items():
            if value:
                yield self._option({"option": number, "value": str(value), "tag": tag})
                rows = [row for row in self.tables["dhcp_options"] if (row["type"], row["option"]) == ("set", number)]
                self._report_rivals(key, rows, tag, ranges)
        yield from self._want_boot(tag)
        self._report_rivals("dhcp.boot_file", self.tables["dhcp_boot"], tag, ranges)

    def _want_boot(self, tag: str) -> Iterator[AnyItem]:
        params = self.params
        by_firmware = params["boot_files"] or {}
        files = {tag: params["boot_file"]} if params["boot_file"] else {}
        for name in filter(by_firmware.get, firmware.FIRMWARES):  # iPXE is the last
            own = self.id_of(name)
            files[f"{tag},{own}"] = by_firmware[name] or ""
            yield self._tag(own)
            if name == firmware.IPXE:
                matches = [(USER_CLASS, firmware.IPXE_USER_CLASS)]
            else:
                matches = [(ARCHITECTURE, str(code)) for code in firmware.ARCHITECTURES[name]]
            for number, value in matches:
                yield self._option({"type": "match", "option": number, "value": value, "set_tag": own})
            if name == firmware.HTTP:
                fields = {"option": VENDOR_CLASS, "value": firmware.HTTP_VENDOR_CLASS, "force": "1"}
                yield self._option({**fields, "tag": f"{tag},{own}"})
        if params["next_server"] and not files:
            not_sent(self.router, "dhcp.next_server", "dnsmasq sends it only with a file", "set `dhcp.boot_file`")
        # Without a server's name, the router would write the address in that name's place.
        server = dict.fromkeys(("servername", "address"), params["next_server"] or "")
        common = {**server, "interface": "", "description": str(self.marker)}
        yield from self._boots([Row(BOOTS, {"tag": tags, "filename": file, **common}) for tags, file in files.items()])

    def _report_rivals(self, key: str, rows: list[Fields], tag: str, ranges: list[Fields]) -> None:
        """Others' rows that were added after ours, for a tag or an interface that the nodes can have."""
        interfaces = {"", *(row["interface"] for row in ranges)}
        matched = (row["set_tag"] for row in self.tables["dhcp_options"] if row["type"] == "match")
        reachable = {tag, *matched, *(row["set_tag"] for row in ranges)}
        follows_ours = False
        for row in rows:
            tags, interface = set(values_in(row["tag"])), row.get("interface", "")
            if self._is_ours(row):
                follows_ours |= tag in tags
            elif follows_ours and (tags or interface) and tags <= reachable and interface in interfaces:
                why = f"someone's later row in dnsmasq, with {row.get('value') or row.get('filename')}, wins over ours"
                not_sent(self.router, key, why, "delete our row for it there and run again, so that ours is the later")
