"""Default fits of public data sets against posteriors that were computed by other means."""

import json

import numpy as np
import pandas as pd
import pytest

import mallows
from tests.public_data import public_file


def data_of(name):
    table = pd.read_csv(public_file(f"rankings/{name}.csv"))
    if name == "beach":
        return {"comparisons": table[["assessor", "top_item", "bottom_item"]].to_numpy()}
    return {"rankings": table}


@pytest.mark.parametrize("distance", ["footrule", "spearman", "kendall"])
@pytest.mark.parametrize("name", ["sushi", "potato", "beach"])
def test_posterior_agrees_with_the_reference(name, distance):
    reference = json.loads(public_file("reference/posteriors.json").read_text())[
        f"{name}/{distance}"
    ]
    draws = mallows.fit(**data_of(name), distance=distance).draws()
    expected = [reference["mean_rank"][str(item)] for item in draws["items"]]
    assert abs(draws["alpha"].mean() - reference["alpha_mean"]) < 0.25 * reference["alpha_sd"]
    assert np.abs(draws["rho"].mean(axis=(0, 1, 2)) - expected).max() < 0.5
