"""The contract's benches for the providers that write into other people's zones."""

import importlib

from lab import domain, hosts
from lab.machine import Controller
from support import active_directory, name_servers, sites
from support.name_servers import nsupdate, powerdns

from ..topics import ESSENTIALS, USUAL, Topic
from .base import ApiBench, undone_after
from .daemons import DnsChecks


class ZoneBench(DnsChecks, ApiBench):
    def stop(self):
        hosts.stop_all()

    def example_settings(self):
        return {"tsig_name": "lab", "tsig_secret": name_servers.SECRET, "powerdns_key": name_servers.API_KEY}, {}

    def state(self):
        transfers = (
            Controller().run("dig", "@10.0.0.2", "+noall", "+answer", zone, "AXFR") for zone in name_servers.ZONES
        )
        lines = sorted(line for transfer in transfers for line in transfer.stdout.splitlines())
        assert lines
        return [line for line in lines if "SOA" not in line.split()]

    def set_record(self, zone, name, kind, value):
        """Replace a record with the server's own tools, or delete it if `value` is None."""
        raise NotImplementedError

    def drift(self):
        self.set_record("example.com", "api.okd.example.com", "A", "10.0.0.99")

    @undone_after
    def in_use(self):
        records = [
            ("example.com", "vcenter.example.com", "A", "10.0.0.50"),
            ("example.com", "intranet.example.com", "CNAME", "vcenter.example.com."),
            ("example.com", "*.example.com", "A", "192.0.2.80"),
            ("example.com", "bastion.okd.example.com", "A", "10.0.0.51"),
            ("example.com", "api.okd.example.com", "TXT", '"unmanaged"'),
            ("0.0.10.in-addr.arpa", "2.0.0.10.in-addr.arpa", "PTR", "services.example.com."),
        ]
        for record in records:
            self.set_record(*record)
        yield lambda: sites.answers([f"{name.replace('*', 'x')} {kind}" for _, name, kind, _ in records])
        for record in records:
            self.set_record(*record[:3], None)

    @undone_after
    def serving(self, number, name):
        record = ("0.0.10.in-addr.arpa", f"{number}.0.0.10.in-addr.arpa", "PTR")
        self.set_record(*record, name + ".")
        yield
        self.set_record(*record, None)


class Rfc2136(ZoneBench):
    in_every_run = (*USUAL, Topic.INTERRUPTION, Topic.API_FAILURES)
    module, settings = "rfc2136_records", {"provider": "rfc2136", "address": "10.0.0.2"}
    credentials = {"rfc2136": name_servers.TSIG}
    upstream = "dns://10.0.0.2"

    def start(self):
        (self.host,) = hosts.start(["services"])
        name_servers.run_bind(self.host)

    def set_record(self, zone, name, kind, value):
        command = f"delete {name} {kind}"
        if value:
            command += f"\nupdate add {name} 60 {kind} {value}"
        nsupdate(self.host, command)


class ActiveDirectory(ZoneBench):
    """A Samba domain controller, which the provider updates as an ordinary user of the domain."""

    in_every_run = ESSENTIALS
    module, variant, settings, upstream = Rfc2136.module, "-kerberos", Rfc2136.settings, Rfc2136.upstream
    credentials = active_directory.with_password()
    client = "dnspython"
    left_out = (Topic.UPGRADE_FROM_FIRST_RELEASE,)  # that release had no Kerberos

    def start(self):
        importlib.import_module("gssapi")  # or each of the driver's children would
        self.dc = domain.DomainController()
        self.dc.start()

    def stop(self):
        self.dc.stop()

    def example_settings(self):
        return dict.fromkeys(("tsig_name", "tsig_secret"), "{{ omit }}"), self.credentials["rfc2136"]

    def state(self):
        return active_directory.stored(self.dc)

    def set_record(self, zone, name, kind, value):
        active_directory.set_record(self.dc, zone, name, kind, value)


class PowerDns(ZoneBench):
    module = "powerdns_records"
    in_every_run = USUAL
    settings = {"provider": "powerdns", "url": "http://10.0.0.2:8081", "validate_certs": False}
    credentials = {"powerdns": {"api_key": name_servers.API_KEY}}
    client = "Rest"

    def start(self):
        (self.host,) = hosts.start(["services"])
        name_servers.run_powerdns(self.host)

    def set_record(self, zone, name, kind, value):
        change = {"changetype": "REPLACE", "ttl": 60, "records": [{"content": value}] if value else []}
        powerdns(self.host, "PATCH", f"zones/{zone}.", {"rrsets": [{"name": name + ".", "type": kind, **change}]})
