import pytest

from support import handmade
from support.timeouts import default_timeouts, short_timeouts  # noqa: F401


@pytest.fixture(autouse=True)
def with_short_timeouts(short_timeouts):  # noqa: F811
    """Use short timeouts, unless a test asks for `default_timeouts`."""


@pytest.fixture(scope="module")
def built_by_hand(lab):
    site = handmade.Site()
    yield site
    site.remove()


@pytest.fixture
def site(built_by_hand):
    yield built_by_hand
    built_by_hand.reset()
