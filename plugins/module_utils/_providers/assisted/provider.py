"""Manifests and a third-party network type, in a cluster of the Assisted Installer."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator
from typing import TypedDict
from urllib.parse import quote, urlencode

from ..._core.arguments import COMMON, TLS, CommonArguments, flag, text
from ..._core.changes import AnyItem, Changes, UntypedItem
from ..._core.concurrency import READS_AT_ONCE, concurrently
from ..._core.findings import FindingError, warning
from ..._core.provider import Provider
from ..._core.rest import Json, Rest
from ..._core.tls import TlsOptions
from ..._host import files

MANIFEST, NETWORK_TYPE = "manifest", "networkType"
BEFORE_INSTALL = ("pending-for-input", "insufficient", "ready")
IN_MANIFEST_NAMES = {"calico": ("calico", "tigera"), "ciscoaci": ("aci",)}  # default: the type itself
RED_HAT_SSO = "https://sso.redhat.com/auth/realms/redhat-external/protocol/openid-connect/token"


class AssistedArguments(TypedDict):
    manifests: dict[str, str]  # the text, by file name
    network_type: str | None
    installed: bool


class AssistedOptions(CommonArguments, TlsOptions, AssistedArguments):
    url: str
    cluster_id: str
    token: str | None
    offline_token: str | None
    token_url: str
    purpose: str


class Assisted(Provider):
    params: AssistedOptions
    section = "sysctls"
    arguments = {
        **COMMON,
        **TLS,
        "url": text(required=True),
        "cluster_id": text(required=True),
        "token": text(no_log=True),
        "offline_token": text(no_log=True),
        "token_url": text(default=RED_HAT_SSO, no_log=False),
        "manifests": {"type": "dict", "default": {}},
        "purpose": text(default="sysctls"),
        "network_type": text(),
        "installed": flag(),
    }

    def _token(self) -> str | None:
        params, token = self.params, self.params["token"]
        if params["offline_token"] and not token:
            grant = {
                "client_id": "cloud-services",
                "grant_type": "refresh_token",
                "refresh_token": params["offline_token"],
            }
            sso = Rest("single sign-on", params["token_url"], params, {}, secrets=[params["offline_token"]])
            answer = sso.send("POST", "", urlencode(grant), "application/x-www-form-urlencoded")
            token = sso.parse(answer)["access_token"]
        return token

    def _connect(self, authorization: str | None) -> Json:
        """Returns the cluster."""
        base = self.params["url"].partition("/api/assisted-install")[0].rstrip("/")
        url = f"{base}/api/assisted-install/v2/clusters/{quote(self.params['cluster_id'], safe='')}"
        headers = {"Authorization": authorization} if authorization else {}
        self.api = Rest("the Assisted Installer", url, self.params, headers)
        return self.api.json("GET", "")

    def _sign_in(self) -> Json:
        """Red Hat's service wants `Bearer`, and the agent installer's the bare token. Only asking tells them apart."""
        token = self._token()
        for authorization in (f"Bearer {token}", token) if token else (None,):
            try:
                return self._connect(authorization)
            except FindingError as refusal:
                if refusal.finding.code != "platform.credentials":
                    raise
        fix = "correct day0_credentials.assisted; a service that the multicluster engine runs takes no user's token"
        raise FindingError("platform.credentials", self.api.url, "the Assisted Installer refused the credentials", fix)

    def current_items(self) -> Iterator[AnyItem]:
        self.state = self._sign_in()
        theirs = f"{self.state.get('name')}.{self.state.get('base_dns_domain')}".lower()
        if theirs != self.cluster:
            raise self.refusal(
                "assisted", self.params["cluster_id"], f"this is the cluster {theirs}", "correct `assisted.cluster_id`"
            )
        self.overrides = json.loads(self.state.get("install_config_overrides") or "{}")
        # An override cannot carry a mark, so our manifests' marks say which one we set.
        claimed: list[str] = []
        self.delivered: dict[str, str] = {}
        for (folder, name), content in self._manifests().items():
            where = {"folder": folder, "file_name": name}
            purpose, *claims = (self.marker.note_in(files.first_comment(content)) or "foreign").split()
            if purpose == self.params["purpose"]:
                claimed += claims
                self.delivered[name] = content
                yield UntypedItem(MANIFEST, name, content, where)
            else:
                yield UntypedItem(MANIFEST, name, "\n", where, owned=False)
        current = self.overrides.get("networking", {}).get(NETWORK_TYPE)
        self.is_set_by_others = bool(current) and f"{NETWORK_TYPE}={current}" not in claimed
        if current:
            yield UntypedItem(NETWORK_TYPE, "override", current, owned=not self.is_set_by_others)

    def _manifests(self) -> dict[tuple[str, str], str]:
        """The text of each that could be ours, by folder and name."""

        def download(place: tuple[str, str]) -> str:
            return self.api.send("GET", "/manifests/files", folder=place[0], file_name=place[1])

        places, self.others_names = [], list[str]()
        for found in self.api.json("GET", "/manifests"):
            name = found["file_name"].rpartition("/")[2]
            if "day0" in name or name.startswith("cluster-network"):
                places.append((found["folder"], name))
            if "day0" not in name:
                self.others_names.append(name.lower())
        return concurrently(download, places, READS_AT_ONCE)

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        note, network_type = self.params["purpose"], self.params["network_type"]
        if network_type:
            self._warn_without_manifests_of(network_type)
            yield UntypedItem(NETWORK_TYPE, "override", network_type)
            if not self.is_set_by_others:
                note += f" {NETWORK_TYPE}={network_type}"
        marker = self.marker.with_note(note)
        wanted = {
            name: files.marked(marker, content.splitlines()) for name, content in self.params["manifests"].items()
        }
        if self.params["installed"] and self.state["status"] not in BEFORE_INSTALL:
            names = sorted({*wanted, *self.delivered})
            self.facts["undelivered_manifests"] = [
                name for name in names if wanted.get(name) != self.delivered.get(name)
            ]
            wanted = self.delivered
        for name, content in wanted.items():
            yield UntypedItem(MANIFEST, name, content)

    def _warn_without_manifests_of(self, network_type: str) -> None:
        """The installer waits for a third-party CNI's manifests, but is content with any, and so with ours."""
        words = IN_MANIFEST_NAMES.get(network_type.lower(), (network_type.lower(),))
        has_them = any(word in name for name in self.others_names for word in words)
        if not has_them and self.state["status"] in BEFORE_INSTALL:
            message = (
                f"no manifest there is named after {network_type}, and ours satisfy the installer's check for them"
            )
            fix = f"upload {network_type}'s own manifests before you start, or the nodes never become ready"
            self.findings.append(warning("network.cni_manifests", self.params["cluster_id"], message, fix))

    def review(self, changes: Changes) -> None:
        if changes and self.state["status"] not in BEFORE_INSTALL:
            message = f"the cluster is `{self.state['status']}`, and takes changes only before its install starts"
            fix = "reset it there, or remove the `assisted` section"
            if self.present:
                fix = "reset it there; if the cluster is installed already, set `phase: running`"
            self.fault("assisted", self.params["cluster_id"], message, fix)

    def apply(self, changes: Changes) -> None:
        # The override is out while no mark claims it, and in only once one does.
        if changes.of(NETWORK_TYPE, "update", "delete"):
            self._override(None)
        for change in changes.of(MANIFEST, "create", "update"):
            content = base64.b64encode(change.item.value.encode()).decode()
            if change.before:
                self.api.json("PATCH", "/manifests", {**change.found, "updated_content": content})
            else:
                self.api.json(
                    "POST", "/manifests", {"folder": "openshift", "file_name": change.item.name, "content": content}
                )
        if changes.of(NETWORK_TYPE, "create", "update"):
            self._override(self.params["network_type"])
        for change in changes.of(MANIFEST, "delete"):
            self.api.json("DELETE", "/manifests", **change.found)

    def _override(self, network_type: str | None) -> None:
        networking = {key: value for key, value in self.overrides.pop("networking", {}).items() if key != NETWORK_TYPE}
        if network_type:
            networking[NETWORK_TYPE] = network_type
        if networking:
            self.overrides["networking"] = networking
        self.api.json("PATCH", "/install-config", json.dumps(self.overrides))
