"""A formula's order as sigma grows, or in a tail of eta.

`coefficients` are the exact values of the terms, `scales` the series that hold them, and `comparison`
finds the first wrong term and proves the earlier ones right.
"""
