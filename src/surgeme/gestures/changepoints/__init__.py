"""Boundaries without labels: one Gaussian cost, and the searches that share it."""
