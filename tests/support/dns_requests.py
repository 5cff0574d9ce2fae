"""Reads the request that a run has written for a DNS team."""

import csv


def requests_folder(driver):
    return driver.folder / "day0-out/okd.example.com/requests"


def requested_records(driver):
    """Return the value of each requested record, by its name."""
    path = requests_folder(driver) / "dns.csv"
    rows = csv.DictReader(path.read_text().splitlines()) if path.exists() else ()
    return {row["Name"]: row["Value"] for row in rows}
