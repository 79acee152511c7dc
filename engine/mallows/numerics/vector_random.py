"""Random numbers, one for each lane."""

import numpy as np

from mallows.numerics.compiling import inlined
from mallows.numerics.vectors import Lanes, floats, lane_numbers


@inlined
def uniforms_of(key: np.uint64) -> Lanes:
    """Strictly between 0 and 1 in each lane: a hash of the lane's number under a random key."""
    bits = lane_numbers() * 0x9E3779B9 + key
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6B + (key >> np.uint64(32))
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35
    return (floats(bits >> 9) + 0.5) * 2.0**-23
