"""Doubles of pfSense's REST API package and of OPNsense, after their makers' source. servers/test_router_doubles.py
holds them to it.

Each keeps what is stored apart from what is in force, and writes the text that its router would give its daemons.
"""

from .base import KEY, SECRET
from .opnsense import OpnSense
from .pfsense import PfSense

__all__ = ["KEY", "SECRET", "OpnSense", "PfSense"]
