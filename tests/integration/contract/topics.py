"""What the contract's tests are about. Each test has one topic, and each bench chooses the topics that it runs."""

from enum import Enum, auto

import pytest


class Topic(Enum):
    FIRST_RUN = auto()  # preview, first run, rerun and teardown
    BASICS = auto()  # removal, conflicts and neighbours
    TRAFFIC = auto()
    EXAMPLE = auto()  # the module's documented example, through real Ansible
    ROUTINE = auto()  # drift, a second cluster and secrecy
    UPGRADE = auto()
    UPGRADE_FROM_FIRST_RELEASE = auto()
    RUNNING_CLUSTER = auto()  # the guard, and `purge`
    INTERRUPTION = auto()  # a kill before each write, on a site that is in use
    INTERRUPTION_ON_NEW_HOST = auto()
    NO_GAP = auto()  # nothing is cut off between two writes
    PARTIAL_DESCRIPTION = auto()  # a teardown without nodes, and DNS without PTRs
    LIFE_CYCLE = auto()
    OTHER_RUNS = auto()  # two runs at once, similar cluster names, and a list of nodes that comes back empty
    SCALE = auto()
    API_FAILURES = auto()


def topic(chosen):
    """Return the mark that gives a test, or every test of a file, its topic."""
    return pytest.mark.topic(chosen)


ALL_TOPICS = tuple(Topic)
BASICS = (Topic.FIRST_RUN, Topic.BASICS)
# For a provider that is slow to test, and has its other logic from a base class that another bench covers.
ESSENTIALS = (*BASICS, Topic.TRAFFIC, Topic.EXAMPLE, Topic.UPGRADE)
USUAL = (*ESSENTIALS, Topic.ROUTINE, Topic.RUNNING_CLUSTER)
