"""Counts a provider's writes from outside it, and can end the process just before one."""

import json
import os
import sys

READING = (
    "reset-failed",
    "is-active",
    "is-enabled",
    "list",
    "show",
    "status",
    "--check",
    "--dry-run",
    "--query",
    "--get",
    "--info",
    "--list",
)
NOT_WRITES = (b"/token", b"/auth/tokens", b"/ticket", b"/sdk")  # signing in; the driver counts SOAP writes itself
NOT_WRITES += (b"?fields=id",)  # trials of Neutron's policy, which the tests show to change nothing
NOT_WRITES += (b"?async=trial",)  # trials of pfSense's privileges, likewise
WRITERS = ("systemctl", "apt-get", "firewall-cmd", "modprobe", "setsid", "dnf", "setsebool", "ufw")


class Tripwire:
    """Watches this process through an audit hook, and reports to the file descriptor `report_to`."""

    def __init__(self, kill_at, report_to):
        self.kill_at, self.report_to, self.writes = kill_at, report_to, 0
        sys.addaudithook(self._audit)

    def trip(self):
        """Count a write, or end the process if this is the one at which it is to be killed."""
        if self.writes == self.kill_at:
            self.finish(None)
        self.writes += 1

    def finish(self, result):
        """Report the result and the number of writes, and end the process."""
        message = json.dumps({"result": result, "writes": self.writes}).encode() + b"\n"
        while message:
            message = message[os.write(self.report_to, message) :]
        os._exit(0)

    def _audit(self, event, arguments):
        if _is_write(event, arguments):
            self.trip()


def _is_write(event, arguments):
    if event == "http.client.send":
        line = arguments[1][:200].partition(b"\r")[0] if isinstance(arguments[1], bytes) else b""
        return line.startswith((b"POST ", b"PUT ", b"PATCH ", b"DELETE ")) and not any(
            word in line for word in NOT_WRITES
        )
    if event == "subprocess.Popen":
        return arguments[1][0] in WRITERS and not any(word.startswith(READING) for word in arguments[1])
    if event == "open":
        return str(arguments[0]).startswith("/proc/sys/") and "w" in (arguments[1] or "")
    if event in ("os.rename", "os.remove"):
        path = str(arguments[0])
        return path.startswith("/") and "day0-stage" not in path and not _is_scratch(path) and os.path.exists(path)
    return False


def _is_scratch(path):
    """Return True for the file with which tempfile tries out its folder, and for an import's bytecode."""
    return os.path.dirname(path) == "/tmp" or ".pyc." in path
