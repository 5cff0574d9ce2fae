"""The tags, DHCP options and boot files of one cluster in OPNsense's dnsmasq."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypedDict

from ..._core.addresses import of_family
from ..._core.changes import AnyItem
from ..._core.checks import opnsense
from ..._core.options import SubnetArgument
from ..._core.ownership import short_hash
from ..._dhcp import firmware
from ..._dhcp.options import DhcpServerArguments
from .api import Fields, values_in
from .dnsmasq import TAGS, OpnSenseDnsmasq
from .rows import OpnSenseRow, OpnSenseTable, RowItem, uuid_for

OPTIONS = OpnSenseTable("dnsmasq", "/dnsmasq/settings/{}_option", "option")
BOOT_FILES = OpnSenseTable("dnsmasq", "/dnsmasq/settings/{}_boot", "boot")
BLANK_OPTION = {"type": "set", "option": "", "value": "", "tag": "", "set_tag": "", "interface": "", "force": "0"}
BOOT_FIELDS = ("filename", "servername", "address", "interface")
# The numbers of DHCP options.
ROUTER, DNS_SERVERS, DOMAIN_NAME, MTU, NTP_SERVERS, DOMAIN_SEARCH = "3", "6", "15", "26", "42", "119"
VENDOR_CLASS, USER_CLASS, ARCHITECTURE = "60", "77", "93"


class SentOption(TypedDict):
    value: str
    interface: str
    force: bool


class OpnSenseTag(RowItem[str]):
    kind = "dnsmasq tag"


class OpnSenseDhcpOption(RowItem["SentOption | str"]):
    """A row that sends an option to the clients with a tag, or, with an empty value, one that sets a tag."""

    kind = "dnsmasq option"


class OpnSenseBootFile(RowItem[Fields]):
    kind = "dnsmasq boot file"


class DnsmasqOptionRows:
    """Translates between this cluster's options and dnsmasq's rows.

    Of two rows that match a client, the later one wins. A row cannot ask for a tag to be absent.
    """

    def __init__(self, dnsmasq: OpnSenseDnsmasq, params: DhcpServerArguments) -> None:
        self.router = dnsmasq.router
        self.marker = dnsmasq.marker
        self.tables = dnsmasq.tables
        self.params = params
        self.prefix = f"{dnsmasq.tag_prefix}for"
        self.names_by_id = {row["uuid"]: row["tag"] for row in self.tables["dhcp_tags"]}

    def tag_id(self, firmware_or_cidr: str) -> str:
        """Return the id of our tag for a firmware, or for the nodes of a subnet. The tag need not exist yet."""
        if firmware_or_cidr in firmware.FIRMWARES:
            name = self.prefix + firmware_or_cidr.replace("_", "")
        else:
            name = self.prefix + short_hash(firmware_or_cidr)
        uuid = next((uuid for uuid, known in self.names_by_id.items() if known == name), uuid_for(name))
        self.names_by_id[uuid] = name
        return uuid

    def tag_names(self, ids: str) -> str:
        """Translate a field that lists the ids of tags into their sorted names."""
        return ",".join(sorted(self.names_by_id.get(uuid, uuid) for uuid in values_in(ids)))

    def current_items(self) -> Iterator[AnyItem]:
        used_by_others = self._tags_of_unmanaged_rows()
        for row in self.tables["dhcp_tags"]:
            if row["tag"].startswith(self.prefix):
                yield self._tag(row["uuid"], stays=row["uuid"] in used_by_others)
        for row in filter(self._is_ours, self.tables["dhcp_options"]):
            yield self._option(row, row["uuid"])
        our_boot_rows = filter(self._is_ours, self.tables["dhcp_boot"])
        yield from self._boot_files([OpnSenseRow(BOOT_FILES, row, row["uuid"]) for row in our_boot_rows])

    def desired_items(self, subnet: SubnetArgument, ranges: list[Fields]) -> Iterator[AnyItem]:
        """Yield the rows for the nodes of one subnet. For what the description leaves out, they get the router's."""
        params, tag = self.params, self.tag_id(subnet["cidr"])
        stated = {
            ROUTER: ("networks.gateway", subnet["gateway"]),
            DNS_SERVERS: ("networks.nameservers", ",".join(of_family(params["nameservers"], 4))),
            DOMAIN_NAME: ("base_domain", self.router.cluster),
            MTU: ("networks.mtu", params["mtu"]),
            NTP_SERVERS: ("networks.ntp", ",".join(of_family(params["ntp"], 4))),
            DOMAIN_SEARCH: ("networks.search", ",".join(params["search"])),
        }
        yield self._tag(tag)
        for number, (key, value) in stated.items():
            if value:
                yield self._option({"option": number, "value": str(value), "tag": tag})
                rows = [row for row in self.tables["dhcp_options"] if (row["type"], row["option"]) == ("set", number)]
                self._report_later_rows(key, rows, tag, ranges)
        yield from self._desired_boot_items(tag)
        self._report_later_rows("dhcp.boot_file", self.tables["dhcp_boot"], tag, ranges)

    def _desired_boot_items(self, subnet_tag: str) -> Iterator[AnyItem]:
        params = self.params
        files_by_tags = {subnet_tag: params["boot_file"]} if params["boot_file"] else {}
        for name, file in firmware.boot_files_in_order(params["boot_files"]).items():
            files_by_tags[f"{subnet_tag},{self.tag_id(name)}"] = file
            yield from self._firmware_items(name, subnet_tag)
        if params["next_server"] and not files_by_tags:
            self.router.report(opnsense.NEXT_SERVER_NEEDS_FILE.about("dhcp.next_server"))
        next_server = params["next_server"] or ""
        # Without a server's name, the router would write the address in that name's place.
        common = {"servername": next_server, "address": next_server, "interface": "", "description": str(self.marker)}
        rows = [
            OpnSenseRow(BOOT_FILES, {"tag": tags, "filename": file, **common}) for tags, file in files_by_tags.items()
        ]
        yield from self._boot_files(rows)

    def _firmware_items(self, name: str, subnet_tag: str) -> Iterator[AnyItem]:
        """Yield a firmware's tag, and the rows that set it on the clients that have this firmware."""
        tag = self.tag_id(name)
        yield self._tag(tag)
        if name == firmware.IPXE:
            matches = [(USER_CLASS, firmware.IPXE_USER_CLASS)]
        else:
            matches = [(ARCHITECTURE, str(code)) for code in firmware.ARCHITECTURES[name]]
        for number, value in matches:
            yield self._option({"type": "match", "option": number, "value": value, "set_tag": tag})
        if name == firmware.HTTP:
            fields = {"option": VENDOR_CLASS, "value": firmware.HTTP_VENDOR_CLASS, "force": "1"}
            yield self._option({**fields, "tag": f"{subnet_tag},{tag}"})

    def _tag(self, uuid: str, stays: bool = False) -> OpnSenseTag:
        name = self.names_by_id[uuid]
        return OpnSenseTag(name, "", OpnSenseRow(TAGS, {"tag": name}, uuid), stays=stays)

    def _option(self, given_fields: Fields, uuid: str | None = None) -> OpnSenseDhcpOption:
        fields = {**BLANK_OPTION, **given_fields, "description": str(self.marker)}
        row = OpnSenseRow(OPTIONS, fields, uuid)
        if fields["type"] == "match":
            name = f"{fields['option']} of {fields['value']} sets {self.tag_names(fields['set_tag'])}"
            return OpnSenseDhcpOption(name, "", row)
        value = SentOption(value=fields["value"], interface=fields["interface"], force=fields["force"] == "1")
        return OpnSenseDhcpOption(f"{fields['option']} for {self.tag_names(fields['tag'])}", value, row)

    def _boot_files(self, rows: list[OpnSenseRow]) -> Iterator[OpnSenseBootFile]:
        """Yield the item for each row of the boot table.

        iPXE also matches the row of the firmware that it runs on, so its own row must come later. Its item's name
        lists the rows that it follows. When those change, it is therefore created again, at the end of the table.
        """
        ipxe_tag = self.tag_id(firmware.IPXE)
        firmwares_by_tag = {self.tag_id(name): name for name in firmware.ARCHITECTURES}
        earlier_by_subnet: dict[str, list[str]] = {}
        for row in rows:
            tags = values_in(row.fields["tag"])
            subnet_tags = ",".join(tag for tag in tags if tag != ipxe_tag and tag not in firmwares_by_tag)
            earlier = earlier_by_subnet.setdefault(subnet_tags, [])
            name = f"for {self.tag_names(row.fields['tag'])}"
            if ipxe_tag in tags:
                name += f" after {', '.join(sorted(earlier)) or 'no other'}"
            else:
                earlier += [firmwares_by_tag[tag] for tag in tags if tag in firmwares_by_tag] or ["any"]
            yield OpnSenseBootFile(name, {key: row.fields.get(key, "") for key in BOOT_FIELDS}, row)

    def _is_ours(self, row: Fields) -> bool:
        return self.marker.owns(row.get("description") or row.get("descr"))

    def _tags_of_unmanaged_rows(self) -> set[str]:
        tags: set[str] = set()
        for rows in self.tables.values():
            for row in rows:
                if not self._is_ours(row):
                    tags.update(values_in(row.get("tag", "")), values_in(row.get("set_tag", "")))
        return tags

    def _report_later_rows(self, key: str, rows: list[Fields], subnet_tag: str, ranges: list[Fields]) -> None:
        """Warn of unmanaged rows that come after ours, and are for a tag or an interface that the nodes can have."""
        possible_interfaces = {"", *(row["interface"] for row in ranges)}
        possible_tags = {subnet_tag, *(row["set_tag"] for row in ranges)}
        possible_tags |= {row["set_tag"] for row in self.tables["dhcp_options"] if row["type"] == "match"}
        is_after_ours = False
        for row in rows:
            tags, interface = set(values_in(row["tag"])), row.get("interface", "")
            if self._is_ours(row):
                is_after_ours = is_after_ours or subnet_tag in tags
                continue
            is_conditional = bool(tags or interface)  # a row for all clients gives way to ours
            if is_after_ours and is_conditional and tags <= possible_tags and interface in possible_interfaces:
                self.router.report(opnsense.LATER_ROW_WINS.about(key, value=row.get("value") or row.get("filename")))
