"""What the test doubles of both routers have in common."""

import copy
import re
from ipaddress import ip_address, ip_network

from ..server import Double

KEY, SECRET = "router-canary-key", "router-canary-secret"


def address_type(address):
    return "AAAA" if ":" in address else "A"


def lies_in(address, cidr):
    return bool(address) and ip_address(address) in ip_network(cidr)


class Router(Double):
    """A router's API. Writes go to `stored`, and `apply` copies that to `live`, which its daemons would use."""

    def __init__(self, stored):
        super().__init__()
        self.stored, self.live, self.applies = stored, copy.deepcopy(stored), 0
        self.chokes_on = None  # a text that stops both daemons if it is in the active configuration
        self.after_apply = lambda: None
        self.privileges = None  # of the key's user; None: all
        self.registers_mappings = False  # Unbound's `regdhcpstatic`

    @property
    def section(self):
        return {"provider": next(iter(self.credentials)), **self.connection}

    def apply(self, *parts):
        self.applies += 1
        self.live |= copy.deepcopy({part: self.stored[part] for part in parts or self.stored})
        self.after_apply()

    def is_running(self, daemon):
        if self.chokes_on and self.chokes_on in str(self.live):
            return False
        # Unbound does not start with a name below a redirect zone.
        text = self.unbound() if daemon == "unbound" else ""
        zones = re.findall(r'local-zone: "(\S+?)\.?" redirect', text)
        names = [name for name in re.findall(r"local-data: .(\S+?)\.? ", text) if name not in zones]
        return not any(name.endswith(f".{zone}") for name in names for zone in zones)

    def pointers(self, address):
        """Return the names in the PTR records that Unbound would have for an address."""
        return list(dict.fromkeys(re.findall(rf'local-data-ptr: "{re.escape(address)} (\S+)"', self.unbound())))
