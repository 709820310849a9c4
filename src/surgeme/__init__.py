"""Objective measurement of surgical skill."""
