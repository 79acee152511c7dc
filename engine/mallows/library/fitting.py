"""Run fits in this process."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from difflib import get_close_matches
from inspect import signature
from numbers import Integral
from typing import Any

from pydantic import ValidationError

from mallows.data.content import Content
from mallows.data.labels import Label
from mallows.data.statements import Statements
from mallows.errors import ConvergenceWarning, OptionError
from mallows.library.inputs import check_known_ranks, read_items, read_statements
from mallows.library.progress import progress_bar
from mallows.library.result import Fit
from mallows.numerics.arrays import Floats
from mallows.numerics.runtime import Runtime, usable_cores
from mallows.options import FitOptions
from mallows.recommend.recommender import Recommender

Report = Callable[[str, float], None]

_DATA = tuple(signature(read_statements).parameters)


def fit(
    *,
    ratings: Any = None,
    comparisons: Any = None,
    rankings: Any = None,
    top_lists: Any = None,
    subsets: Any = None,
    events: Any = None,
    items: Any = None,
    previous: Fit | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: bool | Report = False,
    **options: Any,
) -> Fit:
    """Fit a model to any mix of preference data.

    Args:
        ratings: Rows or columns of (user, item, rating, time), the last two optional;
            `{user: {item: rating}}`; a sparse matrix; or a `Wide` matrix. Higher is better.
        comparisons: Rows or columns of (user, winner, loser). Each row is one vote.
        rankings: Ranks from 1, NaN where unknown: a matrix or data frame with a row a user and a
            column an item; columns named user, item and rank; or `{user: {item: rank}}`.
        top_lists: Each user's best items, in order, as `{user: [item, ...]}` or a list of lists.
        subsets: The same, where a list only orders its items among themselves.
        events: Rows or columns of (user, item, type, time), the last two optional.
        items: More items to rank, or a data frame of items with titles, tags and attributes.
        previous: The fit from which `warm_start=True` starts. Giving it implies that option.
        threads: How many chains run at once; by default one on each core.
        executor: Runs the chains in place of local threads, such as on a Dask cluster.
        progress: True shows a bar. A function is called with the stage and the share done.
        options: The fields of `FitOptions`.
    """
    checked = _check({"warm_start": True} | options if previous else options)
    if checked.warm_start and previous is None:
        raise OptionError("warm_start needs the earlier fit, as previous=")
    described = {} if items is None else read_items(items)
    statements = read_statements(
        ratings, comparisons, rankings, top_lists, subsets, events=events, items=list(described)
    )
    contents = {label: item.content for label, item in described.items()}
    with _runtime(threads, executor, progress) as runtime:
        return Fit(_fit(statements, checked, runtime, contents, previous), statements, described)


def elbow(
    *,
    max_clusters: int = 10,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: bool | Report = False,
    **data_and_options: Any,
) -> dict[int, Floats]:
    """Posterior draws of the within-cluster distance with 1 to `max_clusters` clusters.

    It takes the arguments of `fit`, and `max_seconds` applies to each number of clusters.
    """
    data = {name: value for name, value in data_and_options.items() if name in _DATA}
    options = {name: value for name, value in data_and_options.items() if name not in _DATA}
    if "clusters" in options:
        raise OptionError("elbow tries every number of clusters up to max_clusters")
    most = _check(options | {"clusters": "auto", "max_clusters": max_clusters}).max_clusters
    if data.get("items") is not None:
        data["items"] = list(read_items(data["items"]))
    statements = read_statements(**data)
    distances = {}
    with _runtime(threads, executor, progress) as runtime:
        for count in range(1, most + 1):
            checked = _check(options | {"model": "mallows", "clusters": count})
            fitted = _fit(statements, checked, runtime.part((count - 1) / most, count / most))
            distances[count] = fitted.draws()["within_distance"].ravel()
    return distances


def _fit(
    statements: Statements,
    options: FitOptions,
    runtime: Runtime,
    contents: Mapping[Label, Content] | None = None,
    previous: Fit | None = None,
) -> Recommender:
    check_known_ranks(statements)
    earlier = previous.recommender if previous else None
    fitted = Recommender.fit(statements, options, runtime, contents, earlier, keep_unassessed=True)
    checks = fitted.diagnostics
    # A fixed number of iterations is the caller's own choice, as in the thesis.
    if (
        fitted.has_order
        and not checks.converged
        and (checks.stopped_by != "iterations" or not options.fixed_iterations)
    ):
        message = f"{checks.advice} (R-hat {checks.max_rhat:.3f}, ESS {checks.min_ess:.0f})"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return fitted


def _check(options: dict[str, Any]) -> FitOptions:
    known = [*FitOptions.model_fields, *signature(fit).parameters]
    for name in options.keys() - FitOptions.model_fields.keys():
        guess = "".join(f"; did you mean {close}?" for close in get_close_matches(name, known, 1))
        raise OptionError(f"there is no option {name}{guess}")
    try:
        return FitOptions(**options)
    except ValidationError as error:
        faults = [
            f"{fault['loc'][0]}: {fault['msg']}" if fault["loc"] else str(fault["ctx"]["error"])
            for fault in error.errors()
        ]
        raise OptionError("; ".join(faults)) from None


@contextmanager
def _runtime(
    threads: int | None, executor: Executor | None, progress: bool | Report
) -> Iterator[Runtime]:
    if threads is not None and executor is not None:
        raise OptionError("give threads or an executor, not both")
    if threads is not None and (not isinstance(threads, Integral) or threads < 1):
        raise OptionError(f"threads must be a whole number of at least 1, not {threads!r}")
    with ExitStack() as stack:
        if executor is None:
            executor = ThreadPoolExecutor(threads or usable_cores())
            stack.callback(executor.shutdown, cancel_futures=True)
        if progress and not callable(progress):
            progress = stack.enter_context(progress_bar())
        yield Runtime(executor, progress) if callable(progress) else Runtime(executor)
