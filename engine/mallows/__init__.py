"""The Bayesian Mallows rank model, and recommendations from its posterior.

    fit = mallows.fit(ratings=[("ann", "tea", 5), ("ann", "cola", 2), ("bob", "milk", 4)])
    fit.recommend("ann")

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mallows.errors import (
    ConvergenceWarning,
    DataError,
    FormatError,
    MallowsError,
    OptionError,
    TooLargeError,
)

if TYPE_CHECKING:
    from mallows import plot
    from mallows.library.fitting import elbow, fit
    from mallows.library.result import Fit, load
    from mallows.library.tables import Wide
    from mallows.models.exact.simulate import sample_rankings
    from mallows.options import FitOptions

__all__ = [
    "ConvergenceWarning",
    "DataError",
    "Fit",
    "FitOptions",
    "FormatError",
    "MallowsError",
    "OptionError",
    "TooLargeError",
    "Wide",
    "elbow",
    "fit",
    "load",
    "plot",
    "sample_rankings",
]

_HOMES = {
    "Fit": "library.result",
    "FitOptions": "options",
    "Wide": "library.tables",
    "elbow": "library.fitting",
    "fit": "library.fitting",
    "load": "library.result",
    "sample_rankings": "models.exact.simulate",
}

if not TYPE_CHECKING:  # type checkers should still catch a misspelt name

    def __getattr__(name: str) -> Any:
        if name == "plot":
            return import_module("mallows.plot")
        if name in _HOMES:
            return getattr(import_module(f"mallows.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'mallows' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
