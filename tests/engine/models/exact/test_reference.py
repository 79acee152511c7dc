"""Default fits of public data sets against posteriors that were computed by other means."""

import json

import pytest

from benchmarks.sampler.reference import errors
from tests.helpers.public_data import public_file


@pytest.mark.parametrize("distance", ["footrule", "spearman", "kendall"])
@pytest.mark.parametrize("name", ["sushi", "potato", "beach"])
def test_posterior_agrees_with_the_reference(name, distance):
    references = json.loads(public_file("reference/posteriors.json").read_text())
    job = f"{name}/{distance}"
    alpha, ranks, unconverged = errors(job, references[job], seed=0)
    assert alpha < 0.25
    assert ranks < 0.5
    assert not unconverged
