"""The settings of OPNsense's dnsmasq, which serves both DHCP and DNS."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.changes import AnyItem
from ..._core.ownership import FORMAT, short_hash
from ..._dns.rrsets import plain_name
from .api import Fields, fields_in, values_in
from .provider import OpnSense, Server, unapplied
from .rows import Row, Table, uuid_for

HOSTS = Table("dnsmasq", "/dnsmasq/settings/{}_host", "host")
TAGS = Table("dnsmasq", "/dnsmasq/settings/{}_tag", "tag", is_referred_to=True)
TABLES = ("hosts", "dhcp_tags", "dhcp_ranges", "dhcp_options", "dhcp_boot", "domainoverrides")


def is_reservation(host: Fields) -> bool:
    return bool(host.get("hwaddr") or host.get("client_id"))


def aliases_of(host: Fields) -> list[str]:
    return [plain_name(name) for key in ("aliases", "cnames") for name in values_in(host.get(key, ""))]


class Dnsmasq(Server):
    service = "dnsmasq"

    def __init__(self, router: OpnSense) -> None:
        """One `get` has every table, in the order of the configuration, and the same in every release."""
        super().__init__(router)
        form = self.api.json("GET", "/dnsmasq/settings/get")["dnsmasq"]
        self.tables = {
            name: [{**fields_in(row), "uuid": uuid} for uuid, row in (form.pop(name, None) or {}).items()]
            for name in TABLES
        }
        self.settings = fields_in(form)
        self.is_enabled = self.settings["enable"] == "1"
        # A tag has no description, and only letters and digits. So the start of its name is its mark.
        self.tag_prefix = f"day0v{FORMAT}x{short_hash(router.cluster, 12)}"
        self._reminder = f"{self.tag_prefix}unapplied{router.section}"

    def require_recent(self) -> None:
        if "local" not in self.api.form(HOSTS.path.format("get")):  # it came with the last of what we use
            message = "its dnsmasq lacks settings that came with 25.1.8"
            raise self.router.refusal("service", self.router.params["url"], message, "upgrade OPNsense")

    def reminder(self) -> Row:
        return Row(TAGS, {"tag": self._reminder}, uuid_for(self._reminder))

    def reminders(self) -> Iterator[AnyItem]:
        for row in self.tables["dhcp_tags"]:
            if row["tag"] == self._reminder:
                yield unapplied(self.service, Row(TAGS, {}, row["uuid"]))
