"""The polling loop, on a clock that only its pauses move."""

import pytest
from ansible_collections.day0.network.plugins.module_utils._core import waiting


class Clock:
    def __init__(self):
        self.pauses = []

    def monotonic(self):
        return sum(self.pauses)

    def sleep(self, seconds):
        self.pauses.append(seconds)


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(waiting, "time", Clock())
    return waiting.time


def test_first_true_value_is_returned_without_a_further_pause(clock):
    assert waiting.wait_until(iter([None, "", "up", "later"]).__next__, timeout=10, interval=1) == "up"
    assert clock.pauses == [1, 1]


def test_condition_is_tried_once_more_at_the_deadline(clock):
    assert waiting.wait_until(lambda: clock.monotonic() >= 2.5, timeout=2.5, interval=1)
    assert clock.pauses == [1, 1, 0.5]


def test_pauses_grow_up_to_their_limit_and_the_last_false_value_is_returned(clock):
    assert waiting.wait_until(list, timeout=7, interval=1, longest_interval=2) == []
    assert clock.pauses == [1, 1.5, 2, 2, 0.5]
