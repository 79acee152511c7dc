"""The Gibbs sampler: users in shards, items in one place, and what is kept of the draws."""
