"""Sends hundreds of probes at once with real packets, and runs the servers that answer them."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import dns.message

from doubles.server import certificate
from lab.shell import run, wait_for

# Answers any request with HTTP 200, in TLS if that is how it starts, so a load balancer's health checks pass too.
SERVER = """
import contextlib, os, select, socket, ssl, sys, threading
pid_file, pem, *ports = sys.argv[1:]
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(pem)
def answer(client):
    with contextlib.suppress(OSError), client:
        if client.recv(1, socket.MSG_PEEK) == b"\\x16":
            client = context.wrap_socket(client, server_side=True)
        client.recv(4096)
        client.sendall(b"HTTP/1.0 200 OK\\r\\nContent-Length: 0\\r\\n\\r\\n")
        client.close()
servers = []
for port in map(int, ports):
    with contextlib.suppress(OSError):  # sshd, or another listener, answers there
        servers.append(socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=True))
    with contextlib.suppress(OSError):
        server = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
        server.bind(("::", port))
        servers.append(server)
with open(pid_file, "w") as file:
    file.write(str(os.getpid()))
while True:
    for server in select.select(servers, [], [])[0]:
        with contextlib.suppress(OSError):
            if server.type == socket.SOCK_DGRAM:
                server.sendto(*server.recvfrom(99))
            else:
                threading.Thread(target=answer, args=(server.accept()[0],)).start()
"""
# Prints the numbers of the probes that were answered. A DNS reply counts only if it holds a record.
CLIENT = """
import json, resource, select, socket, sys, time
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
poll, waiting, answered = select.poll(), {}, []
for number, (source, destination, protocol, port, query) in enumerate(json.load(sys.stdin)):
    kind = socket.SOCK_STREAM if protocol == "tcp" else socket.SOCK_DGRAM
    client = socket.socket(socket.AF_INET6 if ":" in source else socket.AF_INET, kind | socket.SOCK_NONBLOCK)
    client.bind((source, 0))
    client.connect_ex((destination, port))
    waiting[client.fileno()] = number, client, bytes.fromhex(query), 2 * (protocol == "tcp")
    poll.register(client, select.POLLOUT)
    time.sleep(0.0003)
while waiting and (events := poll.poll(1000)):
    for descriptor, event in events:
        number, client, query, header = waiting[descriptor]
        try:
            if event == select.POLLOUT:
                client.send(query or b"probe\\r\\n")
                poll.modify(client, select.POLLIN)
                time.sleep(0.0003)
                continue
            reply = client.recv(4096)
        except OSError:
            reply = b""
        if any(reply[header + 6 : header + 8]) if query else reply:
            answered.append(number)
        poll.unregister(client)
        del waiting[descriptor]
        client.close()
print(json.dumps(answered))
"""


@contextmanager
def answering(machine, ports):
    """Answer TCP and UDP on these ports of a machine."""
    pid_file, pem = f"/tmp/sweep-{machine.name}.pid", f"/tmp/sweep-{machine.name}.pem"
    machine.write(pem, run("cat", *certificate()).stdout)
    machine.detach("python3", "-c", SERVER, pid_file, pem, *ports)
    wait_for(f"{machine.name} to listen", lambda: machine.run("test", "-s", pid_file, check=False).returncode == 0)
    try:
        yield
    finally:
        machine.sh(f"kill $(cat {pid_file}); rm {pid_file} {pem}")


@contextmanager
def holding(machine, interface, addresses):
    """Give a machine these addresses to probe from."""
    with ExitStack() as undo:
        for address in addresses:
            options = ["nodad", "preferred_lft", "0"] if ":" in address else []
            machine.run("ip", "address", "add", address, "dev", interface, *options)
            undo.callback(
                machine.run, "ip", "address", "delete", address + ("/128" if options else "/32"), "dev", interface
            )
        yield


def sweep(probes, machines, expected):
    """Return the probes that were answered. `machines` has the sender for each source address.

    A probe for which `expected` is true gets two more tries, since a busy lab can lose a datagram. One answer is enough
    to count any probe as passed, so the retries cannot hide an open port.
    """
    passed = _send(probes, machines)
    for __ in range(2):
        passed |= _send([probe for probe in probes if probe not in passed and expected(probe)], machines)
    return passed


def _send(probes, machines):
    batches = {}
    for probe in probes:
        batches.setdefault(machines[probe.source], []).append(probe)

    def send_batch(machine):
        batch = batches[machine]
        jobs = json.dumps([(*probe[:4], _query(probe)) for probe in batch])
        return {batch[number] for number in json.loads(machine.run("python3", "-Sc", CLIENT, input=jobs).stdout)}

    with ThreadPoolExecutor() as pool:
        return set().union(*pool.map(send_batch, batches))


def _query(probe):
    if not probe.question:
        return ""
    return dns.message.make_query(probe.question, "A").to_wire(prepend_length=probe.protocol == "tcp").hex()
