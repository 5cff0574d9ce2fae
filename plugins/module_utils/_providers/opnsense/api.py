"""The client of OPNsense's API."""

from __future__ import annotations

from collections.abc import Mapping

from ..._core.checks import opnsense
from ..._core.findings import FindingError
from ..._core.rest import Json
from .._router.api import MissingPrivilegeError, RouterApi

PRIVILEGES = {
    "kea": "`Services: DHCP: Kea(v4)` (page-dhcp-kea-v4)",
    "dnsmasq": "`Services: Dnsmasq DNS/DHCP: Settings` (page-services-dnsforwarder)",
    "unbound": "`Services: Unbound` (page-services-unbound)",
}
SUCCESSES = ("saved", "deleted", "not found", "ok")
Fields = dict[str, str]  # a row or a page of settings, with dotted names for nested fields


def fields_in(form: Mapping[str, Json]) -> Fields:
    """Flatten the response to a `get` into the form that a search has.

    A `get` nests its fields, and gives a choice or a list as all of its options, each with `selected`.
    """
    fields = {}
    for key, value in form.items():
        if not isinstance(value, (dict, list)):
            fields[key] = value
            continue
        # PHP sends an empty mapping, or one with keys from 0, as a list.
        options = value if isinstance(value, dict) else {str(index): each for index, each in enumerate(value)}
        if all(isinstance(option, dict) and "selected" in option for option in options.values()):
            fields[key] = ",".join(name for name, option in options.items() if option["selected"])
        else:
            fields |= {f"{key}.{inner}": text for inner, text in fields_in(options).items()}
    return fields


def as_form(fields: Fields) -> dict[str, Json]:
    """Nest the fields again, as a write takes them."""
    form: dict[str, Json] = {}
    for key, value in fields.items():
        if key == "uuid" or key.startswith("%"):  # a row that was read also has its id, and labels
            continue
        outer, __, inner = key.partition(".")
        if inner:
            form.setdefault(outer, {})[inner] = value
        else:
            form[key] = value
    return form


def values_in(field: str) -> list[str]:
    """Split a field that holds a list."""
    return [value.strip() for value in field.split(",") if value.strip()]


class OpnSenseApi(RouterApi):
    key_refused = opnsense.KEY_REFUSED
    path_missing = opnsense.PATH_MISSING

    def privilege_for(self, method: str, path: str) -> str:
        return PRIVILEGES[path.split("/")[1]]

    def refused(self, method: str, path: str, status: int, reason: str) -> FindingError:
        if status == 403 and path.startswith("/kea/service/"):
            privilege = self.privilege_for(method, path)
            return MissingPrivilegeError(
                opnsense.KEA_SERVICE_PRIVILEGE_MISSING.about(self.url, method=method, path=path, privilege=privilege)
            )
        return super().refused(method, path, status, reason)

    def search(self, path: str) -> list[Fields]:
        """Return every row of a table. `path` has `{}` in the place of the verb."""
        return list(self.json("GET", path.format("search"), rowCount=-1)["rows"])

    def form(self, path: str) -> Fields:
        """Return a row or a page of settings.

        Without an id, the path gives a blank row. That shows which fields this release has, which matters because a
        write ignores any other field without an error.
        """
        (form,) = self.json("GET", path).values()
        return fields_in(form)

    def post(self, path: str, body: object) -> Json:
        """Send a write, and raise an error if it failed. OPNsense reports a failure with status 200."""
        response = self.json("POST", path, body)
        if response.get("result", response.get("status", "")).lower() not in SUCCESSES:
            reason = str(response.get("validations") or response)
            raise FindingError(opnsense.WRITE_REJECTED.about(self.url, path=path, reason=reason))
        return response
