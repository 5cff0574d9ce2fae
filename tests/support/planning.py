"""Plans a description in this process."""

import re
from dataclasses import dataclass
from pathlib import Path

from ansible_collections.day0.network.plugins.plugin_utils._description.files import NO_SECRETS
from ansible_collections.day0.network.plugins.plugin_utils._description.readers.inventory import Inventory
from ansible_collections.day0.network.plugins.plugin_utils._plan.document import plan_document
from ansible_collections.day0.network.plugins.plugin_utils._plan.offline import read_plan
from ansible_collections.day0.network.plugins.plugin_utils._report.requests import requests_for

INSTALL_CONFIG = """\
apiVersion: v1
baseDomain: example.com
metadata:
  name: okd
controlPlane: {name: master, replicas: 3}
compute:
  - {name: worker, replicas: 2}
networking:
  networkType: OVNKubernetes
  machineNetwork:
    - cidr: 10.0.0.0/24
  clusterNetwork:
    - {cidr: 10.132.0.0/14, hostPrefix: 24}
  serviceNetwork: [172.31.0.0/16]
platform:
  none: {}
pullSecret: '{"auths": {"registry.example.com": {"auth": "CANARY"}}}'
"""


@dataclass
class Planned:
    model: object
    findings: list

    @property
    def json(self):
        return plan_document(self.model)

    @property
    def cluster(self):
        return self.json["cluster"]

    def said(self, *statuses):
        found = (finding for finding in self.findings if not statuses or finding.status in statuses)
        return [f"{f.status} {f.code} {f.subject}: {f.message}; {f.fix}" for f in found]

    def says(self, pattern):
        return any(re.match(pattern, line) for line in self.said())

    @property
    def faults(self):
        return self.said("fail")

    def flows(self, protocol, port=None):
        return [
            flow
            for flow in self.json["flows"]
            if flow["protocol"] == protocol
            and (port is None or (flow["ports"] and flow["ports"][0] <= port <= flow["ports"][1]))
        ]

    def admits(self, source, destination, protocol, port=None):
        return any(
            source in flow["sources"] and destination in flow["destinations"] for flow in self.flows(protocol, port)
        )

    def records(self, name):
        return [
            (record["type"], record["value"], *filter(None, [record.get("view")]))
            for record in self.json["records"]
            if record["name"] == name
        ]


def plan(source, folder=Path("/nonexistent"), inventory=None, vault=NO_SECRETS):
    return Planned(*read_plan(source, folder, inventory or Inventory(), vault))


def plan_text(folder, text, name="cluster.yml", **other_files):
    """Other files are named by keyword, with `_` for the dot."""
    for file, content in {**{key.replace("_", "."): value for key, value in other_files.items()}, name: text}.items():
        (folder / file).write_bytes(content if isinstance(content, bytes) else content.encode())
    return plan(name, folder)


def requests_of(description):
    planned = plan(description)
    assert planned.faults == []
    return {name: text for name, text in requests_for(planned.model).items() if text}
