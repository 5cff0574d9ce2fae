"""Builds install-configs, and plans descriptions that import them."""

import yaml

from support.planning import INSTALL_CONFIG, plan_text

HOSTS = [{"name": f"m{n}", "role": "master", "bootMACAddress": f"52:54:00:00:00:1{n}"} for n in range(3)]


def config(networking=None, **changes):
    document = yaml.safe_load(INSTALL_CONFIG) | changes
    document["networking"] |= networking or {}
    return yaml.safe_dump(document)


def bare_metal(hosts=HOSTS, **keys):
    return {"baremetal": {"apiVIPs": ["10.0.0.5"], "ingressVIPs": ["10.0.0.7"], "hosts": hosts, **keys}}


def with_config(folder, text, files=None, **description):
    description = {"install_config": "config.bak", "version": "4.18", **description}
    return plan_text(folder, yaml.safe_dump(description), config_bak=text, **(files or {}))
