"""The Bayesian Mallows rank model, and recommendations from its posterior."""
