"""The base classes of the benches. A bench runs one provider for real, and looks at the result by its own means."""

import re
from contextlib import contextmanager, nullcontext

import pytest

from integration.contract.topics import ALL_TOPICS, USUAL, Topic
from lab import hosts
from support.clusters import cluster
from support.driver import Driver


def undone_after(arrangement):
    """Make a context manager of a generator, whose part after the `yield` also runs when the test has failed."""

    @contextmanager
    def context(*arguments, **keywords):
        steps = arrangement(*arguments, **keywords)
        value = next(steps)
        try:
            yield value
        finally:
            next(steps, None)

    return context


class Bench:
    """One provider on a real server, a simulator or a test double, with what the contract needs to know of it.

    A bench describes a small cluster that uses the provider, tells whether that cluster is served, and sets up the
    unmanaged objects that a site in use would have. It looks at the platform without the collection's code.
    """

    module: str
    section: str
    settings: object  # that section of the description
    needs = "lab"  # the fixture that starts its servers: `lab` or `openstack_cloud`
    variant = ""
    marks = pytest.mark.apis
    credentials = None
    has_bulk_writes = True  # the number of writes does not grow with the nodes
    # True if a run that follows a kill skips the writes that were made. On a host, every run repeats its first writes.
    resumes = True
    serves_nodes = True  # so an empty list of them would take something away
    stores_roles = True  # so a run can tell that a master would be dropped
    knows_addresses = True  # so a master's new address changes something
    feeds_installer = False  # so a running cluster does not use what it writes
    meets_failures = False  # it calls an API, so a proxy can inject failures
    left_out = ()  # topics
    in_every_run = ALL_TOPICS  # the other topics are slow, and only `make test-all` runs them
    has_lock = False  # two runs at once take turns

    def __init__(self, folder):
        self.folder, self.driver = folder, Driver(folder, self.credentials)

    def start(self):
        pass

    def stop(self):
        pass

    def description(self, *, second=False, extra=False, workers=1):
        """Return a description that uses the provider. `extra` adds one more thing, by default the node worker1."""
        return cluster(second=second, workers=workers + extra, **{self.section: self.settings})

    def for_teardown(self, *, second=False):
        """Return the description without its nodes and networks."""
        description = self.description(second=second)
        return {key: value for key, value in description.items() if key not in ("nodes", "networks")}

    def example_settings(self):
        """Return the variables that the module's documented example uses, and options that only the lab needs."""
        return {}, {}

    def macs_put_back(self):
        """Return a context after which the VMs have their first MACs again, since teardown leaves MACs."""
        return nullcontext()

    def finish_background_work(self):
        """Wait for the jobs that a run started on the platform and did not wait for."""

    def state(self):
        """Return everything that the provider could have touched."""
        raise NotImplementedError

    def shape(self):
        """Return the state without what differs between two correct results, such as ids."""
        return self.state()

    def works(self, *, second=False):
        """Return True if the cluster is served."""
        raise NotImplementedError

    def has_extra(self):
        """Return True if the thing that `extra` adds to the description is served."""
        raise NotImplementedError

    def drift(self):
        """Damage something of ours by hand."""
        raise NotImplementedError

    def neighbour(self):
        """Set up unmanaged objects beside ours, as a context. Yield a function that says whether they still work."""
        raise NotImplementedError

    @undone_after
    def in_use(self):
        """Set up other clients of the platform, as a context. Yield a function that returns what each of them gets."""
        with self.neighbour() as still_works:
            yield lambda: {"the neighbour": still_works()}

    def may_close(self):
        """Try the connections that a firewall is asked to close. Return the results by the name that a run must use."""
        return {}

    def conflicting_object(self):
        """Put an unmanaged object in the way of the extra, as a context. Yield a word that the error must contain."""
        raise NotImplementedError

    equal_unmanaged_object = None  # where possible: a context in which someone else has already provided the extra


class ApiBench(Bench):
    """The provider calls an API, so a proxy can stand before it."""

    meets_failures = True
    api_section = None  # where the description names the API; default: the provider's section

    @property
    def upstream(self):
        keys = self.description()[self.api_section or self.section]
        return keys.get("url") or f"https://{keys['address']}:{keys['port']}"

    def behind(self, proxy, description):
        """Return the description with the proxy's address in place of the API's."""
        name = self.api_section or self.section
        keys = description[name]
        where = {"url": proxy.url} if "url" in keys else {"address": "127.0.0.1", "port": proxy.port}
        trust = {"ca_path": proxy.ca_path, "validate_certs": None} if proxy.upstream.scheme != "dns" else {}
        return description | {name: keys | where | trust}

    def secrets(self):
        """Return the values among the credentials that must never be shown."""
        secrets = []
        for credentials in self.driver.credentials.values():
            secrets += [value for key, value in credentials.items() if re.search("secret|password|token$|_key$", key)]
        return secrets


class HostBench(Bench):
    """The provider works on a host of the lab."""

    resumes, has_lock, marks = False, True, pytest.mark.daemons
    host_names = ("services",)
    in_every_run = (*USUAL, Topic.INTERRUPTION, Topic.PARTIAL_DESCRIPTION)

    def start(self):
        self.host, *_ = hosts.start(self.host_names)
        self.client = hosts.plug("client")
        self.prepare()
        # Packages stay after a teardown, so they belong in the baseline.
        self.driver.provision(self.description())
        self.driver.teardown(self.description())

    def prepare(self):
        pass

    def stop(self):
        self.client.remove()
        hosts.stop_all()

    def state(self):
        return self.host.sh(
            "find /etc /var/lib/day0 -type f ! -name '*.old' -exec md5sum {} + 2>/dev/null | sort -k2;"
            "find /etc /var/lib -name '*day0*' | sort; find /etc/systemd -type l | sort;"
            "systemctl list-units --type=service --state=active --plain --no-legend | cut -d' ' -f1 | grep -v ^user;"
            "nft --stateless list ruleset 2>/dev/null | cat; sysctl net.ipv4.ip_forward net.core.somaxconn"
        ).splitlines()

    def client_as(self, mac="02:00:00:00:00:99", address=None):
        self.client.sh(f"ip address flush dev eth0; ip link set eth0 address {mac}")
        if address:
            self.client.add_address(f"{address}/24")
            self.host.run("ip", "neighbour", "flush", "all")
        return self.client
