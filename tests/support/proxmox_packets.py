"""Works out from Proxmox's API what its firewall does to a new connection. Shares no code with the providers."""

from ipaddress import ip_address, ip_network

from doubles.proxmox_guests import mac_in, parts_of

MANAGEMENT_PORTS = (8006, 22, 3128, *range(5900, 6000), *range(60000, 60051))
LOCAL_NETWORK = "10.9.0.0/24"  # the hosts' own


class Packets:
    """A model of the firewall. A guest is given by its name, and each method returns True if the packet passes."""

    def __init__(self, api):
        self.api = api

    def enters(self, name, source, port=0, protocol="tcp", nic="net0"):
        guest = self.api.vm_paths()[name]
        if not self._is_filtered(guest, nic):
            return True
        options = self._options(guest)
        if (protocol, port) == ("udp", 68) and options.get("dhcp", 1):
            return True
        action = self._first_action(self._rules(guest), "in", nic, source, protocol, port)
        return (action or options.get("policy_in", "DROP")) == "ACCEPT"

    def leaves(self, name, source, port=443, nic="net0", mac=None):
        guest = self.api.vm_paths()[name]
        if not self._is_filtered(guest, nic):
            return True
        options = self._options(guest)
        if mac not in (None, mac_in(self._nic(guest, nic))) and options.get("macfilter", 1):
            return False
        if not self._passes_ip_filter(guest, nic, source):
            return False
        action = self._first_action(self._rules(guest), "out", nic, source, "tcp", port)
        return (action or options.get("policy_out", "ACCEPT")) == "ACCEPT"

    def enters_host(self, host, source, port, protocol="tcp"):
        datacenter = self._options("/cluster")
        if not datacenter.get("enable") or not self._options(f"/nodes/{host}").get("enable", 1):
            return True
        rules = [*self._rules(f"/nodes/{host}"), *self._rules("/cluster")]
        action = self._first_action(rules, "in", None, source, protocol, port)
        if action:
            return action == "ACCEPT"
        administrators = [LOCAL_NETWORK, *(self._ipset("/cluster", "management") or ())]
        is_management = protocol == "tcp" and port in MANAGEMENT_PORTS and _is_in(source, administrators)
        return is_management or datacenter.get("policy_in") == "ACCEPT"

    def guards_kubelet(self, name):
        """Return True if a master reaches this node's kubelet, and a machine outside the cluster does not."""
        return self.enters(name, "10.0.0.10", 10250) and not self.enters(name, "10.0.0.99", 10250)

    def _options(self, parent):
        return self.api("GET", f"{parent}/firewall/options")

    def _rules(self, parent):
        return self.api("GET", f"{parent}/firewall/rules")

    def _nic(self, guest, nic):
        return parts_of(self.api("GET", f"{guest}/config", current=1)[nic])

    def _ipset(self, parent, name):
        """Return an ipset's CIDRs, or None if it does not exist."""
        if name not in [ipset["name"] for ipset in self.api("GET", f"{parent}/firewall/ipset")]:
            return None
        return [entry["cidr"] for entry in self.api("GET", f"{parent}/firewall/ipset/{name}")]

    def _is_filtered(self, guest, nic):
        """Return True if the firewall is on for the datacenter, the guest and the NIC."""
        is_enabled = self._options("/cluster").get("enable") and self._options(guest).get("enable")
        return is_enabled and self._nic(guest, nic).get("firewall") == "1"

    def _passes_ip_filter(self, guest, nic, source):
        listed = self._ipset(guest, f"ipfilter-{nic}")
        if listed is None and not self._options(guest).get("ipfilter"):
            return True
        parts = self._nic(guest, nic)
        own = [parts[key].partition("/")[0] for key in ("ip", "ip6") if "/" in parts.get(key, "")]
        host = "/".join(guest.split("/")[:3])
        if listed is None or not self._options(host).get("nftables"):  # that back end adds nothing to an explicit set
            own.append(link_local(mac_in(parts)))
        return _is_in(source, [*own, *(listed or ())])

    def _first_action(self, rules, direction, nic, *packet):
        for rule in rules:
            if not rule["enable"] or rule.get("errors") or rule.get("iface", nic) != nic:
                continue
            if rule["type"] == direction and self._matches(rule, *packet):
                return rule["action"]
            if rule["type"] == "group" and rule["action"] in self._groups():
                group_rules = self.api("GET", f"/cluster/firewall/groups/{rule['action']}")
                action = self._first_action(group_rules, direction, nic, *packet)
                if action:
                    return action
        return None

    def _groups(self):
        return [group["group"] for group in self.api("GET", "/cluster/firewall/groups")]

    def _matches(self, rule, source, protocol, port):
        port_ranges = [ports.split(":") for ports in rule.get("dport", "0:65535").split(",")]
        if rule.get("proto", protocol) != protocol:
            return False
        if not any(int(ends[0]) <= port <= int(ends[-1]) for ends in port_ranges):
            return False
        if not rule.get("source"):
            return True
        if rule["source"].startswith("+"):
            return _is_in(source, self._ipset("/cluster", rule["source"].rpartition("/")[2].lstrip("+")))
        return _is_in(source, [rule["source"]])


def link_local(mac):
    """Return the IPv6 link-local address that is made from a MAC."""
    a, b, c, d, e, f = mac.split(":")
    return f"fe80::{int(a, 16) ^ 2:x}{b}:{c}ff:fe{d}:{e}{f}"


def _is_in(address, ranges):
    return any(ip_address(address) in ip_network(cidr) for cidr in ranges)
