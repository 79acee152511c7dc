"""From one raw cell to one value. A parser raises ValueError with the rest of a sentence."""
