"""Threads for the servers that run inside the tests' own process."""

import queue
import socketserver
import threading

_idle_inboxes = queue.LifoQueue()


class ReusedThreadsMixIn(socketserver.ThreadingMixIn):
    """Serves each connection in a thread that is kept for later connections.

    A thread that has used TLS takes a global lock of OpenSSL when it exits. The test driver forks its next child just
    after the last one's connections have closed, and a child that inherits that lock waits for it for ever.
    """

    def process_request(self, request, client_address):
        try:
            inbox = _idle_inboxes.get_nowait()
        except queue.Empty:
            inbox = queue.SimpleQueue()
            threading.Thread(target=_serve_for_ever, args=(inbox,), daemon=True).start()
        inbox.put((self.process_request_thread, request, client_address))


def _serve_for_ever(inbox):
    while True:
        serve, request, client_address = inbox.get()
        serve(request, client_address)
        _idle_inboxes.put(inbox)
