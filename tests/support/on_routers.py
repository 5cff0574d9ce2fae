"""Runs the routers' modules in this process, against a double."""

from typing import NamedTuple

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.day0.network.plugins.module_utils._core.reconcile import reconcile
from ansible_collections.day0.network.plugins.plugin_utils._engine.calls import provider_class

DOMAIN = "okd.example.com"
STRANGER = "02:00:00:00:00:77"
SUBNETS = [{"cidr": "10.0.0.0/24", "gateway": "10.0.0.254"}]


def mac(number):
    return f"52:54:00:00:00:{number:02}"


def nodes(*hosts):
    """node0, node1 and so on, at these places in the network."""
    return [{"name": f"node{n}", "mac": mac(n), "addresses": [f"10.0.0.{host}"]} for n, host in enumerate(hosts)]


def address(name, host):
    return {"name": name if name.endswith(".com") else f"{name}.{DOMAIN}", "type": "A", "value": f"10.0.0.{host}"}


def pointer(name, host):
    return {"name": f"{host}.0.0.10.in-addr.arpa", "type": "PTR", "value": f"{name}.{DOMAIN}."}


SINGLE_NODE = [address("api", 10), address("api-int", 10), address("*.apps", 10), address("node0", 10)]
SINGLE_NODE += [pointer("node0", 10)]


class Ran(NamedTuple):
    changes: list
    faults: str
    warnings: str
    writes: list


class Site:
    def __init__(self, router):
        self.router = router

    def attempt(self, job, check=False, **options):
        ((name, login),) = self.router.credentials.items()
        kind = provider_class(f"{name}_{job}")
        usual = (
            {"subnets": SUBNETS, "reservations": nodes(10, 11)} if job == "reservations" else {"records": SINGLE_NODE}
        )
        given = {"cluster": DOMAIN, "purge": True, **self.router.connection, **login, **usual, **options}
        if given.get("state") == "absent":
            given = {key: value for key, value in given.items() if key not in usual}
        checked = ArgumentSpecValidator(dict(kind.arguments)).validate(given)
        assert not checked.error_messages
        self.router.requests = []
        result = reconcile(kind(checked.validated_parameters), check)
        faults, warnings = (
            "\n".join(
                "{check} {subject}: {message}; {fix}".format(**f) for f in result["findings"] if f["status"] == status
            )
            for status in ("fail", "warn")
        )
        assert "platform.unexpected" not in faults, faults
        assert "canary" not in str(result)
        sent = [each for each in self.router.requests if each.values.get("async") != "trial"]
        writes = [f"{each.method} {each.path}" for each in sent if each.method != "GET"]
        return Ran(result["changes"], faults, warnings, writes)

    def run(self, job, **options):
        """It must succeed, and leave a second run nothing to do."""
        ran, again = self.attempt(job, **options), self.attempt(job, **options)
        assert (ran.faults, again.faults, again.writes) == ("", "", [])
        return ran

    def refused(self, job, **options):
        """In a preview already, and with nothing written."""
        preview, ran = self.attempt(job, check=True, **options), self.attempt(job, **options)
        assert (preview.faults, ran.writes) == (ran.faults, [])
        assert ran.faults
        return ran.faults
