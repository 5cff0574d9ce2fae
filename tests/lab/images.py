"""Builds the Debian trees that the lab's hosts and cloud run from. Nothing is installed on the machine itself."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .kubernetes import archives
from .shell import CACHE, LabError, run

SUITE = "bookworm"
OPENSTACK_REQUIREMENTS = Path(__file__).with_name("openstack") / "requirements.txt"
SIMULATOR_SOURCE = Path(__file__).with_name("vcenter.go")
DOMAIN_SCRIPT = Path(__file__).with_name("domain.sh")
APT_NETWORK_SETTING = re.compile(r"Acquire::(Check-Valid-Until|Check-Date|https?::Proxy\S*) ")
# Each boot and each daemon-reload pays for every unit and generator, so a host starts only these, and sshd.
STARTED_ON_A_HOST = (
    *("dbus.service", "systemd-journald.service", "systemd-modules-load.service", "systemd-sysctl.service"),
    *("systemd-tmpfiles-setup.service", "systemd-user-sessions.service", "systemd-sysv-generator"),
)
# Installs the libraries among the offered packages, and stores the others uncompressed. A test then pays only for
# the package that it is about. PAM and Python modules are left, since they would change how a host behaves.
LIGHTEN_PACKAGES = """
cd /srv/packages
libraries=$(ls lib*.deb gir*.deb sgml-base_*.deb xml-core_*.deb | grep -v ^libpam | cut -d_ -f1)
DEBIAN_FRONTEND=noninteractive apt-get install -qy $libraries
for name in $libraries; do rm "$name"_*.deb; done
for package in *.deb; do
    dpkg-deb --raw-extract "$package" unpacked
    dpkg-deb --build -Znone unpacked "$package"
    rm -r unpacked
done
"""


@dataclass(frozen=True)
class Image:
    name: str
    installed: str
    finish: Callable[[Path], None]
    offered: str = ""  # in the tree's own package folder, for the roles to install
    inputs: tuple[Path, ...] = ()
    revision: str = ""  # change it with `finish`, so that trees which are already built are replaced
    suite: str = SUITE
    variant: str = "apt"  # mmdebstrap's

    @property
    def path(self) -> Path:
        recipe = self.suite + self.installed + self.offered + "".join(path.read_text() for path in self.inputs)
        digest = hashlib.sha256((recipe + self.revision).encode()).hexdigest()
        return CACHE / "images" / f"{self.name}-{digest[:10]}"

    def require(self) -> Path:
        if not self.path.exists():
            raise LabError(f"the {self.name} image is not built: run `make lab lab-kubernetes`")
        return self.path

    def build(self) -> None:
        if self.path.exists():
            return
        print(f"Building the lab's {self.name} image in .cache/images, from Debian {self.suite}: {self.installed}")
        for outdated in self.path.parent.glob(f"{self.name}-*"):
            shutil.rmtree(outdated)
        tree = self.path.with_suffix(".partial")
        tree.mkdir(parents=True)
        run("unshare", "--mount", "mmdebstrap", *self._options(), self.suite, tree, env=_without_python_settings())
        self.finish(tree)
        tree.rename(self.path)

    def _options(self) -> list[str]:
        options = [f"--variant={self.variant}", "--dpkgopt=force-unsafe-io", "--include=" + self.installed]
        options += [f"--dpkgopt=path-exclude=/usr/share/{folder}/*" for folder in ("man", "locale", "info")]
        settings = run("apt-config", "dump").stdout.splitlines()
        options += [f"--aptopt={line}" for line in settings if APT_NETWORK_SETTING.match(line)]
        if self.offered:
            download = 'APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -y -d -o Dir::Cache::archives="$1/srv/packages"'
            options.append(f'--customize-hook=mkdir -p "$1/srv/packages/partial"; {download} install {self.offered}')
        return options


def _without_python_settings() -> dict[str, str]:
    """Return the environment without Python's variables, which would put a tree's bytecode in the checkout."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}


def _run_in(tree: Path, *command: str, check: bool = True) -> None:
    run("chroot", tree, *command, check=check, env=_without_python_settings())


def _finish_host(tree: Path) -> None:
    index = "cd /srv/packages && apt-ftparchive packages . > Packages && apt-get update"
    (tree / "etc/apt/sources.list").write_text("deb [trusted=yes] file:/srv/packages ./\n")
    for script in (index, LIGHTEN_PACKAGES, index):
        _run_in(tree, "sh", "-ec", script)
    started = (
        "system-generators/*",
        *(f"system/{name}.target.wants/*" for name in ("sysinit", "multi-user", "timers")),
    )
    for path in (path for pattern in started for path in tree.glob(f"usr/lib/systemd/{pattern}")):
        if path.name not in STARTED_ON_A_HOST:
            path.unlink()
    for target in ("getty", "sysinit", "timers"):
        shutil.rmtree(tree / f"etc/systemd/system/{target}.target.wants")
    for name in ("machine-id", "resolv.conf", "hostname"):
        (tree / "etc" / name).unlink(missing_ok=True)
        (tree / "etc" / name).touch()


def _finish_cloud(tree: Path) -> None:
    _run_in(tree, "/usr/bin/python3", "-m", "venv", "--without-pip", "/opt/openstack")
    version = next((tree / "opt/openstack/lib").iterdir()).name.removeprefix("python")
    target = tree / f"opt/openstack/lib/python{version}/site-packages"
    uv = CACHE / "uv/bin/uv"
    environment = {**os.environ, "UV_CACHE_DIR": str(CACHE / "uv-lab"), "UV_PYTHON": sys.executable}
    options = ("--python-version", version, "--python-platform", f"{os.uname().machine}-manylinux_2_36")
    run(uv, "pip", "install", *options, "--target", target, "-r", OPENSTACK_REQUIREMENTS, env=environment)
    compile_all = ("/opt/openstack/bin/python", "-m", "compileall", "-q", "-j0", "-x", "/tests/", "/opt/openstack")
    _run_in(tree, *compile_all, check=False)


def _finish_vcenter(tree: Path) -> None:
    shutil.copy(SIMULATOR_SOURCE, tree / "simulator.go")
    settings = ("GO111MODULE=off", "GOPATH=/usr/share/gocode", "GOROOT=/usr/lib/go", "GOCACHE=/tmp/go", "CGO_ENABLED=0")
    _run_in(tree, "env", *settings, "go", "build", "-o", "/simulator", "/simulator.go")


def _finish_domain(tree: Path) -> None:
    run("unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", DOMAIN_SCRIPT, tree)


HOST = Image(
    "host",
    installed="systemd systemd-sysv dbus openssh-server sudo python3 apt-utils iproute2 procps busybox ethtool "
    "bind9-dnsutils isc-dhcp-client netbase openssl curl socat iputils-ping",
    offered="dnsmasq iptables nftables kea-dhcp4-server kea-dhcp6-server isc-dhcp-server bind9 haproxy keepalived "
    "firewalld pdns-server pdns-backend-sqlite3 sqlite3 chrony ignition unbound network-manager ufw",
    finish=_finish_host,
    revision="2",
)
# The newest daemons, among them keepalived 2.3 and Kea 2.6. It offers only what the host providers install.
DEBIAN_13 = Image(
    "debian13",
    installed="systemd systemd-sysv dbus openssh-server python3 apt-utils iproute2 procps busybox bind9-dnsutils "
    "netbase",
    offered="dnsmasq nftables kea-dhcp4-server kea-dhcp6-server isc-dhcp-server bind9 haproxy keepalived firewalld",
    finish=_finish_host,
    revision="1",
    suite="trixie",
)
# Version 2.85, as in EL9.
OLD_DNSMASQ = Image("dnsmasq", installed="dnsmasq-base", finish=lambda tree: None, suite="bullseye", variant="extract")
CLOUD = Image(
    "cloud",
    installed="ovn-central ovn-host openvswitch-switch mariadb-server bind9 bind9-utils python3-venv iproute2",
    finish=_finish_cloud,
    inputs=(OPENSTACK_REQUIREMENTS,),
    revision="2",
)
VCENTER = Image(
    "vcenter",
    installed="golang-go golang-github-vmware-govmomi-dev",
    finish=_finish_vcenter,
    inputs=(SIMULATOR_SOURCE,),
)
BROWSER = Image("browser", installed="chromium fonts-dejavu-core", finish=lambda tree: None)
KUBERNETES = Image(
    "kubernetes",
    installed="containerd runc containernetworking-plugins etcd-server iptables busybox",
    finish=archives.finish,
    inputs=(archives.PROGRAMS, Path(archives.__file__)),
)
DOMAIN = Image(
    "domain",
    installed="samba samba-ad-provision samba-dsdb-modules samba-vfs-modules winbind krb5-user ldb-tools iproute2 "
    "faketime knot",  # Knot is in no other image
    finish=_finish_domain,
    inputs=(DOMAIN_SCRIPT,),
)
IMAGES = {image.name: image for image in (HOST, DEBIAN_13, OLD_DNSMASQ, CLOUD, VCENTER, BROWSER, KUBERNETES, DOMAIN)}
