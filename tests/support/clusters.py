"""Descriptions for the lab's network."""

NOTHING = dict.fromkeys(("security_groups", "dhcp", "dns", "load_balancer", "sysctls"), "none")


def node(name, role, number):
    """Return a node whose IP address and MAC both end in `number`."""
    return {
        "name": name,
        "role": role,
        "ip": f"10.0.0.{number}",
        "mac": f"52:54:00:00:{number // 100:02}:{number % 100:02}",
    }


def cluster(*, second=False, workers=1, networks=None, **keys):
    """Describe three masters and some workers. The second cluster's full name starts with the first's."""
    offset = 100 if second else 0
    nodes = [node(f"master{index}", "control_plane", offset + 10 + index) for index in range(3)]
    nodes += [node(f"worker{index}", "worker", offset + 20 + index) for index in range(workers)]
    endpoint = "10.0.0.4" if second else "10.0.0.2"
    return {
        "name": "okd",
        "base_domain": "example.com.test" if second else "example.com",
        "version": "4.18",
        "phase": "running",
        "networks": {
            "machine": "10.0.0.0/24",
            "gateway": "10.0.0.1",
            "nameservers": "10.0.0.2",
            "admin": "10.0.0.1",
            **(networks or {}),
        },
        "endpoints": {"api": endpoint, "ingress": endpoint},
        "nodes": nodes,
        **NOTHING,
        **keys,
    }


def changed(description, **nodes):
    """Return the description with other values for some keys of the named nodes."""
    return description | {"nodes": [keys | nodes.get(keys["name"], {}) for keys in description["nodes"]]}


def kubernetes(distribution="kubeadm", **keys):
    """Return the same machines for another distribution, with every section left to its default."""
    usual = dict.fromkeys(("version", *NOTHING)) | {"phase": "install", "endpoints": {"api": "10.0.0.2"}}
    return cluster(distribution=distribution, **(usual | keys))


def dual_stack(description):
    """Add IPv6 ranges and addresses to a description, and return it."""
    description["networks"] |= {
        "machine": ["10.0.0.0/24", "fd00:10::/64"],
        "pod": ["10.128.0.0/14", "fd01::/48"],
        "service": ["172.30.0.0/16", "fd02::/112"],
    }
    for keys in description["nodes"]:
        keys["ip"] = [keys["ip"], "fd00:10::" + keys["ip"].rpartition(".")[2]]
    return description
