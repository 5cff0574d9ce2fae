"""The options of powerdns_records."""

from typing import Annotated

from ..._core.argument_spec import Option
from ..._core.options import TlsOptions
from ..._dns.options import ZoneOptions


class PowerDnsOptions(ZoneOptions, TlsOptions):
    url: Annotated[
        str,
        Option(
            "The base URL of the PowerDNS API, such as V(https://dns.example.com). PowerDNS itself speaks only plain "
            "HTTP, which needs O(validate_certs=false) unless the URL is on loopback."
        ),
    ]
    api_key: Annotated[str, Option("The key that the server has as C(api-key) in its configuration.", no_log=True)]
