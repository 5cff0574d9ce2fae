"""Manifests and a third-party network type, in a cluster of the Assisted Installer.

Each manifest starts with our marker. The network type is an override of the install-config, which cannot carry a
marker, so the manifests' markers also say which network type we set.
"""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, urlencode

from ..._core.changes import AnyItem, Changes, Item
from ..._core.checks import api, installers
from ..._core.concurrency import READS_AT_ONCE, concurrently
from ..._core.findings import FindingError
from ..._core.provider import Provider
from ..._core.rest import Json, Rest
from ..._host import files
from .options import AssistedOptions

NETWORK_TYPE = "networkType"
BEFORE_INSTALL = ("pending-for-input", "insufficient", "ready")  # statuses of a cluster
WORDS_IN_CNI_MANIFEST_NAMES = {"calico": ("calico", "tigera"), "ciscoaci": ("aci",)}  # default: the type itself


class AssistedManifestPath(NamedTuple):
    folder: str
    file_name: str


class AssistedManifestItem(Item[str, AssistedManifestPath]):
    kind = "manifest"


class NetworkTypeItem(Item[str, None]):
    kind = NETWORK_TYPE


class AssistedProvider(Provider):
    params: AssistedOptions
    options_class = AssistedOptions
    section = "sysctls"

    def current_items(self) -> Iterator[AnyItem]:
        found = self._sign_in()
        found_name = f"{found.get('name')}.{found.get('base_dns_domain')}".lower()
        if found_name != self.cluster:
            raise FindingError(installers.OTHER_CLUSTER.about(self.params["cluster_id"], cluster=found_name))
        self.status: str = found["status"]
        self.overrides = json.loads(found.get("install_config_overrides") or "{}")

        claimed_overrides: list[str] = []
        self.delivered: dict[str, str] = {}
        for path, content in self._read_manifests().items():
            note = (self.marker.note_in(files.first_comment(content)) or "").split()
            if note[:1] == [self.params["purpose"]]:
                claimed_overrides += note[1:]
                self.delivered[path.file_name] = content
                yield AssistedManifestItem(path.file_name, content, path)
            else:
                yield AssistedManifestItem(path.file_name, "\n", path, owned=False)  # a file, whose text is not shown

        network_type = self.overrides.get("networking", {}).get(NETWORK_TYPE)
        self.network_type_is_unmanaged = bool(network_type) and _claim(network_type) not in claimed_overrides
        if network_type:
            yield NetworkTypeItem("override", network_type, owned=not self.network_type_is_unmanaged)

    def _sign_in(self) -> Json:
        """Open the session, and return the cluster."""
        base = self.params["url"].partition("/api/assisted-install")[0].rstrip("/")
        url = f"{base}/api/assisted-install/v2/clusters/{quote(self.params['cluster_id'], safe='')}"
        token = self._access_token()
        # Red Hat's service wants `Bearer`, and the agent installer's the bare token. Only asking tells them apart.
        attempts = [{"Authorization": f"Bearer {token}"}, {"Authorization": token}] if token else [{}]
        for headers in attempts:
            self.api = Rest("The Assisted Installer", url, self.params, headers)
            try:
                return self.api.json("GET", "")
            except FindingError as error:
                if error.finding.check is not api.CREDENTIALS_REFUSED:
                    raise
        raise FindingError(installers.CREDENTIALS_REFUSED.about(url))

    def _access_token(self) -> str | None:
        """Return the given token, or one that single sign-on gives for the other credentials, if there are any."""
        if self.params["token"]:
            return self.params["token"]
        client_id, client_secret = self.params["client_id"], self.params["client_secret"]
        offline_token = self.params["offline_token"]
        if client_id and client_secret:
            grant = {"grant_type": "client_credentials", "client_id": client_id, "client_secret": client_secret}
            return self._exchange(grant, client_secret)
        if client_id or client_secret:
            raise FindingError(installers.SERVICE_ACCOUNT_INCOMPLETE.about(self.params["url"]))
        if offline_token:
            grant = {"grant_type": "refresh_token", "client_id": "cloud-services", "refresh_token": offline_token}
            return self._exchange(grant, offline_token)
        return None

    def _exchange(self, grant: dict[str, str], secret: str) -> str:
        sso = Rest("Single sign-on", self.params["token_url"], self.params, {}, secrets=[secret])
        response = sso.send("POST", "", urlencode(grant), "application/x-www-form-urlencoded")
        return str(sso.parse(response)["access_token"])

    def _read_manifests(self) -> dict[AssistedManifestPath, str]:
        """Return the text of each manifest that could be ours, and remember the names of the others."""

        def download(path: AssistedManifestPath) -> str:
            return self.api.send("GET", "/manifests/files", folder=path.folder, file_name=path.file_name)

        paths = []
        self.other_manifest_names: list[str] = []
        for found in self.api.json("GET", "/manifests"):
            name = found["file_name"].rpartition("/")[2]
            if "day0" in name or name.startswith("cluster-network"):
                paths.append(AssistedManifestPath(found["folder"], name))
            if "day0" not in name:
                self.other_manifest_names.append(name.lower())
        return concurrently(download, paths, READS_AT_ONCE)

    def desired_items(self) -> Iterator[AnyItem]:
        if not self.present:
            return
        note, network_type = self.params["purpose"], self.params["network_type"]
        if network_type:
            self._check_cni_manifests(network_type)
            yield NetworkTypeItem("override", network_type)
            if not self.network_type_is_unmanaged:
                note += " " + _claim(network_type)
        marker = self.marker.with_note(note)
        desired = {name: files.marked(marker, text.splitlines()) for name, text in self.params["manifests"].items()}
        if self.params["installed"] and self.status not in BEFORE_INSTALL:
            differing = [name for name in {*desired, *self.delivered} if desired.get(name) != self.delivered.get(name)]
            self.facts["undelivered_manifests"] = sorted(differing)
            desired = self.delivered
        for name, content in desired.items():
            yield AssistedManifestItem(name, content)

    def _check_cni_manifests(self, network_type: str) -> None:
        """Warn if a third-party CNI's manifests seem to be missing. The installer's own check is content with ours."""
        words = WORDS_IN_CNI_MANIFEST_NAMES.get(network_type.lower(), (network_type.lower(),))
        all_names = " ".join(self.other_manifest_names)
        if self.status in BEFORE_INSTALL and not any(word in all_names for word in words):
            self.report(installers.CNI_MANIFESTS_MISSING.about(self.params["cluster_id"], network_type=network_type))

    def review(self, changes: Changes) -> None:
        if changes and self.status not in BEFORE_INSTALL:
            check = installers.TOO_LATE_TO_CHANGE if self.present else installers.TOO_LATE_TO_REMOVE
            self.report(check.about(self.params["cluster_id"], status=self.status))

    def apply(self, changes: Changes) -> None:
        # The override exists only while a marker claims it, so it is removed first and set last.
        if changes.of(NetworkTypeItem, "update", "delete"):
            self._set_network_type(None)
        for change in changes.of(AssistedManifestItem, "create", "update"):
            content = base64.b64encode(change.item.value.encode()).decode()
            if change.before:
                body = {**change.before.require_handle()._asdict(), "updated_content": content}
                self.api.json("PATCH", "/manifests", body)
            else:
                body = {"folder": "openshift", "file_name": change.item.name, "content": content}
                self.api.json("POST", "/manifests", body)
        if changes.of(NetworkTypeItem, "create", "update"):
            self._set_network_type(self.params["network_type"])
        for change in changes.of(AssistedManifestItem, "delete"):
            self.api.json("DELETE", "/manifests", **change.item.require_handle()._asdict())

    def _set_network_type(self, network_type: str | None) -> None:
        """Set or remove our override, and keep all the others."""
        networking = self.overrides.pop("networking", {})
        networking.pop(NETWORK_TYPE, None)
        if network_type:
            networking[NETWORK_TYPE] = network_type
        if networking:
            self.overrides["networking"] = networking
        self.api.json("PATCH", "/install-config", json.dumps(self.overrides))


def _claim(network_type: str) -> str:
    """Return the word in a marker that says that we set this network type."""
    return f"{NETWORK_TYPE}={network_type}"
