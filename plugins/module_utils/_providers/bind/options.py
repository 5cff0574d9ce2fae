"""The options of bind_records."""

from typing import Annotated, Optional

from ..._core.argument_spec import Option
from ..._dns.options import HostDnsOptions


class BindOptions(HostDnsOptions):
    view: Annotated[
        Optional[str],
        Option(
            "The view to publish in, such as V(internal). A BIND that has views needs it, and any other refuses it.",
            version_added="0.2.0",
        ),
    ]
