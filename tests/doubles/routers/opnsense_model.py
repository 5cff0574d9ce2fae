"""OPNsense's tables, release by release, and what it refuses in them."""

import re

from .base import lies_in

KEA_OPTIONS = "domain_name_servers domain_search routers domain_name ntp_servers tftp_server_name boot_file_name"
KEA_OPTIONS = " ".join(f"option_data.{name}" for name in KEA_OPTIONS.split())
ALWAYS = ()
# By table: its API, the key of a body, and its fields with any default, by the release that brought them.
TABLES = {
    "reservation": (
        "kea/dhcpv4",
        "reservation",
        {
            ALWAYS: "subnet ip_address hw_address hostname description",
            (25, 7): KEA_OPTIONS,
            (26, 1, 9): "client_id next_server",
        },
    ),
    "subnet": (
        "kea/dhcpv4",
        "subnet4",
        {
            ALWAYS: f"subnet pools next_server description {KEA_OPTIONS}",
            (25, 1): "match-client-id=1",
            (26, 7): "valid_lifetime",
        },
    ),
    "host_override": (
        "unbound/settings",
        "host",
        {ALWAYS: "enabled=1 hostname domain rr=A server description", (25, 1, 5): "ttl", (26, 1, 3): "addptr=1"},
    ),
    "host_alias": ("unbound/settings", "alias", {ALWAYS: "enabled=1 host hostname domain description"}),
    "forward": ("unbound/settings", "dot", {ALWAYS: "enabled=1 domain server port"}),
    "host": (
        "dnsmasq/settings",
        "host",
        {
            ALWAYS: "host domain ip descr comments aliases",
            (25, 1, 6): "hwaddr client_id lease_time ignore=0 set_tag",
            (25, 1, 8): "local=0",
            (25, 7): "cnames",
        },
    ),
    "range": (
        "dnsmasq/settings",
        "range",
        {ALWAYS: "interface start_addr end_addr mode lease_time domain set_tag", (25, 7): "subnet_mask"},
    ),
    "option": (
        "dnsmasq/settings",
        "option",
        {ALWAYS: "type=set option interface tag set_tag value force=0 description"},
    ),
    "tag": ("dnsmasq/settings", "tag", {ALWAYS: "tag"}),
    "boot": ("dnsmasq/settings", "boot", {ALWAYS: "tag filename servername address description", (25, 7): "interface"}),
    "domain": ("dnsmasq/settings", "domainoverride", {ALWAYS: "domain ip port descr"}),
}
DNSMASQ_SECTIONS = {"host": "hosts", "range": "dhcp_ranges", "option": "dhcp_options", "tag": "dhcp_tags"}
DNSMASQ_SECTIONS |= {"boot": "dhcp_boot", "domain": "domainoverrides"}
RELATIONS = {"reservation.subnet": "subnet", "host_alias.host": "host_override"}
RELATIONS |= dict.fromkeys(("host.set_tag", "range.set_tag", "option.tag", "option.set_tag", "boot.tag"), "tag")
LABELS = {"A": "A (IPv4 address)", "AAAA": "AAAA (IPv6 address)", "MX": "MX (mail server)", "set": "Set"}
# A form gives these as all their options.
LISTS = r"rr|type|option|mode|(no_)?interfaces?|ip|hwaddr|aliases|cnames|\w+_servers|routers|domain_search"
MAC = r"(?i)[0-9a-f]{2}([:-])[0-9a-f]{2}(\1[0-9a-f]{2}){4}"


def split(text):
    return [part for part in text.split(",") if part]


def blank_row(table, version):
    """Return a row with the fields that a release has, each at its default."""
    row = {}
    for since, fields in TABLES[table][2].items():
        if version >= since:
            for field in fields.split():
                name, _, default = field.partition("=")
                row[name] = default
    return row


def is_reservation(host):
    return bool(host.get("hwaddr") or host.get("client_id"))


def validation_errors(table, row, others, stored, version):
    """Yield a field and a message for each reason why OPNsense would not save a row."""
    for field, value in row.items():
        target = RELATIONS.get(f"{table}.{field}")
        if target and set(split(value)) - set(stored[target]):
            yield field, "Option not in list."
        if not isinstance(value, str) or (field == "description" and len(value) > 255):
            yield field, "Text does not validate."
    if table == "reservation":
        yield from _reservation_errors(row, others, stored["subnet"].get(row["subnet"]), version)
    elif table == "host":
        yield from _host_errors(row, others)
    elif table == "tag" and (not row["tag"].isalnum() or row in others):
        yield "tag", "Tag names should be unique, and have letters and digits."
    elif table == "boot" and not re.fullmatch(r"\S+", row["filename"]):
        yield "filename", "Text may not contain spaces or tabs."
    elif table == "option" and (not row["option"].isdigit() or (row["type"] == "match" and not row["set_tag"])):
        yield "option", "An option is required, and a tag for a match."


def _reservation_errors(row, others, subnet, version):
    if not subnet or not lies_in(row["ip_address"], subnet["subnet"]):
        yield "ip_address", "Address not in specified subnet"
    if version > (24, 7, 0) and row["ip_address"] in [other["ip_address"] for other in others]:
        yield "ip_address", "Duplicate entry exists."
    if row.get("client_id"):
        return
    if not re.fullmatch(MAC, row["hw_address"]):
        yield "hw_address", "Invalid MAC address."
    if (row["subnet"], row["hw_address"].lower()) in [(each["subnet"], each["hw_address"].lower()) for each in others]:
        yield "hw_address", "Duplicate entry exists."


def _host_errors(row, others):
    if not re.fullmatch(r"\*|[\w-]*", row["host"]):
        yield "host", "Labels may contain only letters, digits, '-' or '_'."
    if not is_reservation(row):
        if not row["host"] or not row["ip"]:
            yield "host", "Both hostname and IP address are required for host overrides."
        return
    if row["host"] == "*":
        yield "host", "Wildcard entries are not allowed for DHCP reservations."
    if sum(":" not in address for address in split(row["ip"])) > 1:
        yield "ip", "For IPv4 dhcp reservations, only a single address is allowed."
    for address in split(row["ip"]):
        if any(address in split(other["ip"]) for other in others if is_reservation(other)):
            yield "ip", f"'{address}' is already used in another DHCP host entry."
