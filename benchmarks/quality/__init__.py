"""Held-out accuracy of both models beside other recommenders."""
