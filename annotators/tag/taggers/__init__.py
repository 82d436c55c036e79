"""The taggers other than the HMM."""
