"""Runs headless Chromium, from the lab's own image."""

import html
import json
import re

from lab import images
from lab.shell import run, shared_root

OPTIONS = ("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking")
SCHEMES = {"dark": 0, "light": 1}


class Browser:
    def __init__(self, scheme="light", size=(1366, 900)):
        self.root = shared_root(images.BROWSER.require(), "browser")
        self.options = (f"--blink-settings=preferredColorScheme={SCHEMES[scheme]}", "--window-size={},{}".format(*size))

    def _open(self, page, action):
        (self.root / "page.html").write_text(page)
        command = ("env", "HOME=/root", "chromium", *OPTIONS, *self.options, action, "file:///page.html")
        return run("chroot", self.root, *command, timeout=120).stdout

    def evaluate(self, page, expression):
        """Return the value of a JavaScript expression on the page."""
        script = f"<script>document.title = JSON.stringify({expression})</script></body>"
        shown = self._open(page.replace("</body>", script), "--dump-dom")
        return json.loads(html.unescape(re.search("<title>(.*)</title>", shown)[1]))

    def save(self, page, name):
        """Return a screenshot of the page, or a print if the name ends with `.pdf`."""
        self._open(page, f"--print-to-pdf=/{name}" if name.endswith(".pdf") else f"--screenshot=/{name}")
        return (self.root / name).read_bytes()
