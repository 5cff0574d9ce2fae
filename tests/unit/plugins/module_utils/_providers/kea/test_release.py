"""Which keys limit the boot classes to the pool, for each release of Kea."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._host import commands, packages
from ansible_collections.day0.network.plugins.module_utils._providers.kea import objects
from ansible_collections.day0.network.plugins.module_utils._providers.kea.release import KeaRelease

FORMER = ("only-if-required", "require-client-classes")
CURRENT = ("only-in-additional-list", "evaluate-additional-classes")
STATE = {
    **dict.fromkeys(("reservations", "nameservers", "ntp", "search", "subnets"), ()),
    **dict.fromkeys(("next_server", "boot_file", "mtu")),
    "cluster": "okd.example.com",
    "pool": ["10.0.0.200", "10.0.0.210"],
    "boot_files": {"uefi": "ipxe.efi"},
}


@pytest.mark.parametrize(
    ("outputs", "keys"),
    [
        ({"kea-dhcp4": "2.6.3\n", "apt-cache": "kea:\n  Candidate: 3.0.4-1\n"}, FORMER),
        ({"kea-dhcp4": "2.7.3\n"}, FORMER),
        ({"kea-dhcp4": "2.7.4\n"}, CURRENT),
        ({"kea-dhcp4": "3.0.4\n"}, CURRENT),
        ({"apt-cache": "kea:\n  Installed: (none)\n  Candidate: 2.6.3-1+deb13u1\n"}, FORMER),
        ({"apt-cache": "kea:\n  Installed: (none)\n  Candidate: 1:3.0.4-1\n"}, CURRENT),
        ({"apt-cache": "kea:\n  Installed: (none)\n  Candidate: (none)\n"}, FORMER),
        ({"dnf": "Available Packages\nkea.x86_64     2.6.4-1.el9     epel\n"}, FORMER),
        ({"dnf": "Available Packages\nkea.x86_64     3.0.1-2.el10_1     baseos\n"}, CURRENT),
    ],
)
def test_keys_follow_the_installed_release_or_else_the_offered_one(monkeypatch, outputs, keys):
    def attempt(program, *_, **__):
        return commands.CommandResult(program, program in outputs, outputs.get(program, ""), "")

    monkeypatch.setattr(commands, "attempt", attempt)
    monkeypatch.setattr(packages, "is_debian", lambda: "dnf" not in outputs)
    chosen = KeaRelease("kea-dhcp4", "kea").class_keys
    (boot_class,) = objects.classes([STATE], chosen)
    (pool,) = objects.subnet("10.0.0.0/24", STATE["pool"], [STATE], [], chosen)["pools"]
    assert (boot_class[keys[0]], pool[keys[1]]) == (True, [boot_class["name"]])
