"""The options of assisted_cluster."""

from typing import Annotated, Optional

from ..._core.argument_spec import Option
from ..._core.options import ManifestsArguments, ManifestsOptions, TlsOptions


class AssistedArguments(ManifestsArguments):
    network_type: Annotated[
        Optional[str], Option("The C(networkType) to put into the cluster's install-config, such as V(antrea).")
    ]


class AssistedOptions(ManifestsOptions, TlsOptions, AssistedArguments):
    url: Annotated[
        str, Option("The base URL of the Assisted Installer's service, such as V(https://assisted.example.com).")
    ]
    cluster_id: Annotated[str, Option("The UUID that the Assisted Installer gave the cluster.")]
    token: Annotated[
        Optional[str],
        Option(
            "An access token for the service, or the agent installer's user token. It is sent after C(Bearer), and "
            "if that is refused, bare. If it is given, O(offline_token) is not used.",
            no_log=True,
        ),
    ]
    offline_token: Annotated[
        Optional[str],
        Option(
            "A long-lived offline token, which the module exchanges for an access token at O(token_url).", no_log=True
        ),
    ]
    token_url: Annotated[
        str,
        Option(
            "The URL of the single sign-on endpoint that exchanges O(offline_token) for an access token.",
            default="https://sso.redhat.com/auth/realms/redhat-external/protocol/openid-connect/token",
            no_log=False,
        ),
    ]
