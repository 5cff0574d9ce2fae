"""A provider without a platform, which collects the findings of the policies that it is given to."""

from ansible_collections.day0.network.plugins.module_utils._core.provider import Provider, ReadOnly


class IdleProvider(ReadOnly, Provider):
    section = "dns"

    def __init__(self, cluster="okd.example.com", force=False):
        super().__init__({"cluster": cluster, "state": "present", "force": force})

    def current_items(self):
        return ()

    @property
    def checks(self):
        return [finding.check for finding in self.findings]
