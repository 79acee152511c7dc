"""What the table of fits says of a result, so that reading about it needs no draws."""

from dataclasses import asdict
from typing import Any

from pydantic_core import to_jsonable_python

from mallows.recommend.recommender import Recommender
from mallows_service.schemas.fits import ClusterSummary, FitResults


def columns_of(recommender: Recommender) -> dict[str, Any]:
    return {
        "model": recommender.model.name,
        "users": recommender.counts.users,
        "items": recommender.counts.items,
        "diagnostics": to_jsonable_python(asdict(recommender.diagnostics), inf_nan_mode="null"),
        "results": results_of(recommender),
    }


def results_of(recommender: Recommender) -> dict[str, Any]:
    clusters = recommender.clusters if recommender.has_order else []
    found = {
        "clusters": [ClusterSummary.model_validate(c, from_attributes=True) for c in clusters],
        "mistake_rate": recommender.model.mistake_rate,
        "overruled": recommender.counts.overruled,
        "events": recommender.counts.events,
        "accuracy": recommender.picks.accuracy,
    }
    results = FitResults.model_validate(found, from_attributes=True)
    return results.model_dump(mode="json", exclude_unset=True)
