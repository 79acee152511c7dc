"""From a stored fit and what one user said to their ranks and probabilities."""
