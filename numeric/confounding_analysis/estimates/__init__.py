"""Standardisation, weighting, KHB and Shapley shares, with their standard errors."""
