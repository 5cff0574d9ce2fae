# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: cluster
short_description: Hosts and groups from a cluster's description
description:
  - The file's name must end in C(day0.yml) or C(day0.yaml).
  - Each node is in the group of its role, such as C(control_plane) or C(worker).
  - Kubespray's groups C(kube_control_plane), C(etcd), C(kube_node) and C(k8s_cluster) are filled too.
  - A host has C(ansible_host), C(day0_role) and C(day0_fqdn), and where they are known C(ip), C(ip6) and C(day0_mac).
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
options:
  plugin:
    description: Says that this file is for this plugin.
    type: str
    required: true
    choices: [day0.network.cluster]
  cluster:
    description: The path of the description, relative to this file.
    type: str
    required: true
"""

EXAMPLES = r"""
# hosts.day0.yml
plugin: day0.network.cluster
cluster: cluster.yml
"""

from pathlib import Path
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin

from ..plugin_utils._ansible_internals import load_options, vault_of
from ..plugin_utils._description.readers.inventory import Inventory
from ..plugin_utils._plan.offline import InvalidDescriptionError, read_valid_plan
from ..plugin_utils._report.hosts import groups_of, variables_of


class InventoryModule(BaseInventoryPlugin):
    NAME = "day0.network.cluster"

    def verify_file(self, path: str) -> bool:
        return super().verify_file(path) and path.endswith(("day0.yml", "day0.yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        load_options(self, path)
        try:
            cluster = read_valid_plan(
                self.get_option("cluster"), Path(path).parent, Inventory(), vault_of(loader)
            ).cluster
        except InvalidDescriptionError as error:
            raise AnsibleParserError(str(error)) from None
        for node in cluster.nodes:
            for group in groups_of(node, cluster):
                inventory.add_host(node.host, inventory.add_group(group))
            for name, value in variables_of(node).items():
                inventory.set_variable(node.host, name, value)
