import json

import pytest

from benchmarks.data_sets import long_tailed

pytestmark = pytest.mark.sqlite_only


def test_evaluate_scores_both_models_and_popularity(mallows, tmp_path):
    assert "there are no ratings" in mallows("evaluate").stderr
    long_tailed(users=40, items=15, count=400).to_csv(path := tmp_path / "ratings.csv", index=False)
    mallows("import", path)

    report = json.loads(mallows("evaluate", "--iterations", "50", "--json").stdout)
    methods = [result["method"] for result in report["results"]]
    assert methods == ["popularity", "mallows", "mallows", "personal", "personal"]
    table = mallows("evaluate", "--iterations", "50", "--model", "personal").stdout
    last = report["results"][-1]
    assert f"{last['metrics']['ndcg']:.3f} ± {last['standard_errors']['ndcg']:.3f}" in table
    assert report["split"] == "random"
    assert "needs timestamps" in mallows("evaluate", "--split", "future").stderr
