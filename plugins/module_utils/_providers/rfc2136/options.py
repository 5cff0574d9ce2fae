"""The options of rfc2136_records."""

from typing import Annotated, Literal, Optional, TypedDict

from ..._core.argument_spec import Option
from ..._dns.options import ZoneOptions


class Rfc2136CredentialOptions(TypedDict):
    """What signs the updates: a TSIG key, or a Kerberos account."""

    key_name: Annotated[
        Optional[str], Option("The name of the TSIG key that signs the updates, as the server knows it.", no_log=False)
    ]
    key_secret: Annotated[
        Optional[str], Option("The secret of the TSIG key, in base64. It is needed with O(key_name).", no_log=True)
    ]
    key_algorithm: Annotated[
        Literal["hmac-md5", "hmac-sha1", "hmac-sha224", "hmac-sha256", "hmac-sha384", "hmac-sha512"],
        Option(
            "The algorithm of the TSIG key. It must be the one that the server has for this key.", default="hmac-sha256"
        ),
    ]
    principal: Annotated[
        Optional[str],
        Option(
            [
                "The Kerberos account that signs the updates in the place of a TSIG key, such as "
                "V(day0@AD.EXAMPLE.COM).",
                "With neither O(password) nor O(keytab), its ticket must be in the user's cache, as after C(kinit). "
                "That cache is never written to.",
            ],
            version_added="0.2.0",
        ),
    ]
    password: Annotated[Optional[str], Option("The password of O(principal).", no_log=True, version_added="0.2.0")]
    keytab: Annotated[
        Optional[str],
        Option(
            "The path of a keytab that holds the keys of O(principal), in the place of O(password).",
            no_log=False,
            is_path=True,
            version_added="0.2.0",
        ),
    ]


class Rfc2136Options(ZoneOptions, Rfc2136CredentialOptions):
    address: Annotated[
        str, Option("The address or name of the zones' primary DNS server, or of one domain controller.")
    ]
    port: Annotated[int, Option("The TCP port on which that server takes queries and updates.", default=53)]
