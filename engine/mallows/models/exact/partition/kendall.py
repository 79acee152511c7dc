"""Kendall's Z = Π_{i=1..n} (1 − q^i) / (1 − q), with q = e^−θ."""

import numpy as np


def log_z(n: int, scale: float) -> float:
    return float(np.log(np.expm1(-scale * np.arange(1, n + 1)) / np.expm1(-scale)).sum())
