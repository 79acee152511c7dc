"""What callers ask: a user's probabilities and their reasons, and similar items."""
