import pytest

from tests.helpers.site import Site


@pytest.fixture
def site(settings):
    with Site(settings) as site:
        yield site
