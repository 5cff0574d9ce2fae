"""names.py ADDRESS ZONE_FILE is a resolver that knows only the records in that file."""

from __future__ import annotations

import socket
import sys
import threading
from contextlib import suppress

import dns.flags
import dns.message
import dns.name
import dns.query
import dns.rcode
import dns.rdatatype
import dns.rrset
import dns.zone


def answer(query: dns.message.Message, zone: dns.zone.Zone) -> dns.message.Message:
    response, question = dns.message.make_response(query, recursion_available=True), query.question[0]
    name = question.name
    for _ in range(8):  # aliases
        wildcards = (dns.name.Name((b"*", *name.labels[place:])) for place in range(1, len(name.labels)))
        node = next(filter(None, map(zone.get_node, (name, *wildcards))), None)
        if not node:
            is_a_parent = any(known.is_subdomain(name) for known in zone)
            response.set_rcode(dns.rcode.NOERROR if is_a_parent else dns.rcode.NXDOMAIN)
            break
        found = [records for records in node if records.rdtype in (question.rdtype, dns.rdatatype.CNAME)]
        response.answer += [dns.rrset.from_rdata_list(name, records.ttl, list(records)) for records in found]
        if not found or found[0].rdtype == question.rdtype:
            break
        name = found[0][0].target
    return response


def serve_tcp(listener: socket.socket, zone: dns.zone.Zone) -> None:
    def converse(client: socket.socket) -> None:
        with client, suppress(EOFError, OSError):
            while True:
                dns.query.send_tcp(client, answer(dns.query.receive_tcp(client)[0], zone))

    while True:
        threading.Thread(target=converse, args=(listener.accept()[0],)).start()


def main(address: str, path: str) -> None:
    zone = dns.zone.from_file(path, ".", relativize=False, check_origin=False)
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    udp = socket.socket(family, socket.SOCK_DGRAM)
    udp.bind((address, 53))
    threading.Thread(target=serve_tcp, args=(socket.create_server((address, 53), family=family), zone)).start()
    while True:
        query, _, client = dns.query.receive_udp(udp)
        dns.query.send_udp(udp, answer(query, zone), client)


if __name__ == "__main__":
    main(*sys.argv[1:])
