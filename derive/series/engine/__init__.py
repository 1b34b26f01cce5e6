"""Derives the exact terms of a series.

`expansion` is the engine: it gives a quantity its series by expectation, composition and reversion.
A series is a lazy `stream` of coefficients, which lie in a `field` built on the polynomials of `ring`.
`recurrence` and `residues` are faster ways to g. `terms` holds the truncated result.
"""
