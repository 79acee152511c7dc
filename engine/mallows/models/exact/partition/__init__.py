"""The partition function Z(θ) = Σ_R exp(−θ · d(R, ρ)), which is the same for every ρ."""
