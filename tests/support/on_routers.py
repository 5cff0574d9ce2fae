"""Runs the routers' modules in this process, against a test double."""

from dataclasses import dataclass, field

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.day0.network.plugins.module_utils._core.argument_spec import argument_spec
from ansible_collections.day0.network.plugins.module_utils._core.reconcile import reconcile
from ansible_collections.day0.network.plugins.module_utils._providers.opnsense.dhcp import OpnSenseDhcp
from ansible_collections.day0.network.plugins.module_utils._providers.opnsense.dns import OpnSenseDns
from ansible_collections.day0.network.plugins.module_utils._providers.pfsense.dhcp import PfSenseDhcp
from ansible_collections.day0.network.plugins.module_utils._providers.pfsense.dns import PfSenseDns

from support.driver import DrivenRun

DOMAIN = "okd.example.com"
UNMANAGED_MAC = "02:00:00:00:00:77"
SUBNETS = [{"cidr": "10.0.0.0/24", "gateway": "10.0.0.254"}]
PROVIDERS = {
    "opnsense_reservations": OpnSenseDhcp,
    "opnsense_records": OpnSenseDns,
    "pfsense_reservations": PfSenseDhcp,
    "pfsense_records": PfSenseDns,
}


def mac(number):
    return f"52:54:00:00:00:{number:02}"


def nodes(*hosts):
    """Return reservations for node0, node1 and so on, with these last parts of their addresses."""
    return [{"name": f"node{n}", "mac": mac(n), "addresses": [f"10.0.0.{host}"]} for n, host in enumerate(hosts)]


def address(name, host):
    return {"name": name if name.endswith(".com") else f"{name}.{DOMAIN}", "type": "A", "value": f"10.0.0.{host}"}


def pointer(name, host):
    return {"name": f"{host}.0.0.10.in-addr.arpa", "type": "PTR", "value": f"{name}.{DOMAIN}."}


SINGLE_NODE = [address("api", 10), address("api-int", 10), address("*.apps", 10), address("node0", 10)]
SINGLE_NODE += [pointer("node0", 10)]
DEFAULT_OPTIONS = {
    "reservations": {"subnets": SUBNETS, "reservations": nodes(10, 11)},
    "records": {"records": SINGLE_NODE},
}


@dataclass
class ModuleRun(DrivenRun):
    """One module's result, whose findings are searched as those of a whole run are."""

    write_requests: list = field(default_factory=list)


class RouterModules:
    """Calls the module `reservations` or `records` of one router."""

    def __init__(self, router):
        self.router = router

    def attempt(self, module, check=False, **options):
        ((product, login),) = self.router.credentials.items()
        provider_class = PROVIDERS[f"{product}_{module}"]
        defaults = {} if options.get("state") == "absent" else DEFAULT_OPTIONS[module]
        given = {"cluster": DOMAIN, "purge": True, **self.router.connection, **login, **defaults, **options}
        validated = ArgumentSpecValidator(argument_spec(provider_class.options_class)).validate(given)
        assert not validated.error_messages
        self.router.requests = []
        result = reconcile(provider_class(validated.validated_parameters), check)
        assert "canary" not in str(result)
        sent = [request for request in self.router.requests if request.values.get("async") != "trial"]
        run = ModuleRun(result, write_requests=[f"{each.method} {each.path}" for each in sent if each.method != "GET"])
        assert "platform.unexpected" not in run.codes(), run.errors
        return run

    def run(self, module, **options):
        """Return a run that must succeed, and leave nothing to do for a second one."""
        first, second = self.attempt(module, **options), self.attempt(module, **options)
        assert (first.errors, second.errors, second.write_requests) == ([], [], [])
        return first

    def fails(self, module, **options):
        """Return a run that must fail without a write, with the same errors as its preview."""
        preview, run = self.attempt(module, check=True, **options), self.attempt(module, **options)
        assert (preview.errors, run.write_requests) == (run.errors, [])
        assert run.errors
        return run
