"""One seeded change, judged by a rehearsal and by the oracle."""

from typing import NamedTuple

from support.handmade import described
from support.oracle import STEPS
from support.random_changes import random_change

PROBE_HOSTS = ("services", "services2")


class Trial(NamedTuple):
    seed: int
    kind: str
    what: str
    breaks_at: str | None  # by the oracle
    verdict: str
    named: str | None  # the earliest step that the report shows as broken
    reported: list[str]

    @property
    def is_right(self):
        """Return True if the rehearsal agrees with the oracle."""
        if self.breaks_at:
            return (self.verdict, self.named) == ("not_ready", self.breaks_at)
        return self.verdict != "not_ready"


def trial(seed, site, oracle, driver):
    """Make the seed's change, let a rehearsal and the oracle judge the site, and undo the change."""
    change = random_change(seed)
    change.apply_to(site)
    try:
        run = driver.rehearse(described(probe=PROBE_HOSTS[seed % 2]))
        site.forget_past_traffic()
        breaks_at = oracle.first_failure()
    finally:
        site.reset()
    named = min(run.first_broken, key=("link", *STEPS).index, default=None)
    reported = run.errors or run.steps("not_seen")[:3]
    return Trial(seed, change.kind, change.what, breaks_at, run.verdict, named, reported)
