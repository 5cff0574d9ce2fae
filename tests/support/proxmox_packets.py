"""What Proxmox's firewall does to a new connection, judged from its API. Shares no code with the providers."""

from ipaddress import ip_address, ip_network

from doubles.proxmox_guests import mac_in, parts_of

MANAGEMENT_PORTS = (8006, 22, 3128, *range(5900, 6000), *range(60000, 60051))
LOCAL_NETWORK = "10.9.0.0/24"  # the hosts' own


class Packets:
    def __init__(self, api):
        self.api = api

    def _options(self, top):
        return self.api("GET", f"{top}/firewall/options")

    def _ipset(self, top, name):
        if name not in [ipset["name"] for ipset in self.api("GET", f"{top}/firewall/ipset")]:
            return None
        return [entry["cidr"] for entry in self.api("GET", f"{top}/firewall/ipset/{name}")]

    def _matches(self, rule, source, protocol, port):
        sender = rule.get("source")
        ranges = self._ipset("/cluster", sender.rpartition("/")[2].lstrip("+")) if str(sender)[0] == "+" else [sender]
        spans = [span.split(":") for span in rule.get("dport", "0:65535").split(",")]
        return (
            rule.get("proto", protocol) == protocol
            and any(int(span[0]) <= port <= int(span[-1]) for span in spans)
            and (not sender or _is_in(source, ranges))
        )

    def _first_action(self, rules, direction, nic, *packet):
        for rule in rules:
            if not rule["enable"] or rule.get("errors") or rule.get("iface", nic) != nic:
                continue
            if rule["type"] == direction and self._matches(rule, *packet):
                return rule["action"]
            if rule["type"] == "group" and rule["action"] in self._groups():
                inner = self.api("GET", f"/cluster/firewall/groups/{rule['action']}")
                if action := self._first_action(inner, direction, nic, *packet):
                    return action
        return None

    def _groups(self):
        return [group["group"] for group in self.api("GET", "/cluster/firewall/groups")]

    def _filter_on(self, name, nic):
        """The guest's path, options and NIC, if all three switches are on."""
        guest = self.api.vm_paths()[name]
        options, parts = self._options(guest), parts_of(self.api("GET", f"{guest}/config", current=1)[nic])
        is_on = self._options("/cluster").get("enable") and options.get("enable") and parts.get("firewall") == "1"
        return (guest, options, parts) if is_on else None

    def enters(self, name, source, port=0, protocol="tcp", nic="net0"):
        if not (found := self._filter_on(name, nic)):
            return True
        guest, options, _ = found
        if (protocol, port) == ("udp", 68) and options.get("dhcp", 1):
            return True
        action = self._first_action(self.api("GET", f"{guest}/firewall/rules"), "in", nic, source, protocol, port)
        return (action or options.get("policy_in", "DROP")) == "ACCEPT"

    def leaves(self, name, source, port=443, nic="net0", mac=None):
        if not (found := self._filter_on(name, nic)):
            return True
        guest, options, parts = found
        if mac not in (None, mac_in(parts)) and options.get("macfilter", 1):
            return False
        listed = self._ipset(guest, f"ipfilter-{nic}")
        own = [parts[key].partition("/")[0] for key in ("ip", "ip6") if "/" in parts.get(key, "")]
        host = "/".join(guest.split("/")[:3])
        if listed is None or not self._options(host).get("nftables"):  # that back end adds nothing to an explicit set
            own.append(link_local(mac_in(parts)))
        if (options.get("ipfilter") or listed is not None) and not _is_in(source, [*own, *(listed or ())]):
            return False
        action = self._first_action(self.api("GET", f"{guest}/firewall/rules"), "out", nic, source, "tcp", port)
        return (action or options.get("policy_out", "ACCEPT")) == "ACCEPT"

    def enters_host(self, host, source, port, protocol="tcp"):
        datacenter = self._options("/cluster")
        if not datacenter.get("enable") or not self._options(f"/nodes/{host}").get("enable", 1):
            return True
        rules = [*self.api("GET", f"/nodes/{host}/firewall/rules"), *self.api("GET", "/cluster/firewall/rules")]
        if action := self._first_action(rules, "in", None, source, protocol, port):
            return action == "ACCEPT"
        managers = [LOCAL_NETWORK, *(self._ipset("/cluster", "management") or ())]
        manages = protocol == "tcp" and port in MANAGEMENT_PORTS and _is_in(source, managers)
        return manages or datacenter.get("policy_in") == "ACCEPT"


def link_local(mac):
    a, b, c, d, e, f = mac.split(":")
    return f"fe80::{int(a, 16) ^ 2:x}{b}:{c}ff:fe{d}:{e}{f}"


def _is_in(address, ranges):
    return any(ip_address(address) in ip_network(cidr) for cidr in ranges)
