"""Comparisons, clustering, models, validation, learning curves and feedback."""
