"""Test doubles of pfSense's REST API package and of OPNsense, written after their makers' source.

tests/integration/providers/test_router_doubles.py lists the behaviours that were read in that source. Each double keeps
what is stored apart from what is active, and writes the text that its router would give its daemons.
"""

from .base import KEY, SECRET
from .opnsense import OpnSense
from .pfsense import PfSense

__all__ = ["KEY", "SECRET", "OpnSense", "PfSense"]
