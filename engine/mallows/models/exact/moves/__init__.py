"""The Markov chain's moves, one kind a file. Each leaves the posterior as it is."""
