"""Runs `init` in this process, and answers its questions as a user would."""

import re

from ansible_collections.day0.network.plugins.plugin_utils._description.files import NO_SECRETS
from ansible_collections.day0.network.plugins.plugin_utils._description.readers.inventory import Inventory
from ansible_collections.day0.network.plugins.plugin_utils._init.playbook import InitContext, initialise


def init(source, folder, credentials=None, inventory=None):
    """Write cluster.yml into the folder, and return its text."""
    context = InitContext(inventory or Inventory(), NO_SECRETS, credentials or {}, ())
    initialise(source, str(folder / "cluster.yml"), context, check_mode=False)
    return (folder / "cluster.yml").read_text()


def answered(text, **answers):
    """Return a draft's text with the example of each key replaced by a value."""
    for key, value in answers.items():
        text, count = re.subn(rf"^( *)# {key}: .*", rf"\1{key}: {value}", text, flags=re.MULTILINE)
        assert count == 1, (key, text)
    return text
