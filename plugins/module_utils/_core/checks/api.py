"""Checks on the connection to any provider's API: libraries, TLS, credentials and HTTP errors."""

from __future__ import annotations

from ..findings import Check, CheckClass

LIBRARY_MISSING = Check(
    "platform.library",
    CheckClass.ERROR,
    "The Python library {subjects} is not installed for {python}.",
    "Run `{python} -m pip install {subjects}`.",
)
LIBRARY_TOO_OLD = Check(
    "platform.library",
    CheckClass.ERROR,
    "The Python library {subjects} is installed for {python} in version {installed}, but {needed} or later is needed.",
    "Run `{python} -m pip install '{subjects}>={needed}'`. If the system manages that Python, install Ansible and the "
    "library in a virtual environment.",
)
CA_FILE_UNREADABLE = Check(
    "platform.certificate",
    CheckClass.ERROR,
    "The CA file {subjects} is missing or unreadable.",
    "Copy the CA's certificate there in PEM format, or correct the path.",
)
CLIENT_CERTIFICATE_UNREADABLE = Check(
    "platform.certificate",
    CheckClass.ERROR,
    "The client certificate {subjects} or its key is missing or unreadable.",
    "Correct the paths of the certificate and its key.",
)
CERTIFICATE_NOT_TRUSTED = Check(
    "platform.certificate",
    CheckClass.ERROR,
    "The certificate of {subjects} is not trusted ({reason}).",
    "Set `ca_path` to the certificate of its CA, and use a name that the server's certificate holds.",
)
PLAIN_HTTP = Check(
    "platform.cleartext",
    CheckClass.ERROR,
    "The URL {subjects} is plain HTTP, so the credentials would cross the network unencrypted.",
    "Use an https:// URL. To accept plain HTTP, set `validate_certs: false` for this provider.",
)
PLAIN_HTTP_THROUGH_PROXY = Check(
    "platform.cleartext",
    CheckClass.ERROR,
    "The URL {subjects} is plain HTTP through a proxy, so the credentials would cross the network unencrypted.",
    "Add this host to no_proxy, so that its requests do not go through the HTTP proxy.",
)
REDIRECT_TO_OTHER_SERVER = Check(
    "platform.redirect",
    CheckClass.ERROR,
    "The server {subjects} redirects to {target}, and credentials are only sent to the server that you name.",
    "If {target} is the right server, use its URL.",
)
CREDENTIALS_MALFORMED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The credentials for {product} at {subjects} hold a line break or start with a space.",
    "Correct them in day0_credentials.",
)
CREDENTIALS_REFUSED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "{product} at {subjects} refused the credentials ({status}).",
    "Correct them in day0_credentials.",
)
UNREACHABLE = Check(
    "platform.unreachable",
    CheckClass.ERROR,
    "{product} at {subjects} cannot be reached ({cause}).",
    "Check the URL and the network path to it, then run again.",
)
NOT_THIS_API = Check(
    "platform.api",
    CheckClass.ERROR,
    "The server at {subjects} does not answer as the API of {product}.",
    "Correct the URL.",
)
REQUEST_FAILED = Check(
    "platform.api",
    CheckClass.ERROR,
    "The API at {subjects} answered {method} {path} with {status}: {reason}.",
    "Remove the cause, then run again.",
)
