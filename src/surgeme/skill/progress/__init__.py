"""Trainees over time, and how repeatable the measurements and the raters are."""
