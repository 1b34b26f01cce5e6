"""Certified values and bounds. Only `quantities` knows of links, and through them of SymPy."""
