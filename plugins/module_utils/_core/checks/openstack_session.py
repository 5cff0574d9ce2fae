"""Checks on the region and the application credential of a session with OpenStack."""

from __future__ import annotations

from ..findings import Check, CheckClass

REGION_NOT_CHOSEN = Check(
    "platform.region",
    CheckClass.ERROR,
    "No region of {subjects} is chosen, and there are several: {known}.",
    "Set `platform.region`, or OS_REGION_NAME, to the region of the cluster.",
)
REGION_NOT_LISTED = Check(
    "platform.region",
    CheckClass.ERROR,
    "The file clouds.yaml does not list the region {region} for {subjects} (it lists: {known}).",
    "Correct `platform.region` or OS_REGION_NAME, or add the region to `regions` in clouds.yaml.",
)
SERVICE_IN_OTHER_REGIONS = Check(
    "platform.region",
    CheckClass.ERROR,
    "The service catalogue of {subjects} has no `{service}` service in the region {region} (it has one in: {known}).",
    "Correct `platform.region`, `region_name` in clouds.yaml, or OS_REGION_NAME.",
)
APPLICATION_CREDENTIAL_REFUSED = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "Keystone at {url} refused the credentials for {subjects}, which are an application credential.",
    "Check `auth_url`, the credential's id and secret, and that it has not expired.",
)
APPLICATION_CREDENTIAL_OF_OTHER_PROJECT = Check(
    "platform.credentials",
    CheckClass.ERROR,
    "The application credential for {subjects} belongs to the project {project}, and the settings name {stated}.",
    "Use an application credential of that project, or correct the project's name.",
)
