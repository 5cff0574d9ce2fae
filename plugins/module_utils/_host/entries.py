"""TEMPORARY: the whole file."""

from .dhcp.state import DhcpState

DhcpEntry = DhcpState  # TEMPORARY
