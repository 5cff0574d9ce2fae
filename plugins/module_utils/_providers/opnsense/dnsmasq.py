"""The settings of OPNsense's dnsmasq, which serves both DHCP and DNS."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.checks import opnsense
from ..._core.findings import FindingError
from ..._core.ownership import FORMAT, short_hash
from ..._dns.rrsets import plain_name
from .api import Fields, fields_in, values_in
from .provider import OpnSenseProvider, OpnSenseService, UnappliedFlag
from .rows import OpnSenseRow, OpnSenseTable, uuid_for

HOSTS = OpnSenseTable("dnsmasq", "/dnsmasq/settings/{}_host", "host")
TAGS = OpnSenseTable("dnsmasq", "/dnsmasq/settings/{}_tag", "tag", is_referred_to=True)
TABLE_NAMES = ("hosts", "dhcp_tags", "dhcp_ranges", "dhcp_options", "dhcp_boot", "domainoverrides")


def is_reservation(host: Fields) -> bool:
    """Return True if a row of the hosts table is for a DHCP client, and not only a DNS record."""
    return bool(host.get("hwaddr") or host.get("client_id"))


def aliases_of(host: Fields) -> list[str]:
    names = values_in(host.get("aliases", "")) + values_in(host.get("cnames", ""))
    return [plain_name(name) for name in names]


class OpnSenseDnsmasq(OpnSenseService):
    name = "dnsmasq"

    def __init__(self, router: OpnSenseProvider) -> None:
        super().__init__(router)
        # This one request has every table, in the order of the configuration, and is the same in every release.
        form = self.api.json("GET", "/dnsmasq/settings/get")["dnsmasq"]
        self.tables: dict[str, list[Fields]] = {}
        for table_name in TABLE_NAMES:
            rows_by_id = form.pop(table_name, None) or {}
            self.tables[table_name] = [{**fields_in(row), "uuid": uuid} for uuid, row in rows_by_id.items()]
        self.settings = fields_in(form)
        self.is_enabled = self.settings["enable"] == "1"
        # A tag has no description, and only letters and digits. So the start of its name is its ownership marker.
        self.tag_prefix = f"day0v{FORMAT}x{short_hash(router.cluster, 12)}"
        self._unapplied_tag = f"{self.tag_prefix}unapplied{router.section}"

    def require_recent_release(self) -> None:
        if "local" not in self.api.form(HOSTS.path.format("get")):  # the newest of the fields that we use
            raise FindingError(opnsense.DNSMASQ_TOO_OLD.about(self.router.url, section=self.router.section))

    def unapplied_flag(self) -> OpnSenseRow:
        return OpnSenseRow(TAGS, {"tag": self._unapplied_tag}, uuid_for(self._unapplied_tag))

    def leftover_flags(self) -> Iterator[UnappliedFlag]:
        """Yield the flag that an interrupted run of this cluster and section has left."""
        for row in self.tables["dhcp_tags"]:
            if row["tag"] == self._unapplied_tag:
                yield UnappliedFlag.of(self.name, OpnSenseRow(TAGS, {}, row["uuid"]))
