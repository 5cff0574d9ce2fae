"""The options of the OPNsense modules."""

from typing import Annotated

from ..._core.argument_spec import Option
from ..._core.options import CommonOptions, TlsOptions
from ..._dhcp.options import DhcpServerArguments
from ..._dns.options import RouterDnsOptions


class OpnSenseSessionOptions(CommonOptions, TlsOptions):
    """The options of every OPNsense module."""

    url: Annotated[str, Option("The base URL of the router's web interface, such as V(https://router.example.com).")]
    api_key: Annotated[str, Option("The API key of an OPNsense user who may change the service.", no_log=True)]
    api_secret: Annotated[str, Option("The secret that OPNsense issued together with O(api_key).", no_log=True)]


class OpnSenseDhcpOptions(OpnSenseSessionOptions, DhcpServerArguments):
    """All options of opnsense_reservations."""


class OpnSenseDnsOptions(OpnSenseSessionOptions, RouterDnsOptions):
    """All options of opnsense_records."""
