"""Seeded recordings that come with their truth."""
