import pytest

from benchmarks.data_sets import long_tailed
from tests.helpers.personal import preferences_of


@pytest.fixture(scope="session")
def ratings():
    return preferences_of(
        ratings=(*long_tailed(users=150, items=70, count=3000).to_numpy().T, None)
    )
