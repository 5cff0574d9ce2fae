"""Makes a lab host pass for RHEL or Ubuntu, whose own packages are out of reach, or for one with AppArmor.

The daemons stay Debian's.
"""

from __future__ import annotations

import shutil
from pathlib import Path

from .. import images
from ..hosts import Host

HERE = Path(__file__).parent
OLD_KEA = """#!/bin/sh
[ "$1" != -v ] || exec echo 2.0.2
! grep -Hn service-sockets- "$2" >&2 || exit 1
exec /usr/lib/kea/kea-dhcp4 "$@"
"""
WITHOUT_OVERRIDE = 'setpriv --bounding-set=-dac_override,-dac_read_search "/usr/sbin/${0##*/}" "$@"'
CONFINED_CHECKERS = {
    "kea-dhcp4": WITHOUT_OVERRIDE,
    "kea-dhcp6": WITHOUT_OVERRIDE,
    "dhcpd": WITHOUT_OVERRIDE,
    "dnsmasq": '/usr/sbin/dnsmasq "$@"',
}
CONFINED = """#!/bin/sh
[ -n "$HIDDEN" ] || HIDDEN=1 exec unshare --mount "$0" "$@"
for folder in /tmp /var/tmp /etc/dnsmasq.d/.[!.]*/; do [ ! -d $folder ] || mount -t tmpfs tmpfs $folder; done
exec """


def as_el(host: Host, release: int = 9, *, epel: bool = False) -> Host:
    """Give a host `dnf` in place of `apt-get`, EL's stock files and units, and two limits of its SELinux policy."""
    shutil.copytree(HERE / "el", host.root, dirs_exist_ok=True)
    shutil.copytree(HERE / "packages", host.root / "srv/el", dirs_exist_ok=True)
    host.sh("mv /usr/bin/apt-get /srv/el; rm /etc/debian_version /etc/os-release; systemctl daemon-reload")
    host.write("/etc/os-release", f'ID="rhel"\nID_LIKE="fedora"\nVERSION_ID="{release}.0"\n')
    if release == 10:
        host.run("rm", "-rf", "/srv/el/dhcp-server")
    elif not epel:
        host.run("rm", "-rf", "/srv/el/kea")
    if release == 9:
        folder = host.root / "srv/el/dnsmasq/usr/sbin"
        folder.mkdir()
        shutil.copy(images.OLD_DNSMASQ.require() / "usr/sbin/dnsmasq", folder)
    else:
        host.sh("sed -i '/^bind-interfaces/d; s/^interface=lo/local-service=host/' /srv/el/dnsmasq/etc/dnsmasq.conf")
    return host


def as_ubuntu_2204(host: Host) -> Host:
    """Give a host Ubuntu's os-release, and a Kea that says that it is 2.0 and refuses the keys of 2.2."""
    host.sh("rm /etc/os-release; mkdir -p /usr/lib/kea")
    host.write("/etc/os-release", 'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="22.04"\nUBUNTU_CODENAME=jammy\n')
    host.run("dpkg-divert", "--no-rename", "--divert", "/usr/lib/kea/kea-dhcp4", "/usr/sbin/kea-dhcp4")
    host.write("/usr/lib/kea/wrapper", OLD_KEA)
    host.sh("chmod +x /usr/lib/kea/wrapper")
    hook = "[ ! -e /usr/lib/kea/kea-dhcp4 ] || ln -sf /usr/lib/kea/wrapper /usr/sbin/kea-dhcp4"
    host.write("/etc/apt/apt.conf.d/old-kea", f'DPkg::Post-Invoke {{ "{hook}"; }};\n')
    return host


def as_confined(host: Host) -> Host:
    """Give the daemons two limits of Debian's AppArmor profiles, which the lab cannot load.

    Their checkers read no temporary folder. Kea, dhcpd and named must obey file permissions, even as root.
    """
    for program, command in CONFINED_CHECKERS.items():
        host.write(f"/usr/lib/confined/{program}", CONFINED + command + "\n")
    host.sh("chmod +x /usr/lib/confined/*")
    # A script comes first on PATH only once its program is installed, or the package would seem to be there.
    link = "[ ! -e /usr/sbin/$name ] || ln -sf /usr/lib/confined/$name /usr/local/sbin"
    hook = f"for name in {' '.join(CONFINED_CHECKERS)}; do {link}; done"
    host.write("/etc/apt/apt.conf.d/confined", f'DPkg::Post-Invoke {{ "{hook}"; }};\n')
    limit = "[Service]\nCapabilityBoundingSet=~CAP_DAC_OVERRIDE CAP_DAC_READ_SEARCH\n"
    for unit in ("day0-dhcpd", "day0-named"):
        host.write(f"/usr/lib/systemd/system/{unit}.service.d/confined.conf", limit)
    return host
