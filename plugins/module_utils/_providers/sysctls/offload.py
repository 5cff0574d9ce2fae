"""TEMPORARY: the whole file."""

from .provider import SysctlsProvider

Kernel = SysctlsProvider  # TEMPORARY
