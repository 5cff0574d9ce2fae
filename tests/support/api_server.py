"""A test double for a Kubernetes API server: TLS on port 6443, with /readyz."""

import http.client
import ssl

from lab.shell import wait_for

SERVER = """
import http.server, ssl, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(500 if self.path == "/readyz" and sys.argv[2] == "False" else 200)
        self.end_headers()
        self.wfile.write(sys.argv[1].encode())
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.argv[3])
server = http.server.ThreadingHTTPServer(("", int(sys.argv[4])), Handler)
server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
server.serve_forever()
"""


def serve_api(machine, name, *ports, ready=True):
    """Start the server on a lab machine. It replies to every request with `name`."""
    pem = f"/root/api-{name}.pem"
    machine.sh(f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=api -keyout {pem} -out {pem}")
    for port in ports or [6443]:
        machine.detach("python3", "-c", SERVER, name, ready, pem, port)
        wait_for(f"the API on {name}", lambda port=port: f":{port}" in machine.sh("ss -ltn"))


def who_answers(address, seconds=1):
    """Return the name of the API server that replies at an address, or None."""
    connection = http.client.HTTPSConnection(address, 6443, timeout=seconds, context=ssl._create_unverified_context())
    try:
        connection.request("GET", "/")
        return connection.getresponse().read().decode()
    except OSError:
        return None
    finally:
        connection.close()
