"""NetworkManager's own parser of kernel arguments, as CoreOS runs it."""

import configparser


def connection_from(host, kernel_arguments):
    """The one connection that they give. Any complaint is a failure."""
    generator = "/opt/nm/usr/lib/NetworkManager/nm-initrd-generator"
    if host.run("test", "-e", generator, check=False).returncode:
        host.install("libglib2.0-0", "libsystemd0")
        host.sh("dpkg -x /srv/packages/network-manager_*.deb /opt/nm")
    done = host.run(generator, "--stdout", "--", *kernel_arguments.split())
    assert done.stderr == ""
    assert done.stdout.count("[connection]") == 1
    keyfile = configparser.ConfigParser(strict=False)
    keyfile.read_string(done.stdout[done.stdout.index("[connection]") :].partition("\n***")[0])
    return keyfile
