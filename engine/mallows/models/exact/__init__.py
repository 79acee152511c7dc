"""The Bayesian Mallows rank model and its exact sampler."""

from mallows.models.exact.model import MallowsModel

__all__ = ["MallowsModel"]
