"""The hidden Markov model: counting, estimating and re-estimating it."""
