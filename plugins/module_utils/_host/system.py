"""TEMPORARY: the whole file. /tmp/team/renames/hosts.txt maps each name."""

from __future__ import annotations

import re

from . import commands, files, network, packages, systemd

PATH, ENVIRONMENT, attempt, run = commands.PATH, commands.ENVIRONMENT, commands.attempt, commands.run
CommandFailed = commands.CommandFailed
Outcome = commands.CommandResult
run_whole, has = commands.run_to_the_end, commands.exists
is_debian, install = packages.is_debian, packages.install
is_active, enablement = systemd.is_active, systemd.enablement
Addresses = network.Addresses
Socket = network.ListeningSocket
addresses_on, addresses_in, only_on = network.addresses_on, network.addresses_in, network.only_on
sockets, controller_session = network.listening_sockets, network.controller_session
neighbours, answers_as = network.neighbours, network.answers_as


def resolvers() -> list[str]:
    return re.findall(r"^nameserver\s+([\da-f.:]+)\s*$", files.read("/etc/resolv.conf") or "", re.MULTILINE)
