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
            "if that is refused, bare. If it is given, no other credentials are used.",
            no_log=True,
        ),
    ]
    client_id: Annotated[
        Optional[str],
        Option(
            "The client ID of a Red Hat service account. The module exchanges it and O(client_secret) for an access "
            "token at O(token_url), and does not use O(offline_token).",
            version_added="0.3.0",
        ),
    ]
    client_secret: Annotated[
        Optional[str], Option("The secret of the service account O(client_id).", no_log=True, version_added="0.3.0")
    ]
    offline_token: Annotated[
        Optional[str],
        Option(
            "A long-lived offline token, which the module exchanges for an access token at O(token_url). Red Hat has "
            "deprecated these in favour of service accounts.",
            no_log=True,
        ),
    ]
    token_url: Annotated[
        str,
        Option(
            "The URL of the single sign-on endpoint that gives an access token for O(client_id) or O(offline_token).",
            default="https://sso.redhat.com/auth/realms/redhat-external/protocol/openid-connect/token",
            no_log=False,
        ),
    ]
