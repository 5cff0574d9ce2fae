"""Merges our options, clouds.yaml and the environment into the SDK's settings.

The OpenShift installer reads the same file and variables with another library, gophercloud. Where the SDK differs
from it, in choosing the region and in recognising an application credential, this file follows the installer.
"""

from __future__ import annotations

import os
import re
import warnings
from typing import Any, NamedTuple

from ..._core.checks import openstack, openstack_session
from ..._core.findings import FindingError
from .options import OpenStackCloudOptions

# The parts of the SDK's errors that are safe to show. A YAML error's text would quote the password.
SAFE_TO_SHOW = re.compile(
    r"(?:not given|required for auth plugin \w+): .*|[\w ]+ was not found"
    r"|unexpected keyword argument '\w+'|Region \S+ is not a valid region name"
)
APPLICATION_CREDENTIAL, SECRET = "v3applicationcredential", "application_credential_secret"
# Keystone refuses an application credential that comes with a scope, and the SDK one that comes with another login.
SCOPE_PREFIXES = ("project_", "tenant_", "domain_", "default_domain", "system_scope", "trust_id")
LOGIN_KEYS = (
    *("password", "passcode", "token", "auth_token", "access_token", "identity_provider", "identity_provider_url"),
    *("protocol", "client_id", "client_secret", "discovery_endpoint", "access_token_endpoint", "openid_scope"),
)
Entry = dict[str, Any]  # one cloud of clouds.yaml. The SDK makes one from the OS_* variables too


class OpenStackSettings(NamedTuple):
    sdk: Any  # its CloudRegion
    region: str | None  # None if nothing chooses one
    project: str | None  # the id or name that was given beside an application credential, which has its own project


def load_settings(config_class: Any, params: OpenStackCloudOptions, name: str) -> OpenStackSettings:
    """Return the settings for a session. `name` is what findings call the cloud."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _load(config_class(), params, name)
    except FindingError:
        raise
    except Exception as error:  # the SDK raises many kinds
        shown = SAFE_TO_SHOW.search(str(error))
        reason = shown[0] if shown else type(error).__name__
        raise FindingError(openstack.CREDENTIALS_UNUSABLE.about(name, reason=reason)) from None


def _load(config: Any, params: OpenStackCloudOptions, name: str) -> OpenStackSettings:
    entries = config.cloud_config["clouds"]
    if params["cloud"] and params["cloud"] not in entries:
        known = sorted(set(entries) - {"defaults"})
        raise FindingError(openstack.UNKNOWN_CLOUD.about(params["cloud"], known=known or ["none"]))
    entry = entries.get(params["cloud"] or config.default_cloud, {})

    auth: Entry = {key: value for key, value in (params["auth"] or {}).items() if value is not None}
    auth_type, region_of_credentials = auth.pop("auth_type", None), auth.pop("region_name", None)
    region = _choose_region(params.get("region") or region_of_credentials, entry, name)
    if region and "region_name" in entry:
        entry["region_name"] = region  # the SDK refuses any region but the entry's

    project = None
    if auth_type == APPLICATION_CREDENTIAL or (not auth_type and _has_application_credential(auth, entry)):
        auth_type = APPLICATION_CREDENTIAL
        project = _project_in(auth) or _project_in(entry.get("auth", {}))
        for mapping in (auth, entry, entry.get("auth", {})):
            _remove_scope_and_other_logins(mapping)

    options = {
        "auth": auth or None,
        "auth_type": auth_type,
        "region_name": region,
        "verify": params["validate_certs"],
        "cacert": params["ca_path"],
    }
    given = {key: value for key, value in options.items() if value is not None}
    return OpenStackSettings(config.get_one(params["cloud"], **given), region, project)


def _choose_region(stated: str | None, entry: Entry, name: str) -> str | None:
    """Return the stated region, else the entry's, else that of OS_REGION_NAME, else the only one the entry lists."""
    named = entry.get("region_name") or []
    if isinstance(named, str):
        named = named.split(",")  # several are an old spelling of `regions`
    listed = [each["name"] if isinstance(each, dict) else each for each in entry.get("regions") or ()]
    region = stated or (named[0] if len(named) == 1 else os.environ.get("OS_REGION_NAME"))
    if region:
        if listed and region not in listed:
            raise FindingError(openstack_session.REGION_NOT_LISTED.about(name, region=region, known=listed))
        return str(region)
    choices = listed or named
    if len(choices) > 1:
        raise FindingError(openstack_session.REGION_NOT_CHOSEN.about(name, known=choices))
    return str(choices[0]) if choices else None


def _has_application_credential(auth: Entry, entry: Entry) -> bool:
    """Return True if we were given one, or if the entry has one and nobody gives a password."""
    merged = {**entry, **entry.get("auth", {}), **auth}
    return SECRET in auth or (SECRET in merged and "password" not in merged)


def _project_in(auth: Entry) -> str | None:
    return auth.get("project_id") or auth.get("project_name")


def _remove_scope_and_other_logins(mapping: Entry) -> None:
    for key in list(mapping):
        if key in LOGIN_KEYS or key.startswith(SCOPE_PREFIXES):
            del mapping[key]
