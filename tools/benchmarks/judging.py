"""Measures how often a rehearsal and the oracle agree, over random changes. Several labs share the seeds."""

from __future__ import annotations

import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab.shell import CACHE, CHECKOUT, STATE, LabError, run
from support.driver import Driver
from support.handmade import Site
from support.oracle import Oracle
from support.trial import Trial, trial

SEEDS = range(*map(int, os.environ.get("SEEDS", "2000 2300").split()))
LABS = 8
LOG = CACHE / "judging.jsonl"


def agreement() -> Iterator[str]:
    """Yield the rows of the table: the counts for each kind of change, and then each disagreement."""

    def in_a_lab(number: int) -> None:
        run(CHECKOUT / "tests/lab/run", "python", "-m", __name__, LOG, *SEEDS[number::LABS])

    LOG.write_text("")
    with ThreadPoolExecutor(LABS) as threads:
        list(threads.map(in_a_lab, range(LABS)))
    trials = sorted(Trial(*json.loads(line)) for line in LOG.read_text().splitlines())
    for kind in (*sorted({each.kind for each in trials}), "all"):
        yield f"{kind} | {_counts([each for each in trials if kind in (each.kind, 'all')])}"
    for each in trials:
        if not each.is_right:
            yield f"seed {each.seed}, {each.what} | oracle: {each.breaks_at} | {each.verdict} at {each.named}"


def _counts(trials: list[Trial]) -> str:
    def tally(some: list[Trial]) -> str:
        verdicts = Counter(each.verdict for each in some)
        return f"{len(some)}, {sum(each.is_right for each in some)} right, {dict(sorted(verdicts.items()))}"

    breaking = [each for each in trials if each.breaks_at]
    harmless = [each for each in trials if not each.breaks_at]
    return f"breaking: {tally(breaking)} | harmless: {tally(harmless)}"


def _try(log: Path, seeds: list[int]) -> None:
    site, oracle, driver = Site(), Oracle(), Driver(STATE)
    for seed in seeds:
        found = trial(seed, site, oracle, driver)
        with log.open("a") as file:
            print(json.dumps(found), file=file)
    step = oracle.first_failure()
    if step:
        raise LabError(f"the site was not healthy again after its changes: the oracle fails at `{step}`")


if __name__ == "__main__":
    _try(Path(sys.argv[1]), [int(seed) for seed in sys.argv[2:]])
