"""The Bayesian Mallows rank model and its exact sampler."""

from mallows.exact.model import MallowsModel

__all__ = ["MallowsModel"]
