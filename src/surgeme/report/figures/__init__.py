"""Drawings on one Axes each, from plain arrays."""
