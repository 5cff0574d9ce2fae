import pytest

from support import handmade


@pytest.fixture(scope="module")
def built_by_hand(lab):
    yield (site := handmade.Site())
    site.remove()


@pytest.fixture
def site(built_by_hand):
    yield built_by_hand
    built_by_hand.reset()
