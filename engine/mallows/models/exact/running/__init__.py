"""Running chains: one iteration, its schedule, a chain, and the chains of one posterior."""
