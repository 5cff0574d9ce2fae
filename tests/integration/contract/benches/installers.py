"""The contract's benches for the providers that deliver manifests to an installer."""

import copy

from doubles import assisted
from support.clusters import cluster

from ..topics import USUAL
from .base import ApiBench, Bench, undone_after

SYSCTLS, CHRONY = "99-day0-master-sysctls.yaml", "99-day0-master-chrony.yaml"


class ManifestBench(Bench):
    section, stores_roles, serves_nodes = "sysctls", False, False
    feeds_installer, knows_addresses = True, False

    def description(self, *, second=False, extra=False, workers=1):
        networks = {"ntp": "10.0.0.1"} if extra else {}
        return cluster(
            second=second,
            workers=workers,
            networks=networks,
            cni="antrea",
            sysctls="machine_config",
            **self.where(second),
        )

    def has_extra(self):
        return self.read(CHRONY) is not None

    def works(self, *, second=False):
        return "MachineConfig" in (self.read(SYSCTLS, second) or "")

    def drift(self):
        self.put(SYSCTLS, self.read(SYSCTLS).replace("MachineConfig", "Broken"))

    @undone_after
    def _unmanaged_manifest(self, name):
        self.put(name, "kind: Unmanaged\n")
        yield name
        self.put(name, None)

    @undone_after
    def neighbour(self):
        with self._unmanaged_manifest("50-site.yaml"):
            yield lambda: self.read("50-site.yaml") == "kind: Unmanaged\n"

    def conflicting_object(self):
        return self._unmanaged_manifest(CHRONY)


class InstallerFolder(ManifestBench):
    module = "installer_manifests"

    def _folder(self, second=False):
        return self.folder / ("second" if second else "first") / "openshift"

    def start(self):
        for second in (False, True):
            self._folder(second).mkdir(parents=True)

    def example_settings(self):
        return {"installer_folder": str(self._folder().parent)}, {}

    def where(self, second):
        return {"manifests": str(self._folder(second).parent)}

    def state(self):
        paths = [*self._folder().iterdir(), *self._folder(second=True).iterdir()]
        return {path: path.read_text() for path in paths if not path.name.startswith(".")}

    def read(self, name, second=False):
        return self.state().get(self._folder(second) / name)

    def put(self, name, text):
        path = self._folder() / name
        if text:
            path.write_text(text)
        else:
            path.unlink()


class AssistedInstaller(ManifestBench, ApiBench):
    api_section, client = "assisted", "Rest"
    in_every_run = USUAL
    module, credentials = "assisted_cluster", {"assisted": {"token": assisted.TOKEN}}

    def start(self):
        self.service = assisted.AssistedService().start()
        self.service.add("first", "okd", "example.com")["overrides"] = {"fips": True}
        self.service.add("second", "okd", "example.com.test")

    def stop(self):
        self.service.close()

    def where(self, second):
        return {
            "install_method": "assisted",
            "assisted": {**self.service.connection, "cluster_id": "second" if second else "first"},
        }

    def example_settings(self):
        variables = {"assisted_url": self.service.url, "assisted_cluster_id": "first", "assisted_token": assisted.TOKEN}
        return variables, {"ca_path": self.service.ca_path}

    def _cluster(self, second=False):
        return self.service.clusters["second" if second else "first"]

    def state(self):
        return copy.deepcopy(self.service.clusters)

    def works(self, *, second=False):
        networking = self._cluster(second)["overrides"].get("networking")
        return super().works(second=second) and networking == {"networkType": "antrea"}

    def read(self, name, second=False):
        return self._cluster(second)["files"].get(("openshift", name))

    def put(self, name, text):
        files = self._cluster()["files"]
        if text:
            files["openshift", name] = text
        else:
            del files["openshift", name]
