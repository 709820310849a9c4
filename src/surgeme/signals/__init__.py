"""Clocks, gaps, filters, derivatives, rotations, synchronising and pivot calibration."""
