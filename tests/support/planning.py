"""Plans a description in this process."""

from dataclasses import dataclass
from pathlib import Path

from ansible_collections.day0.network.plugins.plugin_utils._description.files import NO_SECRETS
from ansible_collections.day0.network.plugins.plugin_utils._description.readers.inventory import Inventory
from ansible_collections.day0.network.plugins.plugin_utils._plan.document import plan_document
from ansible_collections.day0.network.plugins.plugin_utils._plan.offline import read_plan
from ansible_collections.day0.network.plugins.plugin_utils._report.requests import requests_for

from support.clusters import cluster, node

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
    """A plan and its findings, with helpers for the questions that tests ask of them."""

    model: object  # the Plan, or None if the description could not be read
    findings: list

    @property
    def json(self):
        return plan_document(self.model)

    @property
    def cluster(self):
        return self.json["cluster"]

    @property
    def errors(self):
        return [finding for finding in self.findings if finding.status == "fail"]

    def find(self, check, subject=None, *, status=None, **fields):
        """Return the findings of a `Check` or of a code that have this subject, this status and these fields."""
        matching = []
        for finding in self.findings:
            has_subject = subject is None or subject in finding.subjects
            has_fields = all(finding.fields.get(name) == value for name, value in fields.items())
            if (
                check in (finding.check, finding.code)
                and has_subject
                and has_fields
                and status in (None, finding.status)
            ):
                matching.append(finding)
        return matching

    def flows(self, protocol, port=None):
        """Return the flows of plan.json that have this protocol, and that include this port if one is given."""
        flows = [flow for flow in self.json["flows"] if flow["protocol"] == protocol]
        if port is None:
            return flows
        return [flow for flow in flows if flow["ports"] and flow["ports"][0] <= port <= flow["ports"][1]]

    def allows(self, source, destination, protocol, port=None):
        return any(
            source in flow["sources"] and destination in flow["destinations"] for flow in self.flows(protocol, port)
        )

    def records(self, name):
        """Return the type, the value and any view of each record with this name."""
        return [
            (record["type"], record["value"], *filter(None, [record.get("view")]))
            for record in self.json["records"]
            if record["name"] == name
        ]


def plan(source, folder=Path("/nonexistent"), inventory=None, vault=NO_SECRETS):
    return Planned(*read_plan(source, folder, inventory or Inventory(), vault))


def plan_text(folder, text, name="cluster.yml", **other_files):
    """Write a description into a folder and plan it. Other files are named by keyword, with `_` for the dot."""
    for file, content in {**{key.replace("_", "."): value for key, value in other_files.items()}, name: text}.items():
        (folder / file).write_bytes(content if isinstance(content, bytes) else content.encode())
    return plan(name, folder)


def installing(**keys):
    """Return the description of a cluster that is being installed, with three workers and a bootstrap node."""
    description = cluster(workers=3, **{"phase": "install", **keys})
    description["nodes"].append(node("bootstrap", "bootstrap", 9))
    return description


def requests_of(description):
    """Return the text of each request for another team, by its file name."""
    planned = plan(description)
    assert planned.errors == []
    return {name: text for name, text in requests_for(planned.model).items() if text}
