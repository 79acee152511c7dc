"""What users said, as conditions on their latent scores. Fits and requests share it."""
