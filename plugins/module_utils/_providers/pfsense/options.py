"""The options of the pfSense modules."""

from typing import Annotated

from ..._core.argument_spec import Option
from ..._core.options import CommonOptions, TlsOptions
from ..._dhcp.options import DhcpArguments
from ..._dns.options import RouterDnsOptions


class PfSenseSessionOptions(CommonOptions, TlsOptions):
    """The options of every pfSense module."""

    url: Annotated[str, Option("The base URL of the router's web interface, such as V(https://router.example.com).")]
    api_key: Annotated[
        str,
        Option(
            "A key of pfSense's REST API package, 2.1.0 or later, with C(KeyAuth) among its authentication methods.",
            no_log=True,
        ),
    ]


class PfSenseDhcpOptions(PfSenseSessionOptions, DhcpArguments):
    """All options of pfsense_reservations."""


class PfSenseDnsOptions(PfSenseSessionOptions, RouterDnsOptions):
    """All options of pfsense_records."""
