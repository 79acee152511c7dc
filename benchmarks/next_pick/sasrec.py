"""Trains RecTools' SASRec. It imports nothing of ours, since RecTools pins other versions."""

import sys
import time

import numpy as np
import pandas as pd
from pytorch_lightning import Trainer, seed_everything
from rectools import Columns
from rectools.dataset import Dataset
from rectools.models import SASRecModel


def dataset(user, item):
    """The rows come in order of time."""
    order = pd.to_datetime(np.arange(len(user)), unit="s")
    columns = {Columns.User: user, Columns.Item: item, Columns.Weight: 1, Columns.Datetime: order}
    return Dataset.construct(pd.DataFrame(columns))


def main(path, epochs, repeats):
    with np.load(path) as given:
        past, (asker, item) = given["past"], given["asked"]
    seed_everything(0, verbose=False)
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False}
    model = SASRecModel(
        n_blocks=2,
        n_heads=2,
        n_factors=64,
        loss="softmax",
        get_trainer_func=lambda: Trainer(
            max_epochs=int(epochs), accelerator="cpu", enable_checkpointing=False, **quiet
        ),
    )
    began = time.process_time()
    model.fit(dataset(*past))
    seconds = time.process_time() - began
    lists = model.recommend(
        np.unique(asker), dataset(asker, item), 10, repeats == "0", on_unsupported_targets="ignore"
    ).sort_values([Columns.User, Columns.Rank])
    case, listed = (lists[column].to_numpy(np.int64) for column in (Columns.User, Columns.Item))
    np.savez(path, case=case, item=listed, seconds=seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
