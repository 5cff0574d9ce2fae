# Copyright: The day0.network authors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: plan
short_description: Plan a cluster from its description
description:
  - Gives what C(plan.json) would hold. It works offline and writes nothing.
  - A description with errors fails the lookup, which names each error and its fix.
version_added: 0.1.0
author: The day0.network authors (!UNKNOWN)
options:
  _terms:
    description: Descriptions, each a mapping or a path from where the command was typed, or else from the playbook.
    type: list
    elements: raw
    required: true
"""

EXAMPLES = r"""
- name: Show the DNS records that the cluster needs
  ansible.builtin.debug:
    msg: "{{ lookup('day0.network.plan', 'cluster.yml').records }}"
"""

RETURN = r"""
_raw:
  description: One plan for each description, shaped as C(plan.json).
  type: list
  elements: dict
"""

from pathlib import Path
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils._ansible_internals import loader_of, vault_of
from ..plugin_utils._description.files import NO_SECRETS
from ..plugin_utils._description.locating import located
from ..plugin_utils._description.readers.inventory import Inventory
from ..plugin_utils._plan.document import plan_document
from ..plugin_utils._plan.offline import InvalidDescriptionError, read_valid_plan


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **options: Any) -> list[Any]:
        inventory = Inventory.of_play(variables or {})
        loader = loader_of(self)
        vault = vault_of(loader) if loader else NO_SECRETS
        try:
            sources = (located(term, variables or {}) for term in terms)
            return [plan_document(read_valid_plan(source, Path.cwd(), inventory, vault)) for source in sources]
        except InvalidDescriptionError as error:
            raise AnsibleLookupError(str(error)) from None
