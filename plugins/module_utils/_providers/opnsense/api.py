"""The client of OPNsense's API."""

from __future__ import annotations

from collections.abc import Mapping

from ..._core.findings import FindingError
from ..._core.rest import Json
from .._router.api import RouterApi

PRIVILEGES = {
    "kea": "`Services: DHCP: Kea(v4)` (page-dhcp-kea-v4)",
    "dnsmasq": "`Services: Dnsmasq DNS/DHCP: Settings` (page-services-dnsforwarder)",
    "unbound": "`Services: Unbound` (page-services-unbound)",
}
Fields = dict[str, str]


def fields_in(form: Mapping[str, Json]) -> Fields:
    """A `get` nests its fields, and gives a choice or a list as all its options. This spells them as a search does."""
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
    form: dict[str, Json] = {}
    for key, value in fields.items():
        outer, __, inner = key.partition(".")
        if key == "uuid" or key.startswith("%"):  # of a row that was read: its id, and labels
            continue
        if inner:
            form.setdefault(outer, {})[inner] = value
        else:
            form[key] = value
    return form


def values_in(field: str) -> list[str]:
    return [value.strip() for value in field.split(",") if value.strip()]


class OpnSenseApi(RouterApi):
    login_fix = "correct the key and its secret in day0_credentials"
    missing_fix = "correct the URL, or upgrade OPNsense"

    def privilege_for(self, method: str, path: str) -> str:
        privilege = PRIVILEGES[path.split("/")[1]]
        return f"{privilege}, or on 24.7.0 `All pages`" if path.startswith("/kea/service/") else privilege

    def search(self, path: str) -> list[Fields]:
        """`path` has a place for the verb."""
        return list(self.json("GET", path.format("search"), rowCount=-1)["rows"])

    def form(self, path: str) -> Fields:
        """Without an id it is a blank row, which shows the fields of this release. It ignores others in silence."""
        (form,) = self.json("GET", path).values()
        return fields_in(form)

    def post(self, path: str, body: object) -> Json:
        """A failure comes with status 200."""
        answer = self.json("POST", path, body)
        if answer.get("result", answer.get("status", "")).lower() not in ("saved", "deleted", "not found", "ok"):
            message = f"{path} failed: {answer.get('validations') or answer}"
            raise FindingError("platform.api", self.url, message, "remove the cause, then run again")
        return answer
