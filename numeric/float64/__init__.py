"""The quantities in float64 for any link and law: closed forms, fast paths, or else adaptive quadrature."""
