"""Readers for what trackers, force sensors, robots and annotation tools write."""
