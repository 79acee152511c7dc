"""Loading parsed rows: staged on disk with no lock held, then merged in one transaction."""
