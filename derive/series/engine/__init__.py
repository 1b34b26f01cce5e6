"""Derives the exact terms of a series."""
