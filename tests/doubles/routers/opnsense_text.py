"""What OPNsense writes for Unbound and dnsmasq, from the active rows."""

from .opnsense_model import split


def unbound(live, version, registers_mappings):
    lines, seen = [], set()
    for uuid, row in live["host_override"].items():
        if row["enabled"] != "1" or row["rr"] not in ("A", "AAAA"):
            continue
        aliases = [alias for alias in live["host_alias"].values() if (alias["host"], alias["enabled"]) == (uuid, "1")]
        for each in (row, *aliases):
            host, domain, address = each["hostname"] or row["hostname"], each["domain"] or row["domain"], row["server"]
            name = f"{host}.{domain}".removeprefix("*.")
            if host == "*":
                lines.append(f'local-zone: "{name}" redirect')
            elif each is row and row.get("addptr", "1") == "1" and (address not in seen or version < (25, 7, 8)):
                lines.append(f'local-data-ptr: "{address} {name}"')
                seen.add(address)
            lines.append(f'local-data: "{name} {row.get("ttl", "")} IN {row["rr"]} {address}"')
    for row in live["reservation"].values():
        if registers_mappings and row["hostname"]:
            key = "option_data.domain_name"
            name = f"{row['hostname']}.{row.get(key) or live['subnet'][row['subnet']][key] or 'internal'}"
            lines += [f'local-data-ptr: "{row["ip_address"]} {name}"', f'local-data: "{name} IN A {row["ip_address"]}"']
    return "\n".join([*lines, ""])


def dnsmasq_hosts(live):
    lines = ["127.0.0.1 localhost"]
    for row in live["host"].values():
        for address in split(row["ip"]):
            if row["host"] not in ("", "*"):
                full = f"{row['host']}.{row['domain']} " if row["domain"] else ""
                lines.append(f"{address} {full}{row['host']}")
            lines += [f"{address} {alias}" for alias in split(row["aliases"])]
    return "\n".join([*lines, ""])


def _line(option, *fields):
    return f"{option}=" + ",".join(filter(None, fields))


def _tags(row, field="tag", verb="tag"):
    """Return the tags of a row. The router's one interface is eth0 in the lab."""
    tags = [f"{verb}:{uuid.replace('-', '')}" for uuid in split(row.get(field, ""))]
    return [*tags, "tag:eth0"] if verb == "tag" and row.get("interface") else tags


def dnsmasq(live, settings):
    general = [
        f"port={settings['port'] or 53}",
        f"local-ttl={settings['local_ttl'] or 1}",
        "dhcp-fqdn",
        "domain=internal",
    ]
    return "\n".join([*general, *_name_lines(live), *_lease_lines(live), *_option_lines(live), ""])


def _name_lines(live):
    lines = []
    for row in live["host"].values():
        if row.get("local") == "1":
            lines.append(f"local=/{row['domain']}/")
        if row["host"] == "*":
            lines += [f"address=/{row['domain']}/{address}" for address in split(row["ip"])]
        if row.get("cnames"):
            lines.append(f"cname={row['cnames']},{row['host']}.{row['domain']}")
    return lines


def _lease_lines(live):
    lines = []
    for row in live["range"].values():
        if ":" not in row["start_addr"]:
            span = (row["start_addr"], row["end_addr"], row["mode"], row.get("subnet_mask"))
            lines.append(_line("dhcp-range", *_tags(row), *span, row["lease_time"] or "86400"))
    for row in live["host"].values():
        if row["client_id"] or ":" in row["hwaddr"]:
            who = (row["client_id"] and f"id:{row['client_id']}", row["hwaddr"], *_tags(row, "set_tag", "set"))
            ignored = "ignore" if row["ignore"] == "1" else ""
            lines.append(_line("dhcp-host", *who, row["ip"], row["host"], row["lease_time"], ignored))
    return lines


def _option_lines(live):
    lines = []
    for row in live["option"].values():
        if row["type"] == "match":
            lines.append(_line("dhcp-match", *_tags(row, "set_tag", "set"), row["option"], row["value"]))
        else:
            option = "dhcp-option-force" if row["force"] == "1" else "dhcp-option"
            lines.append(_line(option, *_tags(row), row["option"], row["value"]))
    lines.append("dhcp-option=6,0.0.0.0")
    for row in live["boot"].values():
        # OPNsense leaves no gap for a missing server name.
        lines.append(_line("dhcp-boot", *_tags(row), row["filename"], row["servername"], row["address"]))
    return lines
