"""Reads kernel arguments with NetworkManager's own parser, as CoreOS does."""

import configparser


def connection_from(host, kernel_arguments):
    """Return the one connection that these kernel arguments give."""
    (connection,) = connections_from(host, kernel_arguments).values()
    return connection


def connections_from(host, kernel_arguments):
    """Return the connections that these kernel arguments give, by id. Any warning of the parser fails the test."""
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
