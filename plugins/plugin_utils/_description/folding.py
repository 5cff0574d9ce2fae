"""One cause is one finding, however many entries of the input it is in."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ...module_utils._core.findings import Finding, format_list, rewritten

MOST_ALIKE = 5


def folded(findings: Iterable[Finding]) -> Iterator[Finding]:
    by_cause: dict[object, list[Finding]] = {}
    for finding in findings:
        cause = (finding.code, finding.status, _without_numbers(finding.key), _without_numbers(finding.fix))
        by_cause.setdefault(cause, []).append(finding)
    for first, *rest in by_cause.values():
        if len(rest) < MOST_ALIKE:
            yield from (first, *rest)
        else:
            places = format_list((finding.subject for finding in rest), 2)
            yield rewritten(first, message=f"{first.message}; likewise {len(rest):,} times more, at {places}")


def _without_numbers(words: str) -> str:
    return re.sub(r"\w*\d\w*", "", words)
