"""The values that a tree can be given: balls, exact ratios, and series in sigma of either."""
