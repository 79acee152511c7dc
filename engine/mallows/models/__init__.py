"""The two rank models and the pick model, which know nothing of each other."""
