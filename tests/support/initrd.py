"""NetworkManager's own parser of kernel arguments, as CoreOS runs it."""

import configparser


def connection_from(host, kernel_arguments):
    """The one connection that they give."""
    (connection,) = connections_from(host, kernel_arguments).values()
    return connection


def connections_from(host, kernel_arguments):
    """By id. Any complaint is a failure."""
    generator = "/opt/nm/usr/lib/NetworkManager/nm-initrd-generator"
    if host.run("test", "-e", generator, check=False).returncode:
        host.install("libglib2.0-0", "libsystemd0")
        host.sh("dpkg -x /srv/packages/network-manager_*.deb /opt/nm")
    done = host.run(generator, "--stdout", "--", *kernel_arguments.split())
    assert done.stderr == ""
    found = {}
    for text in done.stdout.split("[connection]")[1:]:
        keyfile = configparser.ConfigParser(strict=False)
        keyfile.read_string("[connection]" + text.partition("\n***")[0])
        found[keyfile["connection"]["id"]] = keyfile
    return found
