"""Makes sure that `make test` runs every integration test exactly once."""

import re
from pathlib import Path

import pytest

from lab.shell import CHECKOUT

HERE = Path(__file__).parent
PARTS = re.search(r"^PARTS := ((?:.*\\\n)*.*)", (CHECKOUT / "Makefile").read_text(), re.MULTILINE)[1].split()


def pytest_itemcollected(item):
    """Refuse a test whose marks select no part of the Makefile, or several."""
    folder = item.path.relative_to(HERE).parts[0]
    marks = {mark.name for mark in item.iter_markers()}
    if "cloud" in marks:
        marks = {"cloud"}
        folder = "contract" if folder == "contract" else "providers"
    parts = [part for part in PARTS if part in {f"{folder}-{mark}" for mark in marks}]
    if len(parts) != 1:
        choices = [part.partition("-")[2] for part in PARTS if part.startswith(f"{folder}-")]
        raise pytest.UsageError(f"{item.nodeid} needs exactly one of these marks: {', '.join(choices)}")
